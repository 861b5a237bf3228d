package connlimit_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/connlimit"
)

func TestIdleConnectionsMakeRoomAndBusyOnesStay(t *testing.T) {
	entered, finish := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		entered <- struct{}{}
		<-finish
	}))
	server.Config.ConnState = connlimit.Hook(2)
	server.Start()
	defer server.Close()
	release := sync.OnceFunc(func() { close(finish) })
	defer release()

	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dial := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
		must(err)
		t.Cleanup(func() { _ = conn.Close() })
		must(conn.SetDeadline(time.Now().Add(time.Minute)))
		return conn
	}
	ask := func(conn net.Conn) {
		_, err := io.WriteString(conn, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
		must(err)
		<-entered
	}
	wantClosed := func(which string, conn net.Conn) {
		if _, err := conn.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("%s is still open: %v", which, err)
		}
	}

	first := dial()
	ask(first)
	silent, second := dial(), dial()
	wantClosed("the silent connection", silent)
	ask(second)
	wantClosed("a connection beyond two busy ones", dial())
	release()
	for _, conn := range []net.Conn{first, second} {
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(err)
		must(response.Body.Close())
	}
}
