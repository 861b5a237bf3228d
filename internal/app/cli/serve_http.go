package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/connlimit"
)

// serve answers requests for as long as the node runs, and so also while it drains.
func serve(ctx context.Context, n *node.Node, listener net.Listener, log *slog.Logger) error {
	go paceCollector(ctx)
	server := &http.Server{
		Handler:           n,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ConnState:         connlimit.Hook(connlimit.Most()),
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	ctx, drain := context.WithCancel(ctx)
	defer drain()
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(impatientListener{listener})
		drain()
	}()

	err := n.Run(ctx)
	lastRequests, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(lastRequests) != nil {
		err = errors.Join(err, server.Close())
	}
	if failure := <-served; !errors.Is(failure, http.ErrServerClosed) {
		err = errors.Join(err, failure)
	}
	return err
}

// impatientListener drops a client that stops reading. The server's WriteTimeout bounds a whole
// response instead, and would cut live logs off.
type impatientListener struct{ net.Listener }

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn.(*net.TCPConn)}, nil
}

type impatientConn struct{ *net.TCPConn }

func (c impatientConn) Write(b []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(b)
}

// ReadFrom hides the TCP connection's own, which would write with no new deadline.
func (c impatientConn) ReadFrom(r io.Reader) (int64, error) {
	return io.Copy(struct{ io.Writer }{c}, r)
}
