package cli

import (
	"os"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
)

// serverFlags are for a command that calls the API. They have the names that a worker's have.
type serverFlags struct {
	Server     []string      `placeholder:"URL" help:"A node, or a proxy in front of the nodes. Repeatable: the next is tried when one fails."`
	Token      string        `placeholder:"TOKEN" help:"An API token. Prefer the variable: other users can see a flag."`
	OutboundCA string        `name:"outbound-ca" placeholder:"FILE" help:"Trust these PEM certificates beside the system's."`
	Patience   time.Duration `default:"5m" help:"How long to keep trying when a server stops answering."`
}

func (f serverFlags) client() (*remote.Client, error) {
	return remote.New(remote.Config{Servers: f.Server, Token: f.Token, CAFile: f.OutboundCA, Patience: f.Patience, Notices: os.Stderr})
}
