//go:build integration

package main

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

const (
	beBelfry = "RUN_AS_BELFRY"
	password = "correct horse"
)

// TestMain lets the test binary stand in for belfry, so that the race detector sees it run.
func TestMain(m *testing.M) {
	if os.Getenv(beBelfry) != "" {
		main()
	}
	os.Exit(m.Run())
}

// shell is a folder and an environment to run belfry in.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) *shell {
	return &shell{T: t, dir: t.TempDir(), env: env}
}

func (s *shell) with(env ...string) *shell {
	return &shell{T: s.T, dir: s.dir, env: append(env, s.env...)}
}

func (s *shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shell) write(name, content string) {
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type process struct {
	*testserver.Process
	stdout, stderr output
}

func (s *shell) start(stdin string, args ...string) *process {
	s.Helper()
	self, err := os.Executable()
	s.must(err)
	p := &process{}
	cmd := exec.CommandContext(s.Context(), self, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.dir, strings.NewReader(stdin), &p.stdout, &p.stderr
	cmd.Env = append([]string{beBelfry + "=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0", "PATH=" + os.Getenv("PATH")}, s.env...)
	p.Process, err = testserver.Spawn(cmd)
	s.must(err)
	s.Cleanup(func() { p.End(os.Kill) })
	return p
}

// run gives what a command that must succeed printed.
func (s *shell) run(stdin string, args ...string) string {
	s.Helper()
	p := s.start(stdin, args...)
	if err := p.Wait(); err != nil {
		s.Fatalf("belfry %q: %v\n%s", args, err, &p.stderr)
	}
	return p.stdout.String()
}

// refuses wants a failure that says so on standard error alone, with no secret in it.
func (s *shell) refuses(wording string, args ...string) {
	s.Helper()
	p := s.start(password, args...)
	testserver.Eventually(s, "belfry "+strings.Join(args, " ")+" exits", p.hasExited)
	if said := p.stderr.String(); p.Wait() == nil || p.stdout.String() != "" || !strings.Contains(said, wording) || strings.Contains(said, "hunter2") {
		s.Errorf("belfry %q: want a failure that says %q, got %v\n%s%s", args, wording, p.Wait(), &p.stdout, said)
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.Exited():
		return true
	default:
		return false
	}
}

type server struct {
	*process
	shell *shell
	url   string
	token string
}

func (s *shell) serve(args ...string) *server {
	s.Helper()
	srv := &server{shell: s, process: s.start("", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	srv.url = srv.printed(&srv.stderr, `url"?[=:]"?(http://[^\s"]+)/`)
	testserver.Eventually(s, "the node is ready", func() bool { return srv.status("GET", "/readyz", "") == http.StatusOK })
	return srv
}

// printed waits for a pattern, and gives its group.
func (s *server) printed(on *output, pattern string) string {
	s.shell.Helper()
	var match []string
	testserver.Eventually(s.shell, "the node prints "+pattern, func() bool {
		if s.hasExited() {
			s.shell.Fatalf("the node exited: %v\n%s", s.Wait(), &s.stderr)
		}
		match = regexp.MustCompile(pattern).FindStringSubmatch(on.String())
		return match != nil
	})
	return match[1]
}

// call sends JSON to the API, and a form anywhere else. It follows no redirect.
func (s *server) call(method, path, body string) (int, string) {
	s.shell.Helper()
	request, err := http.NewRequestWithContext(s.shell.Context(), method, s.url+path, strings.NewReader(body))
	s.shell.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.HasPrefix(path, "/api/") {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	s.shell.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	s.shell.must(err)
	return response.StatusCode, string(answer)
}

func (s *server) status(method, path, body string) int {
	s.shell.Helper()
	status, _ := s.call(method, path, body)
	return status
}

func (s *server) api(method, path, body string) string {
	s.shell.Helper()
	status, answer := s.call(method, "/api/v1"+path, body)
	if status >= http.StatusMultipleChoices {
		s.shell.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return answer
}

func (s *server) signsIn(name, password string) bool {
	return s.status("POST", "/login", url.Values{"username": {name}, "password": {password}}.Encode()) == http.StatusSeeOther
}

func (s *shell) adminToken(args ...string) string {
	s.Helper()
	s.run(password, append([]string{"user", "add", "root", "--role", "admin"}, args...)...)
	return strings.TrimSpace(s.run("", append([]string{"token", "create", "root"}, args...)...))
}
