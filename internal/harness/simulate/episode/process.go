package episode

import (
	"context"
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"
)

// machine is where a node or a worker runs. Each start of it is a new process.
type machine struct {
	name        string
	concurrency int
	current     *process
	// cutUntil says until when all that passes between the machine and a server is dropped. Under nil it is for every server.
	cutUntil map[*server]time.Time
	// stopsWhenCutOff is the worker's setting of that name.
	isWorker, stopsWhenCutOff bool
}

// process is one life of a node or a worker. Its goroutines stop for a pause or a crash when they next
// read the clock, use the network, or come to the start or the end of a handler.
type process struct {
	*machine
	world *world
	// terminate is its SIGTERM.
	terminate context.CancelFunc
	// gone is closed when the process has crashed or exited.
	gone        chan struct{}
	goneAt      time.Time
	pausedUntil time.Time
	pauses      []period
	// node is nil for a worker, and until a node is ready.
	node *node
}

type period struct{ from, to time.Time }

func (p period) overlaps(other period) bool {
	return p.from.Before(other.to) && other.from.Before(p.to)
}

// supervise starts a program on a machine, and starts it again whenever it has crashed or exited.
func (w *world) supervise(m *machine, program func(context.Context, *process) error) {
	for {
		ctx, terminate := context.WithCancel(context.Background())
		p := &process{machine: m, world: w, terminate: terminate, gone: make(chan struct{})}
		m.current = p
		w.log.Info("starts", "process", p.name)
		go func() {
			err := program(ctx, p)
			p.awaitTurn()
			w.log.Info("exits", "process", p.name, "error", err)
			p.crash()
		}()
		<-p.gone
		sleep(w.storm, w.outageLength())
		time.Sleep(100 * time.Millisecond)
	}
}

func (p *process) isGone() bool { return !p.goneAt.IsZero() }

// crash ends the process, and its system closes its connections.
func (p *process) crash() {
	p.vanish()
	if p.node != nil {
		p.node.down = true
	}
	p.world.closeConnections(func(c *connection) bool { return c.process == p || p.node != nil && c.server == &p.node.server })
}

// vanish ends the process as a loss of power does, and nobody is told.
func (p *process) vanish() {
	if !p.isGone() {
		p.goneAt = time.Now()
		close(p.gone)
		p.terminate() // This only stops the tickers that would otherwise cost time for the rest of the episode.
	}
}

func (p *process) pause(length time.Duration) {
	if until := time.Now().Add(length); until.After(p.pausedUntil) {
		p.pausedUntil = until
	}
	if length > harmlessDelay {
		p.pauses = append(p.pauses, period{time.Now(), p.pausedUntil})
	}
}

// awaitTurn returns when the process is not paused, and never once it is gone.
func (p *process) awaitTurn() {
	for time.Now().Before(p.pausedUntil) {
		time.Sleep(time.Until(p.pausedUntil))
	}
	if p.isGone() {
		select {}
	}
}

func (p *process) isCutFrom(s *server) bool {
	return time.Now().Before(p.cutUntil[s]) || time.Now().Before(p.cutUntil[nil])
}

func (p *process) logger() *slog.Logger { return p.world.log.With("process", p.name) }

// processClock is the clock of a node's machine, which may be wrong.
type processClock struct {
	clockwork.Clock
	process *process
	offset  time.Duration
}

func (c processClock) Now() time.Time {
	c.process.awaitTurn()
	return time.Now().Add(c.offset)
}

func (c processClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c processClock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

func (c processClock) AfterFunc(wait time.Duration, call func()) clockwork.Timer {
	return c.Clock.AfterFunc(wait, func() {
		c.process.awaitTurn()
		call()
	})
}
