//go:build integration

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestClientsCannotTakeTheDescriptorsThatJobsNeed(t *testing.T) {
	const descriptors = 200
	s := newShell(t)
	self, err := os.Executable()
	s.must(err)
	address, err := testserver.FreeAddress()
	s.must(err)
	cmd := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$0" serve --listen %s`, descriptors, address), self)
	cmd.Dir, cmd.Env = s.dir, []string{beBelfry + "=1"}
	node, err := testserver.Spawn(cmd)
	s.must(err)
	defer node.End(os.Kill)

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 30 * time.Second}
	answers := func(path string, status int) {
		t.Helper()
		testserver.Eventually(t, fmt.Sprint(path, " answers ", status), func() bool {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
			s.must(err)
			response, err := client.Do(request)
			return err == nil && response.Body.Close() == nil && response.StatusCode == status
		})
	}
	answers("/readyz", http.StatusOK)

	for _, flood := range []struct {
		sends string
		pages int
	}{
		{"", http.StatusOK},
		{"POST /login HTTP/1.1\r\nHost: test\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\n", http.StatusServiceUnavailable},
	} {
		for range 2 * descriptors {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
			s.must(err)
			defer conn.Close()
			_, _ = strings.NewReader(flood.sends).WriteTo(conn) // The node may have closed it already.
		}
		answers("/login", flood.pages)
		answers("/readyz", http.StatusOK)
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", node.Pid))
		s.must(err)
		if len(open) > descriptors*3/4 {
			t.Errorf("with clients that send %q, the node has %d of its %d descriptors open", flood.sends, len(open), descriptors)
		}
	}
}
