//go:build integration

package stores_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

// hearing counts a bus's reconnects, and waits for a notice to get through.
func hearing(t *testing.T, s *stores.Stores) (reconnects *atomic.Int32, roundTrip func()) {
	var notices atomic.Int32
	reconnects = new(atomic.Int32)
	s.Notices.Subscribe("topic", func(payload string) {
		if payload == "" {
			reconnects.Add(1)
		} else {
			notices.Add(1)
		}
	})
	return reconnects, func() {
		t.Helper()
		before := notices.Load()
		testserver.Eventually(t, "a notice arrives", func() bool {
			s.Notices.Publish(t.Context(), "topic", "news")
			return notices.Load() > before
		})
	}
}

func TestOutages(t *testing.T) {
	mysql := testserver.StartMySQL(t, "--character-set-server=latin1", "--autocommit=0", "--sql-mode=NO_BACKSLASH_ESCAPES")
	openWith := func(t *testing.T, redisURL string, idle time.Duration) *stores.Stores {
		dsn, err := mysql.NewDatabase()
		must(t, err)
		return testserver.Connect(t, stores.Config{MySQL: dsn + "?readTimeout=4s", Redis: redisURL, IdleTransaction: idle})
	}
	open := func(t *testing.T, redisURL string) *stores.Stores { return openWith(t, redisURL, time.Minute) }
	bump := func(s *stores.Stores) error {
		return s.Transact(t.Context(), func(tx *gorm.DB) error { return tx.Exec(bumpVersion).Error })
	}

	t.Run("the server's odd defaults do not apply", func(t *testing.T) {
		s := open(t, testserver.StartRedis(t).URL())
		must(t, s.DB.Exec(addRole, `🔔\`, "").Error)
		if err := s.DB.Exec(addRole, strings.Repeat("x", 129), "").Error; err == nil {
			t.Error("overlong text was cut silently")
		}
		must(t, s.Transact(t.Context(), func(tx *gorm.DB) error {
			var before, after int64
			tx.Table("belfry_roles").Where("name IN ?", []string{`🔔\`, "later"}).Count(&before)
			must(t, s.DB.Exec(addRole, "later", "").Error)
			tx.Table("belfry_roles").Where("name IN ?", []string{`🔔\`, "later"}).Count(&after)
			if before != 1 || after != 2 {
				t.Errorf("READ COMMITTED would count 1 and 2, not %d and %d", before, after)
			}
			return nil
		}))
	})

	t.Run("a frozen transaction loses its locks and its writes", func(t *testing.T) {
		s := openWith(t, testserver.StartRedis(t).URL(), time.Second)
		var err error
		testserver.Eventually(t, "a transaction gets as far as freezing", func() (froze bool) {
			err = s.Transact(t.Context(), func(tx *gorm.DB) error {
				if err := tx.Exec(bumpVersion).Error; err != nil {
					return err // A slow machine was silent for too long already.
				}
				froze = true
				testserver.Eventually(t, "another writer gets the row", func() bool { return bump(s) == nil })
				return nil
			})
			return froze
		})
		if !problem.Is(err, problem.Unavailable) || bumps(t, s) != 1 {
			t.Errorf("err = %v, bumps = %d", err, bumps(t, s))
		}
	})

	t.Run("a locked table gives the server's own error", func(t *testing.T) {
		dsn, err := mysql.NewDatabase()
		must(t, err)
		s := testserver.Connect(t, stores.Config{MySQL: dsn + "?readTimeout=1m", Redis: testserver.StartRedis(t).URL(), IdleTransaction: 5 * time.Minute})
		must(t, s.DB.Connection(func(locker *gorm.DB) error {
			must(t, locker.Exec("LOCK TABLES belfry_policy_version WRITE").Error)
			err := bump(s.ForEngine())
			if !problem.Is(err, problem.Unavailable) || !strings.Contains(errors.Unwrap(err).Error(), "Lock wait timeout") {
				t.Errorf("err = %v, caused by %v", err, errors.Unwrap(err))
			}
			return locker.Exec("UNLOCK TABLES").Error
		}))
	})

	t.Run("the database stops, hangs and returns", func(t *testing.T) {
		s := open(t, testserver.StartRedis(t).URL())
		for _, fault := range []struct{ begin, end func() }{
			{mysql.Stop, func() { must(t, mysql.Start()) }},
			{func() { freeze(t, mysql.Server) }, func() { must(t, mysql.Process.Signal(syscall.SIGCONT)) }},
		} {
			fault.begin()
			for range 2 { // On a pooled connection, then on a new one.
				if err := bump(s); !problem.Is(err, problem.Unavailable) {
					t.Errorf("err = %v", err)
				}
			}
			fault.end()
			testserver.Eventually(t, "writes work again", func() bool { return bump(s) == nil })
		}
	})

	t.Run("Redis stops, hangs and returns", func(t *testing.T) {
		server := testserver.StartRedis(t)
		s := open(t, server.URL())
		reconnects, roundTrip := hearing(t, s)
		server.Kill()
		for range 100 { // Enough to trip the client's breaker.
			if s.Redis.Ping(t.Context()).Err() == nil {
				t.Fatal("a dead server answered")
			}
		}
		must(t, server.Start())
		roundTrip()
		before := reconnects.Load()
		if before == 0 {
			t.Error("subscribers were not told of the reconnect")
		}

		freeze(t, server.Server)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if s.Redis.Ping(ctx).Err() == nil {
			t.Error("a frozen server answered")
		}
		dials := s.Redis.PoolStats().PubSubStats.Created
		testserver.Eventually(t, "the bus gives up on the silent connection", func() bool {
			return s.Redis.PoolStats().PubSubStats.Created > dials
		})
		must(t, server.Process.Signal(syscall.SIGCONT))
		roundTrip()
		if reconnects.Load() == before {
			t.Error("subscribers were not told of the second reconnect")
		}
	})

	t.Run("Sentinel fails over to the replica", func(t *testing.T) {
		passwords := []string{"--requirepass", "hunter2", "--masterauth", "hunter2", "--repl-diskless-sync-delay", "0"}
		master := testserver.StartRedis(t, passwords...)
		replica := testserver.StartRedis(t, append(passwords, "--replicaof", "127.0.0.1", master.Port())...)
		onReplica := redis.NewClient(&redis.Options{Addr: replica.Addr, Password: "hunter2"})
		defer onReplica.Close()
		testserver.Eventually(t, "the replica is in step", func() bool {
			return strings.Contains(onReplica.Info(t.Context(), "replication").Val(), "master_link_status:up")
		})
		sentinel := testserver.StartSentinel(t, master, "sentinel auth-pass belfry hunter2", "requirepass watcher",
			"sentinel known-replica belfry 127.0.0.1 "+replica.Port())
		absent, err := testserver.FreeAddress()
		must(t, err)
		s := open(t, "redis://:watcher@"+absent+"/0?master_name=belfry&password=hunter2&addr="+sentinel.Addr)
		reconnects, roundTrip := hearing(t, s)

		must(t, s.Redis.Set(t.Context(), "count", 1, 0).Err())
		testserver.Eventually(t, "the replica has the key", func() bool { return onReplica.Get(t.Context(), "count").Val() == "1" })
		master.Kill()
		testserver.Eventually(t, "writes work again", func() bool { return s.Redis.Incr(t.Context(), "count").Val() > 1 })
		roundTrip()
		if reconnects.Load() == 0 {
			t.Error("subscribers were not told of the failover")
		}
	})
}

// freeze returns once every thread of the server has stopped.
func freeze(t *testing.T, server *testserver.Server) {
	t.Helper()
	must(t, server.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(server.Process.Pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
}
