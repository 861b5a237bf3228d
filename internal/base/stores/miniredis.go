package stores

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

func (s *Stores) startEmbeddedRedis() {
	server := miniredis.NewMiniRedis()
	s.EmbeddedRedis = server
	stop := make(chan struct{})
	var expiry sync.WaitGroup
	expiry.Go(func() { expireKeys(server, stop) })
	s.onClose(func() error {
		close(stop)
		expiry.Wait()
		server.Close()
		return nil
	})

	s.Redis, s.engineRedis = newEmbeddedClient(server), newEmbeddedClient(server)
	s.onClose(s.Redis.Close)
	s.onClose(s.engineRedis.Close)
}

func newEmbeddedClient(server *miniredis.Miniredis) *redis.Client {
	return newDirectClient(&redis.Options{
		ReadTimeout: time.Minute, // In process, slow never means gone.
		DialTimeout: time.Minute,
		Dialer: func(context.Context, string, string) (net.Conn, error) {
			conn, err := server.Dial()
			if err != nil {
				return nil, err
			}
			return newBufferedPipe(conn), nil
		},
	})
}

// expireKeys passes the time on to miniredis, whose keys do not expire by themselves.
func expireKeys(server *miniredis.Miniredis, stop <-chan struct{}) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			server.FastForward(time.Second)
		}
	}
}
