// Package cli is the belfry command line. A setting comes from its flag, or else its BELFRY_*
// variable, or else the configuration file.
package cli

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"time"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
)

type commandLine struct {
	Config string   `placeholder:"FILE" help:"Read settings and commands from a YAML file."`
	Log    logFlags `embed:""`

	Serve  serveCommand   `cmd:"" help:"Run a node: the scheduler, the portal and the API."`
	Worker workerCommand  `cmd:"" help:"Run commands and this program's handlers for nodes elsewhere, with only a URL and a token."`
	Client clientCommands `embed:"" group:"With a URL and a token:"`
	User   struct {
		Add    userAddCommand    `cmd:"" help:"Add a user. The password is read from a prompt or standard input."`
		List   userListCommand   `cmd:"" help:"List users and service accounts, with their roles."`
		Passwd userPasswdCommand `cmd:"" help:"Reset a user's password, and sign them out."`
		Link   userLinkCommand   `cmd:"" help:"Print a link that signs a user in once, even with passwords switched off."`
	} `cmd:"" help:"Manage users."`
	Mapping mappingCommands `cmd:"" help:"Manage which claims give which roles at single sign-on."`
	Token   struct {
		Create tokenCreateCommand `cmd:"" help:"Print a new API token for a user."`
		List   tokenListCommand   `cmd:"" help:"List everyone's API tokens, or one user's."`
		Revoke tokenRevokeCommand `cmd:"" help:"End an API token at once."`
	} `cmd:"" help:"Manage API tokens."`
	Key struct {
		Rotate keyRotateCommand `cmd:"" help:"Reseal every stored secret under a new key. Stop every node first."`
		Adopt  keyAdoptCommand  `cmd:"" help:"Go on with a new secret key after losing the old one. Stop every node first."`
	} `cmd:"" help:"Manage the secret key."`
	Export  exportCommand  `cmd:"" help:"Print dynamic jobs as YAML, without secrets."`
	Import  importCommand  `cmd:"" help:"Create and update jobs from YAML, a crontab, xxl-job or RuoYi."`
	Apply   applyCommand   `cmd:"" help:"Make some groups what YAML files say, or check that they are."`
	Cron    cronCommand    `cmd:"" help:"Put a cron expression into words, with its next times."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// program is what the commands know besides their flags.
type program struct {
	definitions []job.Definition           // From the code that called Main.
	commands    map[string]builtin.Command // From the configuration file.
}

// Main runs one command, and gives the process's exit status.
func Main(args []string, definitions []job.Definition) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var line commandLine
	parser := kong.Must(&line,
		kong.Name("belfry"),
		kong.Description("A job scheduler with an admin portal."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.DefaultEnvars("BELFRY"),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		schedulerDefaults,
		ssoDefaults,
		kong.Bind(&program{definitions: definitions}),
		kong.BindFor(context.Background()),
	)
	chosen, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "belfry:", err)
		return statusOfUsageError(err)
	}
	if err := chosen.Run(line.Log.open()); err != nil {
		fmt.Fprintln(os.Stderr, "belfry:", err)
		return exitStatusOf(err)
	}
	return 0
}

func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	parsed, err := duration.Parse(text)
	target.SetInt(int64(parsed))
	return err
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("belfry", node.Version())
	return err
}
