package stores

import (
	"bytes"
	"io"
	"net"
	"sync"
	"time"
)

// bufferedPipe takes the server's replies as they come, as a socket would. Over a bare pipe, a
// client that is still writing a pipeline and a server that is answering it block each other.
type bufferedPipe struct {
	net.Conn
	replies net.Conn
}

func newBufferedPipe(server net.Conn) net.Conn {
	replies, feed := net.Pipe()
	backlog := &backlog{}
	backlog.grown.L = &backlog.mu
	go func() {
		_, _ = io.Copy(backlog, server) // Any error means that one side has hung up.
		backlog.end()
	}()
	go func() {
		_, _ = io.Copy(feed, backlog)
		_ = feed.Close()
	}()
	return &bufferedPipe{Conn: server, replies: replies}
}

func (p *bufferedPipe) Read(b []byte) (int, error) { return p.replies.Read(b) }

func (p *bufferedPipe) SetReadDeadline(t time.Time) error { return p.replies.SetReadDeadline(t) }

func (p *bufferedPipe) SetDeadline(t time.Time) error {
	if err := p.SetReadDeadline(t); err != nil {
		return err
	}
	return p.SetWriteDeadline(t)
}

func (p *bufferedPipe) Close() error {
	_ = p.replies.Close() // Closing a pipe cannot fail.
	return p.Conn.Close()
}

// backlog is a queue of bytes whose writer never waits.
type backlog struct {
	mu      sync.Mutex
	grown   sync.Cond
	pending bytes.Buffer
	ended   bool
}

func (b *backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.grown.Signal()
	return b.pending.Write(p)
}

func (b *backlog) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.pending.Len() == 0 && !b.ended {
		b.grown.Wait()
	}
	return b.pending.Read(p)
}

func (b *backlog) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ended = true
	b.grown.Signal()
}
