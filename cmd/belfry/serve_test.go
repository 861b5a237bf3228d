//go:build integration

package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

type listed struct{ ID, Name, Group string }

func (s *server) create(path, body string) (id string) {
	s.shell.Helper()
	var made listed
	s.shell.must(json.Unmarshal([]byte(s.api("POST", path, body)), &made))
	return made.ID
}

func (s *server) demoJobs() (jobs []listed) {
	var page struct{ Items []listed }
	s.shell.must(json.Unmarshal([]byte(s.api("GET", "/jobs", "")), &page))
	for _, job := range page.Items {
		if job.Group == "demo" {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (s *server) stop() {
	s.shell.Helper()
	s.End(syscall.SIGTERM)
	if err := s.Wait(); err != nil {
		s.shell.Errorf("after SIGTERM: %v\n%s", err, &s.stderr)
	}
}

func TestAFirstStartAndARestart(t *testing.T) {
	servers := testserver.Stores(t)
	for name, env := range map[string][]string{
		"embedded": nil,
		"servers":  {"BELFRY_MYSQL=" + servers.MySQL, "BELFRY_REDIS=" + servers.Redis, "BELFRY_KEY_PREFIX=" + servers.KeyPrefix},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t, env...)
			first := s.serve("--demo", "--base-path", "jobs/")
			secret := first.printed(&first.stdout, first.url+`/setup\?token=(\w+)\n`)
			form := url.Values{"token": {secret}, "username": {"root"}, "password": {password}, "again": {password}}.Encode()
			if !strings.HasSuffix(first.url, "/jobs") || first.status("POST", "/setup", form) != http.StatusSeeOther {
				t.Fatalf("the set-up link under %s did not work", first.url)
			}
			first.token = strings.TrimSuffix(s.run("", "token", "create", "root"), "\n")
			samples := first.demoJobs()
			testserver.Eventually(t, "a sample job has run", func() bool {
				return strings.Contains(first.api("GET", "/executions?status=SUCCESS", ""), `"trigger":"schedule"`)
			})
			first.api("DELETE", "/jobs/"+samples[0].ID, "")
			first.End(syscall.SIGKILL)

			second := s.serve("--demo", "--grace", "1s", "--log-format", "json")
			second.token = first.token
			if left := second.demoJobs(); len(left) != len(samples)-1 || len(left) < 3 {
				t.Errorf("%d samples, one deleted, and after a restart %d", len(samples), len(left))
			}
			if !second.signsIn("root", password) {
				t.Error("the admin cannot sign in")
			}
			second.stop()
			if second.stdout.String() != "" || strings.Contains(first.stderr.String(), secret) {
				t.Errorf("a set-up link was offered again, or logged:\n%s%s", &second.stdout, &first.stderr)
			}
			for line := range strings.Lines(second.stderr.String()) {
				if !json.Valid([]byte(line)) {
					t.Errorf("logged %q", line)
				}
			}
		})
	}
}

func TestCommandsWorkBesideAServerButASecondServerDoesNot(t *testing.T) {
	s := newShell(t)
	srv := s.serve()
	s.refuses("another server is already using", "serve", "--listen", "127.0.0.1:0")

	s.run(" with spaces \r\n", "user", "add", "Ann", "--role", "Support")
	srv.token = strings.TrimSuffix(s.run("", "token", "create", "ann", "--expires-in", "1d"), "\n")
	if handlers := srv.api("GET", "/handlers", ""); !strings.Contains(handlers, "http.request") || strings.Contains(handlers, "demo.") {
		t.Errorf("handlers: %s", handlers)
	}
	if !srv.signsIn("ann", " with spaces ") {
		t.Error("the new user cannot sign in")
	}
	s.run(password, "user", "passwd", "ann")
	if srv.signsIn("ann", " with spaces ") || !srv.signsIn("ann", password) {
		t.Error("the password did not change")
	}
	s.refuses("username: is already taken", "user", "add", "ANN", "--role", "admin")

	s.refuses("stop every node first", "key", "adopt")
	srv.stop()
	s.run("", "key", "adopt")
}

func TestACommandFromTheFileRunsWithItsArgumentsAsWritten(t *testing.T) {
	s := newShell(t)
	s.write("belfry.yaml", "data-dir: kept\ncommands:\n  show:\n    argv: [echo, 0755, 1.50, yes]\n")
	token := s.adminToken("--config", "belfry.yaml")
	srv := s.serve("--config", "belfry.yaml")
	srv.token = token
	job := srv.create("/jobs", `{"name": "show", "handler": "command.show", "schedule": {"kind": "manual"}}`)
	execution := srv.create("/jobs/"+job+"/run", "")
	testserver.Eventually(t, "the command's output is logged", func() bool {
		return strings.Contains(srv.api("GET", "/executions/"+execution+"/logs", ""), "0755 1.50 yes")
	})
}

func TestSIGTERMLetsWorkFinishWhilePagesAnswer(t *testing.T) {
	called, release := make(chan struct{}, 1), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		called <- struct{}{}
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(slow.Close)

	s := newShell(t)
	token := s.adminToken()
	srv := s.serve("--allow-url", slow.URL, "--grace", "5m")
	srv.token = token
	job := srv.create("/jobs", `{"name": "slow", "handler": "http.request", "params": {"url": "`+slow.URL+`"}, "schedule": {"kind": "manual"}}`)
	execution := "/executions/" + srv.create("/jobs/"+job+"/run", "")
	testserver.Eventually(t, "the job calls", func() bool { return len(called) > 0 })

	s.must(srv.Signal(syscall.SIGTERM))
	testserver.Eventually(t, "the node says that it is not ready", func() bool {
		return srv.status("GET", "/readyz", "") == http.StatusServiceUnavailable
	})
	if got := srv.api("GET", execution, ""); !strings.Contains(got, `"status":"RUNNING"`) || srv.status("GET", "/login", "") != http.StatusOK {
		t.Errorf("while draining: %s", got)
	}
	close(release)
	s.must(srv.Wait())
	if logged := srv.stderr.String(); !strings.Contains(logged, `a second signal stops at once" grace=5m`) {
		t.Errorf("the node did not say what it waits for: %s", logged)
	}

	reader := s.serve("--read-only")
	reader.token = token
	if got := reader.api("GET", execution, ""); !strings.Contains(got, `"status":"SUCCESS"`) {
		t.Errorf("after draining: %s", got)
	}
	if status, answer := reader.call("DELETE", "/api/v1/jobs/"+job, ""); status < 400 || !strings.Contains(answer, "read-only") {
		t.Errorf("a read-only node answered %d %s", status, answer)
	}
	reader.stop()
}
