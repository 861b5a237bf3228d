//go:build integration

package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// terminalCommands has one that fails its first attempt, and one that goes on until the file "go" exists.
const terminalCommands = `commands:
  second-try:
    argv: [sh, -c, 'echo "<$BELFRY_ITEM try $BELFRY_ATTEMPT>"; test $BELFRY_ATTEMPT = 2']
  gated:
    argv: [sh, -c, 'echo "<before $BELFRY_ATTEMPT>"; until test -e go; do sleep 0.05; done; echo "<after $BELFRY_ATTEMPT>"']
`

// terminalSite is a node under a base path, and a shell that has only its address and a token.
type terminalSite struct {
	*shell
	host *shell
	node *server
}

func newTerminalSite(host *shell) *terminalSite {
	host.write("belfry.yml", "base-path: /jobs\ndemo: true\ngrace: 1ms\n"+terminalCommands)
	token := host.adminToken()
	node := host.serve("--config", "belfry.yml")
	node.token = token
	return &terminalSite{shell: newShell(host.T, "BELFRY_SERVER="+node.url, "BELFRY_TOKEN="+token), host: host, node: node}
}

// over gives a shell in which some variables differ.
func (s *shell) over(env ...string) *shell {
	return &shell{T: s.T, dir: s.dir, env: append(s.env[:len(s.env):len(s.env)], env...)}
}

// add makes a job that is run by hand, unless its further fields have a schedule.
func (s *terminalSite) add(group, name, handler, fields string) string {
	s.Helper()
	if !strings.Contains(fields, `"schedule"`) {
		fields += `,"schedule":{"kind":"manual"}`
	}
	return s.node.create("/jobs", fmt.Sprintf(`{"group":%q,"name":%q,"handler":%q%s}`, group, name, handler, fields))
}

func (s *terminalSite) executionsOf(job string) []seen {
	s.Helper()
	return s.node.see("GET", "/executions?job_id="+job, "").Items
}

func (s *shell) exits(p *process, want int) (stdout, stderr string) {
	s.Helper()
	testserver.Eventually(s, "the command exits", p.hasExited)
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](p.Wait()); ok {
		status = exit.ExitCode()
	}
	if status != want {
		s.Fatalf("the exit status is %d, want %d\n%s%s", status, want, &p.stdout, &p.stderr)
	}
	return p.stdout.String(), p.stderr.String()
}

func (s *shell) ends(status int, args ...string) (stdout, stderr string) {
	s.Helper()
	return s.exits(s.start("", args...), status)
}

func (s *shell) refusesInALine(wording string, args ...string) {
	s.Helper()
	if stdout, stderr := s.ends(1, args...); stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, wording) {
		s.Errorf("belfry %q: want one line that says %q, got\n%s%s", args, wording, stdout, stderr)
	}
}

func (s *shell) listen(handler http.HandlerFunc) string {
	listener := httptest.NewServer(handler)
	s.Cleanup(listener.Close)
	return listener.URL
}

// lossyProxy passes every call on, but turns the first answer to a change, and every third to a read, into a 502.
// It counts the calls that found no node.
func (s *terminalSite) lossyProxy(unreached *atomic.Int64) string {
	target, err := url.Parse(strings.TrimSuffix(s.node.url, "/jobs"))
	s.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) {
		unreached.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}
	var changes, reads atomic.Int64
	return s.listen(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && changes.Add(1) == 1 || r.Method == http.MethodGet && reads.Add(1)%3 == 0 {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, r)
	}) + "/jobs"
}
