package cli

import (
	"fmt"
	"strings"

	"github.com/belfry/belfry/scheduler/executor"
)

type executorFlags struct {
	Token    string   `name:"xxl-job-token" placeholder:"TOKEN" help:"Let xxl-job's executors connect with this access token. Prefer the variable: other users can see a flag."`
	AppToken []string `name:"xxl-job-app-token" placeholder:"APP=TOKEN" help:"Give one app's executors a token of their own. Repeatable."`
	Network  []string `name:"xxl-job-network" placeholder:"CIDR" help:"Let executors be in this network. Repeatable."`
}

func (f executorFlags) settings() (executor.Settings, error) {
	settings := executor.Settings{Token: f.Token, AppTokens: map[string]string{}, Networks: f.Network}
	for i, pair := range f.AppToken {
		app, token, _ := strings.Cut(pair, "=")
		app = strings.TrimSpace(app)
		if app == "" || strings.Trim(token, "=") == "" {
			return settings, fmt.Errorf("--xxl-job-app-token: number %d must look like APP=TOKEN", i+1)
		}
		settings.AppTokens[app] = token
	}
	return settings, nil
}
