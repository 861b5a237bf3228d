package stores_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestTheEngineWorksWhilePagesHoldEveryConnection(t *testing.T) {
	s := testserver.Open(t)
	pool, err := s.DB.DB()
	must(t, err)
	for range pool.Stats().MaxOpenConnections {
		conn, err := pool.Conn(t.Context())
		must(t, err)
		defer conn.Close()
	}
	heard := make(chan string, 100)
	s.Notices.Subscribe("topic", func(payload string) { heard <- payload })
	var pages sync.WaitGroup
	for range 24 {
		pages.Go(func() { s.Redis.BLPop(t.Context(), time.Minute, s.Key("held")) })
	}
	testserver.Eventually(t, "pages hold every Redis connection", func() bool {
		stats := s.Redis.PoolStats()
		return stats.TotalConns == 24 && stats.IdleConns == 0
	})

	engine := s.ForEngine()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	must(t, engine.Transact(ctx, func(tx *gorm.DB) error { return tx.Exec(bumpVersion).Error }))
	var roles int64
	must(t, engine.DB.WithContext(ctx).Table("belfry_roles").Count(&roles).Error)
	testserver.Eventually(t, "the engine's notice reaches the pages' subscriber", func() bool {
		engine.Notices.Publish(ctx, "topic", "news")
		return len(heard) > 0 && <-heard == "news"
	})
	must(t, engine.Redis.RPush(ctx, engine.Key("held"), make([]any, 24)...).Err())
	pages.Wait()
}

func TestWaitingPagesCannotStarveTheEngineOfSQLitesWriter(t *testing.T) {
	const pages, rounds = 100, 10
	s := testserver.Connect(t, testserver.Embedded(t))
	ctx, stop := context.WithCancel(t.Context())
	var pageWrites atomic.Int64
	var writers sync.WaitGroup
	for range pages {
		writers.Go(func() {
			for ctx.Err() == nil {
				_ = s.Transact(ctx, func(*gorm.DB) error {
					pageWrites.Add(1)
					time.Sleep(2 * time.Millisecond)
					return nil
				})
			}
		})
	}
	testserver.Eventually(t, "the pages are writing", func() bool { return pageWrites.Load() > pages })
	// A stall just before the engine joins the line lets more pages by, so the middle round is judged.
	var passedBy []int64
	for range rounds {
		before := pageWrites.Load()
		must(t, s.ForEngine().Transact(t.Context(), func(*gorm.DB) error {
			passedBy = append(passedBy, pageWrites.Load()-before)
			return nil
		}))
	}
	stop()
	writers.Wait()
	slices.Sort(passedBy)
	if passedBy[rounds/2] > 3 {
		t.Errorf("so many pages wrote while the engine waited: %v", passedBy)
	}
}
