package belfry

import (
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/executor"
)

// Config configures an [App]. The zero value is a single node on the embedded stores. Most fields
// match a flag of "belfry serve", and errors name them by that flag.
type Config struct {
	// DataDir holds the embedded stores, which serve when there is no MySQL and Redis. The
	// default is "belfry-data".
	DataDir string
	// MySQL is the DSN of a MySQL or MariaDB database, as in "user:password@tcp(host:3306)/db".
	// It needs Redis too. Give Belfry a database of its own.
	MySQL string
	// MySQLCA is a PEM file of the authorities that verify the database. It switches TLS on.
	MySQLCA string
	// Redis is a URL such as "redis://:password@host:6379/0", with "rediss" for TLS. With the
	// option master_name, the host is a Sentinel. It needs MySQL too.
	Redis string
	// RedisCA is a PEM file of the authorities that verify a "rediss" server.
	RedisCA string
	// KeyPrefix starts every Redis key, for access rules. The default is "belfry:".
	KeyPrefix string
	// SecretKey seals stored secrets: 32 bytes in base64, the same on every node. The embedded
	// stores make their own. A cluster without one refuses to store secrets.
	SecretKey string

	// BasePath is where the App is mounted, such as "/jobs".
	BasePath string
	// PublicURL is where people reach the server, such as "https://ops.example.com", for links.
	PublicURL string
	// TrustedProxies are the addresses or CIDR ranges whose X-Forwarded-For is believed.
	TrustedProxies []string
	// OnSetupLink receives the one-time link that creates the first admin, if there is none when
	// [App.Run] starts. By default the link is printed on standard output, unless Authenticate is set.
	OnSetupLink func(link string)

	// Authenticate says whom your program has signed in, so that the portal asks for no second sign-in.
	// It is called for each request of a page, and again while a log is followed, and must not read
	// the body. With a nil User, Belfry's own sign-in applies. An error refuses the request, and goes
	// to Log. The JSON API takes only tokens, and does not call it.
	Authenticate func(*http.Request) (*User, error)
	// SignInURL is where someone is sent if Authenticate gives no User, with the path to come back
	// to in the query parameter "next". The default is Belfry's own sign-in page.
	SignInURL string

	// Proxy is the URL of the proxy that requests, alerts and agents go through, such as
	// "http://user:password@proxy:3128". The variable HTTP_PROXY is never read.
	Proxy string
	// NoProxy lists the hosts, domains and CIDR ranges that are reached without the proxy.
	NoProxy []string
	// OutboundCA is a PEM file of authorities that requests, alerts and agents trust beside the system's.
	OutboundCA string

	// OIDCIssuer is the URL of an OpenID Connect provider that people can sign in through. Its
	// redirect URI is the portal's address followed by "/login/oidc/callback".
	OIDCIssuer string
	// OIDCClientID is what the provider knows Belfry as.
	OIDCClientID string
	// OIDCClientSecret is empty for a public client.
	OIDCClientSecret string
	// OIDCScopes are asked for beside "openid". The default is "profile", "email" and, where it is offered, "groups".
	OIDCScopes []string
	// OIDCSignInLifetime is how long a sign-in through the provider lasts. The default is 12 hours.
	OIDCSignInLifetime time.Duration
	// OIDCTokenLifetime is how long after such a sign-in that person's API tokens work. The default is 7 days.
	OIDCTokenLifetime time.Duration
	// NoPasswords lets nobody sign in with a password. It needs OIDCIssuer.
	NoPasswords bool

	// XXLJobToken lets xxl-job's executors connect with this access token, and adds the handler xxl.executor.
	XXLJobToken string
	// XXLJobAppTokens gives some apps tokens of their own, by the app's name.
	XXLJobAppTokens map[string]string
	// XXLJobNetworks are the addresses or CIDR ranges in which executors may be. A token needs at least one.
	XXLJobNetworks []string

	// Node is this node's name in the portal. The default is the host's name.
	Node string
	// Labels say what kind of node this is, such as {"region": "cn"}. A job with labels runs only on
	// nodes that have them all.
	Labels map[string]string
	// ReadOnly makes a node that serves pages, but runs no job and refuses changes.
	ReadOnly bool
	// NoAgents leaves agents out of this node: their handlers, their pages and their API calls.
	NoAgents bool
	// Lease is how long after a node's death its work is taken over. The default is 10 s.
	Lease time.Duration
	// MisfireWindow is how late a due time may be claimed before it is missed. The default is 5 s.
	MisfireWindow time.Duration
	// Grace is how long running work may finish at shutdown. The default is 25 s.
	Grace time.Duration
	// Concurrency bounds the handlers that run at once on this node. The default is 1,000.
	Concurrency int
	// ManualRuns bounds this node's unfinished manual runs. The default is 16.
	ManualRuns int
	// Retention is how long history is kept. The default is 30 days.
	Retention time.Duration
	// KeepLatest is how many of each job's latest executions outlive Retention. The default is 20.
	KeepLatest int

	// Log receives the node's own log, not those of jobs. The default is [slog.Default].
	Log *slog.Logger
	// TracerProvider gets a span for each attempt, and stays yours to shut down. The default is one of
	// Belfry's own if the OTEL_* variables name an endpoint, and else no tracing. That of OpenTelemetry's
	// package noop switches tracing off whatever they say. The global provider is neither read nor set.
	TracerProvider trace.TracerProvider
}

func (c Config) forNode() node.Config {
	return node.Config{
		Stores: stores.Config{
			DataDir: c.DataDir, MySQL: c.MySQL, MySQLCA: c.MySQLCA, Redis: c.Redis, RedisCA: c.RedisCA,
			KeyPrefix: c.KeyPrefix, SecretKey: c.SecretKey,
		},
		Scheduler: scheduler.Config{
			Node: c.Node, Labels: c.Labels, ReadOnly: c.ReadOnly, Lease: c.Lease, MisfireWindow: c.MisfireWindow, Grace: c.Grace,
			Concurrency: c.Concurrency, ManualRuns: c.ManualRuns, Retention: c.Retention, KeepLatest: c.KeepLatest,
			TracerProvider: c.TracerProvider,
		},
		SSO: openid.Settings{
			Issuer: c.OIDCIssuer, ClientID: c.OIDCClientID, ClientSecret: c.OIDCClientSecret, Scopes: c.OIDCScopes,
			SignInLifetime: c.OIDCSignInLifetime, TokenLifetime: c.OIDCTokenLifetime, NoPasswords: c.NoPasswords,
		},
		Outbound:  outbound.Settings{Proxy: c.Proxy, NoProxy: c.NoProxy, CAFile: c.OutboundCA},
		Executors: executor.Settings{Token: c.XXLJobToken, AppTokens: c.XXLJobAppTokens, Networks: c.XXLJobNetworks},
		BasePath:  c.BasePath, PublicURL: c.PublicURL, TrustedProxies: c.TrustedProxies,
		Host: c.host(), NoAgents: c.NoAgents, OnSetupLink: c.OnSetupLink, Log: c.Log,
	}
}
