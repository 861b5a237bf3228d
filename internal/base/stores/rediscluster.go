package stores

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// slotsReloadInterval bounds how long calls go to a master that has been replaced and does not say so.
const slotsReloadInterval = 2 * time.Second

// inClusterMode asks a server whether it is part of a cluster. Any other server refuses the question.
func inClusterMode(ctx context.Context, client redis.UniversalClient) (bool, error) {
	err := client.ClusterSlots(ctx).Err()
	if _, refused := errors.AsType[redis.Error](err); refused {
		return false, nil
	}
	return err == nil, err
}

func newClusterClient(address *url.URL, roots *x509.CertPool) (redis.UniversalClient, error) {
	if address.Path != "" && address.Path != "/" && address.Path != "/0" {
		return nil, errors.New("--redis: a Redis Cluster has only database 0")
	}
	options, err := redis.ParseClusterURL(address.String())
	if err != nil {
		return nil, badRedisURL(address, err)
	}
	if options.ReadOnly || options.RouteByLatency || options.RouteRandomly {
		return nil, errors.New("--redis: Belfry uses the master alone: leave out read_only, route_by_latency and route_randomly")
	}
	if options.TLSConfig != nil {
		options.TLSConfig.RootCAs = roots
	}
	options.Protocol = 2
	options.ContextTimeoutEnabled = true
	options.DisableIdentity = true
	options.DisableRoutingPolicies = true // No call has to reach more than one server.
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	options.ClusterStateReloadInterval = slotsReloadInterval
	options.DialerRetries = 1
	options.PipelinePoolSize = -1
	options.DialTimeout = cmp.Or(options.DialTimeout, redisDialTimeout)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, redisIOTimeout)
	options.PoolSize = cmp.Or(options.PoolSize, redisPoolSize)
	return redis.NewClusterClient(options), nil
}
