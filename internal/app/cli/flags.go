package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
)

type storeFlags struct {
	DataDir   string `placeholder:"DIR" help:"Folder of the embedded stores, which serve without --mysql and --redis (default: belfry-data)."`
	MySQL     string `name:"mysql" placeholder:"DSN" help:"MySQL or MariaDB, as user:password@tcp(host:3306)/database."`
	MySQLCA   string `name:"mysql-ca" placeholder:"FILE" help:"Use TLS to the database, and verify it with these PEM certificates."`
	Redis     string `placeholder:"URL" help:"Redis, as redis://:password@host:6379/0. rediss:// uses TLS; ?master_name=NAME asks a Sentinel."`
	RedisCA   string `name:"redis-ca" placeholder:"FILE" help:"Verify a rediss:// server with these PEM certificates."`
	KeyPrefix string `placeholder:"TEXT" help:"Start of every Redis key (default: belfry:)."`
	SecretKey string `placeholder:"KEY" help:"32 bytes in base64 that seal stored secrets. Prefer the variable: other users can see a flag."`
}

func (f storeFlags) config() stores.Config {
	return stores.Config{
		DataDir: f.DataDir, MySQL: f.MySQL, MySQLCA: f.MySQLCA, Redis: f.Redis, RedisCA: f.RedisCA,
		KeyPrefix: f.KeyPrefix, SecretKey: f.SecretKey,
	}
}

// existing is for a command that would only mislead if it worked on a new, empty folder.
func (f storeFlags) existing() stores.Config {
	config := f.config()
	config.Existing = true
	return config
}

// handlerFlags decide which stock handlers there are.
type handlerFlags struct {
	Demo     bool     `help:"Add handlers that do no real work, and sample jobs in the group demo."`
	AllowURL []string `name:"allow-url" placeholder:"PREFIX" help:"Let http.request call URLs under this prefix. Repeatable."`
}

func (f handlerFlags) definitions(p *program) ([]job.Definition, error) {
	request, err := builtin.HTTPRequest(f.AllowURL)
	if err != nil {
		return nil, fmt.Errorf("--allow-url: %w", err)
	}
	commands, err := builtin.Commands(p.commands)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	all := slices.Concat(p.definitions, commands, []job.Definition{request})
	if f.Demo {
		all = append(all, builtin.Demo()...)
	}
	return all, nil
}

type outboundFlags struct {
	Proxy      string   `placeholder:"URL" help:"Send HTTP through this proxy, as http://user:password@host:3128. https:// and socks5:// work too."`
	NoProxy    []string `placeholder:"HOST" help:"Reach this host, domain or CIDR range without the proxy. Repeatable."`
	OutboundCA string   `name:"outbound-ca" placeholder:"FILE" help:"Trust these PEM certificates beside the system's."`
}

func (f outboundFlags) settings() outbound.Settings {
	return outbound.Settings{Proxy: f.Proxy, NoProxy: f.NoProxy, CAFile: f.OutboundCA}
}

type logFlags struct {
	LogFormat string     `enum:"text,json" default:"text" help:"Format of the log on standard error: text or json."`
	LogLevel  slog.Level `default:"info" help:"Least level to log: debug, info, warn or error."`
}

func (f logFlags) open() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	log := slog.New(slog.NewTextHandler(os.Stderr, options))
	if f.LogFormat == "json" {
		log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	// These are global, so only a command line, which owns its process, sets them.
	slog.SetDefault(log)
	redis.SetLogger(redisLog{log})
	return log
}

// redisLog demotes go-redis's line for every failed dial. The scheduler reports an outage once.
type redisLog struct{ log *slog.Logger }

func (r redisLog) Printf(ctx context.Context, format string, args ...any) {
	r.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
