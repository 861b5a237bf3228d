// Package connlimit bounds the connections that an HTTP server holds open, so that its clients cannot
// take the file descriptors that jobs and the stores need.
package connlimit

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

const ceiling = 4096

// Most is how many connections the process can spare: half of its file descriptors, up to a ceiling.
func Most() int { return int(min(descriptors()/2, ceiling)) }

// Hook returns a function for [http.Server.ConnState] that keeps at most so many connections open.
// At the limit a new one replaces the one that has been without a request the longest, so silent
// clients cannot shut a probe out. If all the others are busy, the new one is closed.
func Hook(most int) func(net.Conn, http.ConnState) {
	c := &connections{most: most, open: map[net.Conn]*list.Element{}}
	return func(conn net.Conn, state http.ConnState) {
		surplus := c.note(conn, state)
		if surplus == nil {
			return
		}
		// Closing a TLS connection writes to its client, and the server's accepting must not wait for that.
		if secured, ok := surplus.(*tls.Conn); ok {
			surplus = secured.NetConn()
		}
		_ = surplus.Close() // It can only fail by being closed already.
	}
}

type connections struct {
	most int

	mu   sync.Mutex
	open map[net.Conn]*list.Element // Each one's place in idle, or nil while it serves a request.
	idle list.List                  // The longest idle comes first.
}

// note records a connection's new state, and returns the connection to close, if any.
func (c *connections) note(conn net.Conn, state http.ConnState) net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, known := c.open[conn]
	if !known && state != http.StateNew { // It was closed as surplus.
		return nil
	}
	c.forget(conn)
	switch state {
	case http.StateNew, http.StateIdle:
		c.open[conn] = c.idle.PushBack(conn)
	case http.StateActive:
		c.open[conn] = nil
	case http.StateHijacked, http.StateClosed:
	}
	if len(c.open) <= c.most {
		return nil
	}
	surplus := c.idle.Front().Value.(net.Conn)
	c.forget(surplus)
	return surplus
}

func (c *connections) forget(conn net.Conn) {
	if place := c.open[conn]; place != nil {
		c.idle.Remove(place)
	}
	delete(c.open, conn)
}
