package stores

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// After many failed dials go-redis probes the server, with a pause of a second between probes. A
// single dial of at most a second therefore finds a returning server within two.
const (
	redisDialTimeout = time.Second
	redisIOTimeout   = 3 * time.Second
	redisPoolSize    = 24
)

// openRedis connects to the server, Sentinel or cluster that the URL names, once for pages and once
// for the engine. It returns the number of the Redis database.
func (s *Stores) openRedis(ctx context.Context, cfg Config) (database int, err error) {
	probe, err := newRedisClient(cfg, false)
	if err != nil {
		return 0, err
	}
	defer probe.Close()
	if err := probe.Ping(ctx).Err(); err != nil {
		return 0, fmt.Errorf("--redis: cannot connect: %w", err)
	}
	cluster, err := inClusterMode(ctx, probe)
	if err != nil {
		return 0, fmt.Errorf("--redis: cannot connect: %w", err)
	}
	for _, client := range []*redis.UniversalClient{&s.Redis, &s.engineRedis} {
		*client, err = newRedisClient(cfg, cluster)
		if err != nil {
			return 0, err
		}
		s.onClose((*client).Close)
	}
	if single, ok := probe.(*redis.Client); ok {
		database = single.Options().DB
	}
	return database, nil
}

func newRedisClient(cfg Config, cluster bool) (redis.UniversalClient, error) {
	// The parsers quote what they cannot read, which after an unescaped / ? or # is the password.
	address, err := url.Parse(strings.TrimSpace(cfg.Redis))
	if err != nil || (address.Scheme != "redis" && address.Scheme != "rediss") || address.Host == "" ||
		address.Fragment != "" || strings.Contains(address.Path+address.RawQuery, "@") {
		return nil, errors.New("--redis: must look like redis://:password@host:6379/0 (rediss:// for TLS), with any of @ / ? # % & in a password percent-encoded")
	}
	var roots *x509.CertPool
	if cfg.RedisCA != "" {
		if address.Scheme != "rediss" {
			return nil, errors.New("--redis-ca: is for TLS, so --redis must start with rediss://")
		}
		if roots, err = readAuthorities(cfg.RedisCA); err != nil {
			return nil, fmt.Errorf("--redis-ca: %w", err)
		}
	}
	if address.Query().Has("master_name") {
		return newSentinelClient(address, roots)
	}
	if cluster || address.Query().Has("addr") {
		return newClusterClient(address, roots)
	}
	options, err := redis.ParseURL(address.String())
	if err != nil {
		return nil, badRedisURL(address, err)
	}
	if options.TLSConfig != nil {
		options.TLSConfig.RootCAs = roots
	}
	return newDirectClient(options), nil
}

func newDirectClient(options *redis.Options) *redis.Client {
	options.Protocol = 2
	options.ContextTimeoutEnabled = true
	options.DisableIdentity = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	options.DialerRetries = 1
	options.PipelinePoolSize = -1
	options.MaxRetries = cmp.Or(options.MaxRetries, 1)
	options.DialTimeout = cmp.Or(options.DialTimeout, redisDialTimeout)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, redisIOTimeout)
	options.PoolSize = cmp.Or(options.PoolSize, redisPoolSize)
	return redis.NewClient(options)
}

func newSentinelClient(address *url.URL, roots *x509.CertPool) (redis.UniversalClient, error) {
	options, err := redis.ParseFailoverURL(address.String())
	if err != nil {
		return nil, badRedisURL(address, err)
	}
	if options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly {
		return nil, errors.New("--redis: Belfry uses the master alone: leave out replica_only, route_by_latency and route_randomly")
	}
	if options.TLSConfig != nil {
		options.TLSConfig.RootCAs = roots
		options.TLSConfig.ServerName = "" // Verify each server under its own name, not the first sentinel's.
	}
	options.Protocol = 2
	options.ContextTimeoutEnabled = true
	options.DisableIdentity = true
	options.DialerRetries = 1
	options.PipelinePoolSize = -1
	options.MaxRetries = cmp.Or(options.MaxRetries, 1)
	options.DialTimeout = cmp.Or(options.DialTimeout, redisDialTimeout)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, redisIOTimeout)
	options.PoolSize = cmp.Or(options.PoolSize, redisPoolSize)
	return redis.NewFailoverClient(options), nil
}

func badRedisURL(address *url.URL, err error) error {
	if address.Query().Has("password") { // What follows an unescaped & in it is quoted as an option.
		return errors.New("--redis: has an unknown option or a bad value; password= goes with master_name=, and any & in it is written %26")
	}
	return fmt.Errorf("--redis: %s", strings.TrimPrefix(err.Error(), "redis: "))
}

func readAuthorities(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}
