package stores_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

const (
	addRole = "INSERT INTO belfry_roles (name, description) VALUES (?, ?)"
	// Migrations raise this version too, each by one, so the tests count in thousands.
	bumpVersion = "UPDATE belfry_policy_version SET version = version + 1000"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bumps(t *testing.T, s *stores.Stores) int {
	t.Helper()
	var version int
	must(t, s.DB.Raw("SELECT version FROM belfry_policy_version").Scan(&version).Error)
	return version / 1000
}

func TestSeveralOpenEmptyStoresAtOnce(t *testing.T) {
	cfg := testserver.Stores(t)
	var nodes sync.WaitGroup
	for range 4 {
		nodes.Go(func() {
			s, err := stores.Open(t.Context(), cfg)
			if err == nil {
				err = errors.Join(s.DB.Exec(bumpVersion).Error, s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	if got := bumps(t, testserver.Connect(t, cfg)); got != 4 {
		t.Errorf("bumps = %d, want 4", got)
	}
}

func TestTextIsStoredAndComparedExactly(t *testing.T) {
	s := testserver.Open(t)
	for _, name := range []string{"a", "A", "à", "🔔", "🔕", `'\"?`} {
		must(t, s.DB.Exec(addRole, name, name).Error)
		var got []string
		must(t, s.DB.Raw("SELECT description FROM belfry_roles WHERE name = ?", name).Scan(&got).Error)
		if len(got) != 1 || got[0] != name {
			t.Errorf("looking up %q gave %q", name, got)
		}
	}
	if err := s.DB.Exec(addRole, "a", "").Error; !stores.IsDuplicate(err) || problem.Is(stores.Explain(err), problem.Unavailable) {
		t.Errorf("a repeated key gave %v", err)
	}
	if rows := s.DB.Exec("UPDATE belfry_roles SET description = 'a' WHERE name = 'a'").RowsAffected; rows != 1 {
		t.Errorf("an update to the same value matched %d rows", rows)
	}
}

func TestConcurrentWritersAllSucceed(t *testing.T) {
	s := testserver.Open(t)
	var writers sync.WaitGroup
	for writer := range 32 {
		writers.Go(func() {
			for round := range 5 {
				err := s.Transact(t.Context(), func(tx *gorm.DB) error {
					var roles int64
					return errors.Join(tx.Table("belfry_roles").Count(&roles).Error, tx.Exec(bumpVersion).Error)
				})
				if err := errors.Join(err, s.DB.Exec(addRole, fmt.Sprint(writer, "-", round), "").Error); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if got := bumps(t, s); got != 32*5 {
		t.Errorf("bumps = %d", got)
	}
}

func TestAFailedTransactionIsInvisibleAndBlocksNoReader(t *testing.T) {
	s := testserver.Open(t)
	refusal := problem.New(problem.Conflict, "taken")
	err := s.Transact(t.Context(), func(tx *gorm.DB) error {
		must(t, tx.Exec(bumpVersion).Error)
		if got := bumps(t, s); got != 0 {
			t.Errorf("a reader saw %d bumps", got)
		}
		return refusal
	})
	if !errors.Is(err, refusal) || bumps(t, s) != 0 {
		t.Errorf("err = %v, bumps = %d", err, bumps(t, s))
	}
}

func TestOppositeLockOrdersBothCommit(t *testing.T) {
	s := testserver.Open(t)
	var writers sync.WaitGroup
	for _, order := range [][]string{{"admin", "editor"}, {"editor", "admin"}} {
		writers.Go(func() {
			err := s.Transact(t.Context(), func(tx *gorm.DB) error {
				for _, name := range order {
					if err := tx.Exec("UPDATE belfry_roles SET description = 'x' WHERE name = ?", name).Error; err != nil {
						return err
					}
					time.Sleep(100 * time.Millisecond)
				}
				return tx.Exec(bumpVersion).Error
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := bumps(t, s); got != 2 {
		t.Errorf("bumps = %d, want 2", got)
	}
}

func TestATimedOutTransactionIsAnOutage(t *testing.T) {
	s := testserver.Open(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := s.Transact(ctx, func(tx *gorm.DB) error {
		defer func() { <-ctx.Done() }()
		return tx.Exec(bumpVersion).Error
	})
	if !problem.Is(err, problem.Unavailable) {
		t.Errorf("err = %v", err)
	}
	must(t, s.DB.Exec(bumpVersion).Error)
	if got := bumps(t, s); got != 1 {
		t.Errorf("bumps = %d, want 1", got)
	}
}

func TestRedisTakesLongPipelinesAndExpiresKeys(t *testing.T) {
	s, ctx := testserver.Open(t), t.Context()
	key := s.Key("counter")
	replies, err := s.Redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for range 5000 {
			pipe.Incr(ctx, key)
		}
		return nil
	})
	must(t, err)
	if last := replies[4999].(*redis.IntCmd).Val(); last != 5000 {
		t.Errorf("counted to %d", last)
	}
	must(t, s.Redis.PExpire(ctx, key, 10*time.Millisecond).Err())
	testserver.Eventually(t, "the key expires", func() bool { return errors.Is(s.Redis.Get(ctx, key).Err(), redis.Nil) })
}

func TestBadSettingsNameTheFlagAndHideThePassword(t *testing.T) {
	closed, err := testserver.FreeAddress()
	must(t, err)
	dsn, url := "u:hunter2@tcp("+closed+")/db", "redis://:hunter2@"+closed
	for _, c := range []struct {
		cfg  stores.Config
		want string
	}{
		{stores.Config{MySQL: dsn}, "--mysql needs --redis"},
		{stores.Config{Redis: url}, "--redis needs --mysql"},
		{stores.Config{MySQL: dsn, Redis: url, SecretKey: "hunter2"}, "BELFRY_SECRET_KEY): must be 32 bytes"},
		{stores.Config{MySQL: "mysql://u:hunter2@" + closed + "/db", Redis: url}, "--mysql: must look like"},
		{stores.Config{MySQL: "u:hunter2/db", Redis: url}, "--mysql: must look like"},
		{stores.Config{MySQL: "u:hunter2/x@tcp(" + closed + ")", Redis: url}, "--mysql: must look like"},
		{stores.Config{MySQL: "u:hunter2@tcp(" + closed + ")/", Redis: url}, "--mysql: names no database"},
		{stores.Config{MySQL: dsn + "?tls=maybe", Redis: url}, "--mysql: invalid value"},
		{stores.Config{MySQL: dsn, Redis: url, MySQLCA: "stores.go"}, "--mysql-ca: stores.go holds no PEM"},
		{stores.Config{MySQL: dsn, Redis: closed}, "--redis: must look like"},
		{stores.Config{MySQL: dsn, Redis: "redis://:hunter2%@" + closed}, "--redis: must look like"},
		{stores.Config{MySQL: dsn, Redis: "redis://:1/hunter2@" + closed}, "--redis: must look like"},
		{stores.Config{MySQL: dsn, Redis: "redis://:1#hunter2@" + closed}, "--redis: must look like"},
		{stores.Config{MySQL: dsn, Redis: url + "/first"}, "--redis: invalid database number"},
		{stores.Config{MySQL: dsn, Redis: url + "?master_name=m&password=a&hunter2"}, "--redis: has an unknown option"},
		{stores.Config{MySQL: dsn, Redis: url + "?master_name=m&route_randomly=true"}, "--redis: Belfry uses the master alone"},
		{stores.Config{MySQL: dsn, Redis: url, RedisCA: "ca.pem"}, "--redis-ca: is for TLS"},
		{stores.Config{MySQL: dsn, Redis: url}, "--redis: cannot connect"},
		{stores.Config{DataDir: "stores.go"}, "--data-dir: "},
	} {
		_, err := stores.Open(t.Context(), c.cfg)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q", c.cfg, err, c.want)
		}
	}
}
