package episode

import (
	"context"
	"net"
	"os"
	"slices"
	"syscall"
	"time"
)

var (
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	errReset   = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	errTimeout = &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
)

const connectTimeout = 2 * time.Second

// server is what the database, Redis and a node have in common: processes connect to them.
type server struct {
	name string
	down bool
	// clockOffset is how far its clock is ahead of the episode's time.
	clockOffset time.Duration
}

func (s *server) now() time.Time { return time.Now().Add(s.clockOffset) }

// connection joins a process to a server.
type connection struct {
	process *process
	server  *server
	closed  chan struct{}
}

func (p *process) connect(ctx context.Context, to *server) (*connection, error) {
	p.awaitTurn()
	defer p.awaitTurn()
	if p.isCutFrom(to) {
		sleep(ctx, connectTimeout)
		return nil, errTimeout
	}
	if !sleep(ctx, p.world.latency()) {
		return nil, ctx.Err()
	}
	if to.down {
		return nil, errRefused
	}
	c := &connection{process: p, server: to, closed: make(chan struct{})}
	p.world.connections = append(p.world.connections, c)
	return c, nil
}

func (c *connection) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// close ends the connection, and both ends know it at once.
func (c *connection) close() {
	if w := c.process.world; !c.isClosed() {
		close(c.closed)
		w.connections = slices.DeleteFunc(w.connections, func(other *connection) bool { return other == c })
	}
}

// hangUp is the client's close, of which a server that it is cut off from hears only much later.
func (c *connection) hangUp() {
	if c.process.isCutFrom(c.server) {
		time.AfterFunc(2*idleTransaction, c.close)
	} else {
		c.close()
	}
}

// closeConnections closes those that match.
func (w *world) closeConnections(matches func(*connection) bool) {
	for _, c := range slices.Clone(w.connections) {
		if matches(c) {
			c.close()
		}
	}
}

// await waits for a reply, and says why there was none.
func (c *connection) await(ctx context.Context, replied <-chan struct{}, timeout time.Duration) error {
	defer c.process.awaitTurn()
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-replied:
		return nil
	case <-c.closed:
		return errReset
	case <-timer.C:
		return errTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

// trip is one request and its reply, either of which a fault may strike.
type trip struct {
	*connection
	world *world
	text  string
}

func (c *connection) newTrip(text string) trip {
	return trip{connection: c, world: c.process.world, text: text}
}

// deliverRequest takes as long as the request does, and reports whether it arrived. A late one arrives
// even if its sender has given up or died meanwhile.
func (t trip) deliverRequest() bool {
	t.world.noteMessage(t)
	if t.process.isCutFrom(t.server) {
		return false
	}
	if t.world.strikes(t.process, lostRequest) {
		t.lose()
		return false
	}
	delay := t.world.latency()
	if t.world.strikes(t.process, lateRequest) {
		delay = t.world.lateness()
	}
	time.Sleep(delay)
	return !t.server.down
}

// deliverReply takes as long as the reply does, and reports whether it arrived.
func (t trip) deliverReply() bool {
	// The moment after a commit is the worst for a process to miss, so faults seek it out.
	isCommit := t.text == "COMMIT"
	switch w := t.world; {
	case t.process.isCutFrom(t.server):
		return false
	case isCommit && w.strikes(t.process, crashAtCommit):
		t.process.crash()
		return false
	case isCommit && w.strikes(t.process, pauseAtCommit):
		t.process.pause(w.outageLength())
	case isCommit && w.strikes(t.process, unheardCommit), w.strikes(t.process, lostReply):
		t.lose()
		return false
	case w.strikes(t.process, lateReply):
		time.Sleep(w.lateness())
	}
	return true
}

// lose mostly breaks the connection, and sometimes leaves the client waiting in silence.
func (t trip) lose() {
	if !t.world.chance(t.world.weather.silence) {
		t.close()
	}
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, length time.Duration) bool {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
