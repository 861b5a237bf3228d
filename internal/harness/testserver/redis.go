package testserver

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// Redis is a throwaway Redis. It saves nothing unless an option says so, and so restarts empty.
type Redis struct{ *Server }

// StartRedis runs a server until the test ends. Options go on its command line, as in
// "--appendonly", "yes".
func StartRedis(t testing.TB, options ...string) Redis {
	t.Helper()
	server, err := LaunchRedis(options...)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// LaunchRedis runs a server until Close.
func LaunchRedis(options ...string) (Redis, error) {
	return launchRedis([]string{`save ""`}, options)
}

// StartSentinel runs a Sentinel until the test ends, with more lines for its configuration file.
// It watches master under the name "belfry", and fails it over on its word alone.
func StartSentinel(t testing.TB, master Redis, lines ...string) Redis {
	t.Helper()
	server, err := launchRedis(append([]string{
		"sentinel monitor belfry 127.0.0.1 " + master.Port() + " 1",
		"sentinel down-after-milliseconds belfry 1000",
		"sentinel failover-timeout belfry 5000",
	}, lines...), []string{"--sentinel"})
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// StartRedisCluster runs a cluster of masters, which share the slots evenly, until the test ends.
func StartRedisCluster(t testing.TB, masters int) []Redis {
	t.Helper()
	const slots = 16384
	var servers []Redis
	var clients []*redis.Client
	for i := range masters {
		bus, err := FreeAddress()
		must(t, err)
		_, busPort, _ := net.SplitHostPort(bus)
		server := StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", busPort)
		client := redis.NewClient(&redis.Options{Addr: server.Addr, ReadTimeout: time.Minute})
		t.Cleanup(func() { must(t, client.Close()) })
		must(t, client.ClusterAddSlotsRange(t.Context(), i*slots/masters, (i+1)*slots/masters-1).Err())
		for _, earlier := range clients {
			must(t, earlier.Do(t.Context(), "CLUSTER", "MEET", "127.0.0.1", server.Port(), busPort).Err())
		}
		servers, clients = append(servers, server), append(clients, client)
	}
	for _, client := range clients {
		Eventually(t, "the cluster has formed", func() bool {
			return strings.Contains(client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
	}
	return servers
}

func launchRedis(lines, options []string) (Redis, error) {
	server, err := newServer()
	if err != nil {
		return Redis{}, err
	}
	file := filepath.Join(server.dir, "redis.conf")
	server.argv = slices.Concat([]string{"redis-server", file}, options)
	server.ready = func() error {
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", server.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	lines = append(lines, "bind 127.0.0.1", "port "+server.Port(), "")
	if err = os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600); err == nil {
		err = server.Start()
	}
	if err != nil {
		return Redis{}, errors.Join(err, server.Close())
	}
	return Redis{server}, nil
}

// URL reaches the server's first database.
func (r Redis) URL() string { return "redis://" + r.Addr + "/0" }
