package episode

import (
	"context"
	"database/sql"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
)

// node is a running scheduler, which is a server to workers.
type node struct {
	server
	*scheduler.Scheduler
	pool *sql.DB
}

// pinnedLabels are those of the first two nodes.
var pinnedLabels = map[string]string{"disk": "fast"}

func (w *world) startNodes() {
	for i := range pick(w, 1, 2, 2, 3, 3) {
		m := &machine{name: "node-" + string(rune('a'+i)), concurrency: pick(w, 3, 8, 100), cutUntil: map[*server]time.Time{}}
		config := scheduler.Config{Node: m.name, Concurrency: m.concurrency, Grace: pick(w, time.Second, 5*time.Second)}
		if i < 2 {
			config.Labels = pinnedLabels
		}
		w.nodes = append(w.nodes, m)
		go w.supervise(m, func(ctx context.Context, p *process) error { return p.runNode(ctx, config) })
	}
}

func (p *process) runNode(ctx context.Context, config scheduler.Config) error {
	const connections = 32
	pool := sql.OpenDB(sqlConnector{p})
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	opened, err := stores.OpenOver(ctx, pool, &redis.Options{Dialer: p.dialRedis, ReadBufferSize: 4096, WriteBufferSize: 32 << 10})
	if err != nil {
		return err
	}
	config.Log = p.logger()
	config.Clock = processClock{clockwork.NewRealClock(), p, pick(p.world, 0, 0, 3*time.Second, -time.Hour, 24*time.Hour)}
	s := must(scheduler.New(opened, config, p.handler(nodeHandler)))
	go func() {
		select {
		case <-s.Ready():
			p.node = &node{server: server{name: p.name}, Scheduler: s, pool: pool}
		case <-p.gone:
		}
	}()
	return s.Run(ctx)
}

// throughNode makes a call on some node that is up, as a request to its portal would, and reports whether it was answered with success.
func (w *world) throughNode(what string, call func(context.Context, *node) error) bool {
	p := pick(w, w.nodes...).current
	if p == nil || p.node == nil || p.isGone() {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	answered := make(chan error, 1)
	go func() {
		p.awaitTurn()
		answered <- call(ctx, p.node)
	}()
	select {
	case err := <-answered:
		w.log.Info(what, "process", p.name, "error", err)
		return err == nil
	case <-p.gone:
		return false
	}
}

// insist repeats a call until it succeeds.
func (w *world) insist(what string, call func(context.Context, *node) error) {
	for !w.throughNode(what, call) {
		time.Sleep(200 * time.Millisecond)
	}
}
