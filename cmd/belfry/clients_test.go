//go:build integration

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/internal/harness/tracetest"
)

// wire is a proxy between a worker and its node.
type wire struct {
	url string
	// While cut is set, nothing passes. While lossy is, every other heartbeat with lines arrives but has no answer.
	cut, lossy atomic.Bool
	forbidden  atomic.Bool // While it is set, calls are answered as for a token that has lost its permission.
	withLines  atomic.Int64
	workerID   atomic.Value // As in the last poll.
}

func newWire(s *shell, nodeURL string) *wire {
	target, err := url.Parse(nodeURL)
	s.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	through := &wire{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		call := path.Base(r.URL.Path)
		if call == "poll" {
			through.workerID.Store(path.Base(path.Dir(r.URL.Path)))
		}
		switch {
		case through.cut.Load():
			http.NotFound(w, r) // A proxy's 404 does not mean that the worker is unknown.
		case through.forbidden.Load():
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"detail": "needs the permission"}`)
		case through.lossy.Load() && call == "heartbeat" && bytes.Contains(body, []byte(`"number"`)) && through.withLines.Add(1)%2 == 1:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	s.Cleanup(listener.Close)
	through.url = listener.URL
	return through
}

// clientSite is a node, and a worker that is made of one of the files in clients.
type clientSite struct {
	*shell
	node        *server
	wire        *wire
	command     []string
	worker      *process
	workerToken string
}

func TestThePythonFile(t *testing.T) {
	s := newShell(t)
	s = s.with("PYTHONPATH="+s.inProject("clients/python"), "PYTHONDONTWRITEBYTECODE=1", "HOME="+os.Getenv("HOME"))
	tryClient(s, "python3", "-S", s.inProject("internal/harness/clients/served.py"))
}

func TestTheJavaFile(t *testing.T) {
	s := newShell(t)
	sources := []string{s.inProject("clients/java/BelfryWorker.java"), s.inProject("internal/harness/clients/Served.java")}
	s.must(s.startProgram("javac", append([]string{"--release", "8", "-encoding", "UTF-8", "-d", "."}, sources...)...).Wait())
	tryClient(s, "java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=US-ASCII", "-cp", ".", "Served")
}

func tryClient(s *shell, command ...string) {
	address, err := testserver.FreeAddress()
	s.must(err)
	adminToken := s.adminToken()
	s.run(password, "user", "add", "fleet", "--role", "worker")
	c := &clientSite{shell: s, command: command, wire: newWire(s, "http://"+address)}
	c.workerToken = strings.TrimSpace(s.run("", "token", "create", "fleet", "--handler", "client.*"))
	collector := tracetest.StartCollector(s.T)
	serve := func() {
		c.node = s.with(collector.Environment()...).serve("--listen", address, "--lease", "6s")
		c.node.token = adminToken
	}
	serve()
	c.startWorker()

	c.givesTextBackAsItCame()
	c.isToldItsSpan(collector)
	c.endsInEachWay()
	c.sendsEachLineOnceOverALossyWire()
	c.node.ends(c.begin("logs more lines than a call takes", "client.blanks", "{}"), "SUCCESS")
	c.stopsAtACancel()
	c.awaitsWorkThatEndsLater()

	id := c.waits("through a restart")
	c.node.End(os.Kill)
	c.write("say", "")
	c.hears(c.worker, "said")
	serve()
	c.node.logs(id, "said")
	c.write(id, "")
	c.attemptsAre(c.node.ends(id, "SUCCESS"), "SUCCESS")
	c.hasOnce(c.node.logOf(id), "waiting", "said")

	c.stopsAHandlerWhoseLeaseIsLost()
	c.registersAgainOnceForgotten()
	c.handsOverAtSIGTERM()
	c.stopsOnceItsPermissionIsGone()

	refused := c.with("BELFRY_SERVER="+c.node.url, "BELFRY_TOKEN=hunter2").startProgram(command[0], command[1:]...)
	if c.hears(refused, "401"); refused.Wait() == nil || strings.Contains(refused.stderr.String(), "hunter2") {
		c.Errorf("with a wrong token, it must fail and not quote that:\n%s", &refused.stderr)
	}
}

// startWorker gives the worker two servers, of which the first is down.
func (c *clientSite) startWorker(env ...string) {
	c.Helper()
	down := newWire(c.shell, c.node.url)
	down.cut.Store(true)
	c.wire.workerID.Store("")
	env = append(env, "BELFRY_SERVER="+down.url+", "+c.wire.url+"/", "BELFRY_TOKEN="+c.workerToken)
	c.worker = c.with(env...).startProgram(c.command[0], c.command[1:]...)
	testserver.Eventually(c, "the worker polls", func() bool { return c.wire.workerID.Load() != "" })
}

func (c *clientSite) begin(name, handler, params string) string {
	c.Helper()
	c.node.api("POST", "/jobs", fmt.Sprintf(`{"name": %q, "handler": %q, "params": %s, "schedule": {"kind": "manual"},
		"labels": {"kind": "copied"}, "max_retries": 1, "retry_interval": "1ms"}`, name, handler, params))
	return c.node.runNamed(name)
}

func (c *clientSite) waits(name string) string {
	c.Helper()
	id := c.begin(name, "client.wait", "{}")
	c.node.logs(id, "waiting")
	return id
}

func (c *clientSite) attemptsAre(execution seen, want ...string) {
	c.Helper()
	var got []string
	for _, attempt := range execution.Attempts {
		got = append(got, attempt.Status)
	}
	if !reflect.DeepEqual(got, want) {
		c.Fatalf("the attempts are %+v, want %v", execution.Attempts, want)
	}
}

func (c *clientSite) givesTextBackAsItCame() {
	const params = `{"text": "你好 😀 \"a\\b\" <é>\t\u2028/", "large": 9007199254740993, "more": [1.5, -2, true, {"a": []}]}`
	id := c.begin("echo", "client.echo", params)
	decode := func(text string) (value map[string]any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		c.must(decoder.Decode(&value))
		return value
	}
	if result := c.node.ends(id, "SUCCESS").Result; !reflect.DeepEqual(decode(result), decode(params)) {
		c.Errorf("the result is %s", result)
	}
	if lines := c.node.see("GET", "/executions/"+id+"/logs", "").Items; len(lines) != 1 || lines[0].Text != decode(params)["text"] || lines[0].Level != "WARN" {
		c.Errorf("the log is %+v", lines)
	}
	c.hasOnce(c.node.api("GET", "/executions/"+id, ""), `"progress_done":3`, `"progress_total":4`)
}

func (c *clientSite) isToldItsSpan(collector *tracetest.Collector) {
	id := c.begin("traced", "client.span", "{}")
	if got, want := c.node.ends(id, "SUCCESS").Result, collector.Attempt(id, 1).Traceparent(); got != want {
		c.Errorf("its traceparent is %q, want %s", got, want)
	}
}

func (c *clientSite) endsInEachWay() {
	c.hasOnce(c.node.ends(c.begin("skips", "client.end", `{"how": "skip"}`), "SKIPPED").Reason, "原因 1")
	c.attemptsAre(c.node.ends(c.begin("gives up", "client.end", `{"how": "permanent"}`), "FAILED"), "FAILED")
	failed := c.node.ends(c.begin("fails", "client.end", `{"how": "error"}`), "FAILED")
	c.attemptsAre(failed, "RETRY", "FAILED")
	c.hasOnce(failed.Error, "原因 2")
}

// sendsEachLineOnceOverALossyWire logs enough for three calls, and just too little for a slow machine to drop any.
func (c *clientSite) sendsEachLineOnceOverALossyWire() {
	c.wire.lossy.Store(true)
	defer c.wire.lossy.Store(false)
	id := c.begin("floods", "client.flood", "{}")
	c.attemptsAre(c.node.ends(id, "SUCCESS"), "SUCCESS")
	count := 0
	for cursor, more := "", true; more; more = cursor != "" {
		var page struct {
			Items []seen
			Next  string `json:"next_cursor"`
		}
		c.must(json.Unmarshal([]byte(c.node.api("GET", "/executions/"+id+"/logs?limit=500&cursor="+cursor, "")), &page))
		for _, line := range page.Items {
			if count++; line.Text != fmt.Sprint(count, " ", strings.Repeat("行", 200)) {
				c.Fatalf("line %d is %.80s", count, line.Text)
			}
		}
		cursor = page.Next
	}
	if count != 1500 || c.wire.withLines.Load() < 2 {
		c.Errorf("%d lines came in %d heartbeats", count, c.wire.withLines.Load())
	}
}

func (c *clientSite) stopsAtACancel() {
	id := c.waits("cancelled")
	c.node.api("POST", "/executions/"+id+"/cancel", "{}")
	c.node.ends(id, "CANCELLED")
	c.hears(c.worker, "stopped "+id+" 1")
}

// awaitsWorkThatEndsLater is for a coroutine in Python, and a Future in Java.
func (c *clientSite) awaitsWorkThatEndsLater() {
	result := c.node.ends(c.begin("succeeds later", "client.later", `{"seconds": 0, "fail": false}`), "SUCCESS").Result
	if strings.ReplaceAll(result, " ", "") != "[1,2]" {
		c.Errorf("the result is %s", result)
	}
	c.attemptsAre(c.node.ends(c.begin("fails later", "client.later", `{"seconds": 0, "fail": true}`), "FAILED"), "FAILED")
	id := c.begin("is cancelled first", "client.later", `{"seconds": 3600, "fail": false}`)
	c.node.logs(id, "awaiting")
	c.node.api("POST", "/executions/"+id+"/cancel", "{}")
	c.node.ends(id, "CANCELLED")
}

func (c *clientSite) stopsOnceItsPermissionIsGone() {
	c.worker.End(os.Kill)
	through := newWire(c.shell, c.node.url)
	worker := c.with("BELFRY_SERVER="+through.url, "BELFRY_TOKEN="+c.workerToken).startProgram(c.command[0], c.command[1:]...)
	id := c.waits("shut out")
	through.forbidden.Store(true)
	c.hears(worker, "stopped "+id+" 1")
	if worker.Wait() == nil {
		c.Error("a worker that is shut out must fail")
	}
}

func (c *clientSite) stopsAHandlerWhoseLeaseIsLost() {
	id := c.waits("cut off")
	c.wire.cut.Store(true)
	testserver.Eventually(c, "the attempt is lost", func() bool { return c.node.see("GET", "/executions/"+id, "").Attempts[0].Status == "LOST" })
	c.wire.cut.Store(false)
	c.hears(c.worker, "stopped "+id+" 1")
	c.hears(c.worker, "started "+id)
	c.write(id, "")
	c.node.ends(id, "SUCCESS")
}

func (c *clientSite) registersAgainOnceForgotten() {
	forgotten := c.wire.workerID.Load().(string)
	asWorker := *c.node
	asWorker.token = c.workerToken
	asWorker.api("DELETE", "/workers/"+forgotten, "")
	testserver.Eventually(c, "the worker polls under a new id", func() bool { return c.wire.workerID.Load() != forgotten })
	c.node.ends(c.node.runNamed("echo"), "SUCCESS")
}

// handsOverAtSIGTERM goes on with a worker that stops by itself when it is cut off.
func (c *clientSite) handsOverAtSIGTERM() {
	id := c.waits("handed over")
	c.must(c.worker.Signal(syscall.SIGTERM))
	c.hears(c.worker, "stopped "+id+" 1")
	testserver.Eventually(c, "the worker exits", c.worker.hasExited)
	c.hasOnce(c.node.see("GET", "/executions/"+id, "").Attempts[0].Error, "handed over")

	c.startWorker("STOP_WHEN_CUT_OFF=1")
	c.hears(c.worker, "started "+id+" 2")
	c.wire.cut.Store(true)
	c.hears(c.worker, "stopped "+id+" 2")
}
