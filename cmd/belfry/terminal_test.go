//go:build integration

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestTheTerminalClient(t *testing.T) {
	s := newTerminalSite(newShell(t))
	s.namesEachMistakeInALine()
	s.listsAndSwitchesJobs()
	s.followsRetriesAndParts()
	s.followsAWorkflowToItsEnd()
	s.tellsSkipsCancelsAndInterruptsApart()
	s.backfillsAndSaysWhy()
	s.completesNames()
	s.ridesOutLostAnswersAndARestart()
}

func (s *terminalSite) namesEachMistakeInALine() {
	job := s.add("a", "b/twin", "demo.noop", "")
	s.add("a/b", "twin", "demo.noop", "")
	s.add("c", "twin", "demo.noop", "")
	s.refusesInALine("fits 2 jobs", "run", "a/b/twin")
	s.refusesInALine("c/twin (id ", "run", "twin")
	s.refusesInALine("no such job", "run", "c/")
	s.refusesInALine("no such execution or job", "logs", "12345")

	var tokensSent, redirected atomic.Int64
	stranger := s.listen(func(w http.ResponseWriter, r *http.Request) {
		tokensSent.Add(int64(len(r.Header.Values("Authorization"))))
		_, _ = io.WriteString(w, `{"items": []}`)
	})
	elsewhere := s.listen(func(http.ResponseWriter, *http.Request) { redirected.Add(1) })
	mover := s.listen(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere+r.URL.Path, http.StatusTemporaryRedirect)
	})
	closed := httptest.NewServer(nil)
	closed.Close()
	for server, wording := range map[string]string{
		closed.URL: "refused", stranger: "is not Belfry's address", mover: "redirects to " + elsewhere + ",",
		strings.TrimSuffix(s.node.url, "/jobs"): "base path", "belfry": "must be the portal's address",
	} {
		s.refusesInALine(wording, "run", job, "--server", server)
	}
	if tokensSent.Load() > 0 || redirected.Load() > 0 {
		s.Errorf("a stranger got %d tokens, and %d redirects were followed", tokensSent.Load(), redirected.Load())
	}
	s.wants(s.run("", "jobs", "twin", "--server", closed.URL, "--server", s.node.url), "c/twin")

	withToken := func(limits ...string) *shell {
		return s.over("BELFRY_TOKEN=" + s.host.run("", append([]string{"token", "create", "root"}, limits...)...))
	}
	expired := withToken("--expires-in", "1s")
	withToken("--permission", "monitor:job:list").refusesInALine("monitor:job:run", "run", job)
	withToken("--permission", "monitor:job:list", "--permission", "monitor:job:run").refusesInALine("monitor:job:log:list", "run", job, "--follow")
	s.over("BELFRY_TOKEN=").refusesInALine("set BELFRY_TOKEN", "run", job)
	testserver.Eventually(s, "the token expires", func() bool { return expired.start("", "jobs").Wait() != nil })
	expired.refusesInALine("has expired", "run", job)
	if executions := s.executionsOf(job); len(executions) > 0 {
		s.Errorf("a refused command started %+v", executions)
	}
}

func (s *terminalSite) listsAndSwitchesJobs() {
	s.add("账单", "对账", "demo.noop", "")
	s.add("账单", "x", "demo.noop", "")
	s.wants(s.run("", "enable", "账单/X"), "账单/x is enabled")
	s.wants(s.run("", "jobs", "--group", "账单"), "JOB        STATE ", "\n账单/x     enabled ", "\n账单/对账  disabled ")
	s.wants(s.run("", "disable", "账单/x", "--reason", "audit", "--until", "2h"), "disabled by root until ", ": audit")
	var jobs []struct {
		Reason string `json:"disabled_reason"`
	}
	if s.must(json.Unmarshal([]byte(s.run("", "jobs", "账单", "x", "--json")), &jobs)); len(jobs) != 1 || jobs[0].Reason != "audit" {
		s.Errorf("got %+v", jobs)
	}
}

const retriedOnce = `,"max_retries":1,"retry_interval":"10ms"`

func (s *terminalSite) followsRetriesAndParts() {
	s.add("ops", "parts", "command.second-try", retriedOnce+`,"fan_out":{"items":["acme","globex"]}`)
	log, notes := s.ends(0, "run", "ops/parts", "--follow")
	s.hasOnce(log, "[acme] <acme try 1>", "[acme] <acme try 2>", "[globex] <globex try 1>", "[globex] <globex try 2>")
	s.hasOnce(notes, "[acme] attempt 1 failed", "ops/parts succeeded")

	s.add("ops", "long", "demo.log", `,"params":{"per_second":0}`)
	log, _ = s.ends(0, "run", "ops/long", "-f", "--param", "lines=2500", "--param", "text=a;b\x1b[2J")
	if lines := strings.Count(log, " a;b line="); lines != 2500 || strings.Contains(log, "\x1b") {
		s.Errorf("there are %d lines, which begin %.200q", lines, log)
	}
	s.hasOnce(s.run("", "logs", "ops/long", "--json"), `"number":2500,`, `{"type":"outcome","status":"SUCCESS"`)
}

func (s *terminalSite) followsAWorkflowToItsEnd() {
	s.add("flow", "first", "command.second-try", retriedOnce)
	s.add("flow", "second", "demo.fail", `,"params":{"message":"no disk"},"schedule":{"kind":"after","jobs":["first"]}`)
	s.add("flow", "third", "demo.noop", `,"schedule":{"kind":"after","jobs":["second"]}`)
	s.run("", "enable", "flow/second")
	log, notes := s.ends(3, "run", "flow/first", "--follow")
	s.hasOnce(log, "[flow/first] < try 2>", "[flow/second] no disk")
	s.hasOnce(notes, "[flow/second] failed: no disk", "[flow/third] was skipped", "the workflow of flow/first failed")
	s.ends(0, "run", "flow/first", "--follow", "--alone")
}

func (s *terminalSite) tellsSkipsCancelsAndInterruptsApart() {
	job := s.add("ops", "slow", "command.gated", "")
	follower := s.start("", "run", "ops/slow", "--follow")
	s.hears(follower, "<before 1>")
	id := s.executionsOf(job)[0].ID
	follower.End(os.Interrupt)
	_, notes := s.exits(follower, 130)
	s.wants(notes, "belfry cancel "+id)

	_, notes = s.ends(4, "run", "ops/slow", "--follow")
	s.wants(notes, "was skipped: overlap, because of execution "+id)
	s.ends(4, "run", "ops/slow")

	follower = s.start("", "logs", "ops/slow", "--follow")
	s.hears(follower, "<before 1>")
	s.wants(s.run("", "cancel", "ops/slow"), id)
	s.exits(follower, 5)
	s.refusesInALine("no unfinished execution", "cancel", "ops/slow")
	s.refusesInALine("already finished", "cancel", id)

	s.node.api("POST", "/freezes", fmt.Sprintf(`{"groups":["c"],"until":%q,"reason":"release"}`, time.Now().Add(time.Hour).Format(time.RFC3339)))
	s.refusesInALine("add --ignore-freeze", "run", "c/twin")
	s.ends(0, "run", "c/twin", "--ignore-freeze")
}

func (s *terminalSite) backfillsAndSaysWhy() {
	const daily = `,"schedule":{"kind":"cron","cron":"0 9 * * *","zone":"Asia/Shanghai"}`
	job := s.add("ops", "daily", "demo.noop", daily)
	s.wants(s.run("", "why", "ops/daily", "--at", "2020-03-02 09:00"), "2020-03-02T09:00:00+08:00", "did not exist")
	period := []string{"backfill", "--from", "2020-03-01", "--to", "2020-03-02"}
	if got := s.run("", append(period, "ops/daily", "--dry-run")...); got != "2020-03-01T09:00:00+08:00\n2020-03-02T09:00:00+08:00\n" {
		s.Errorf("the dry run printed %q", got)
	}
	s.over("BELFRY_SERVER="+s.lossyProxy(new(atomic.Int64))).ends(0, append(period, "ops/daily", "--follow", "--which", "all")...)
	if executions := s.executionsOf(job); len(executions) != 2 {
		s.Errorf("the backfill ran %+v", executions)
	}
	s.wants(s.run("", "why", "ops/daily", "--at", "2020-03-02 09:00"), "root has since run it", "succeeded")

	s.add("ops", "endless", "command.gated", daily)
	id := strings.TrimSpace(s.run("", append(period, "ops/endless")...))
	s.wants(s.run("", "cancel", id), "backfill "+id)
}

func (s *terminalSite) completesNames() {
	s.add("sales", "month end $(date)", "demo.noop", "")
	self, err := os.Executable()
	s.must(err)
	script := s.run("", "completion", "bash")
	function := regexp.MustCompile(`-F (\S+)`).FindStringSubmatch(script)[1]
	for line, want := range map[string]string{
		"belfry bac": "backfill", "belfry run --fol": "--follow", "belfry backfill x --which un": "unsuccessful", "belfry run x sal": "",
		"belfry run --server " + s.node.url + ` -f sales/month\ e`: `sales/month\ end\ \$\(date\)`,
	} {
		bash := s.with(beBelfry+"=1").over("BELFRY_SERVER=").startProgram("bash", "-c",
			script+`COMP_LINE=$1 COMP_POINT=${#1}; `+function+` "$0"; printf %s "${COMPREPLY[@]}"`, self, line)
		if got, _ := s.exits(bash, 0); got != want {
			s.Errorf("%s: completed to %q, want %q", line, got, want)
		}
	}
}

func (s *terminalSite) ridesOutLostAnswersAndARestart() {
	job := s.add("ops", "through", "command.gated", "")
	var unreached atomic.Int64
	throughProxy := s.start("", "run", "ops/through", "--follow", "--server", s.lossyProxy(&unreached))
	s.hears(throughProxy, "<before 1>")
	direct, impatient := s.start("", "logs", "ops/through", "--follow"), s.start("", "logs", "ops/through", "--follow", "--patience", "0s")
	s.hears(direct, "<before 1>")
	s.hears(impatient, "<before 1>")

	s.node.stop()
	_, notes := s.exits(impatient, 1)
	s.wants(notes, "is not known")
	testserver.Eventually(s, "the proxy finds no node", func() bool { return unreached.Load() > 0 })
	s.host.write("go", "")
	token := s.node.token
	s.node = s.host.serve("--config", "belfry.yml", "--listen", filepath.Base(filepath.Dir(s.node.url)))
	s.node.token = token

	for _, follower := range []*process{throughProxy, direct} {
		log, _ := s.exits(follower, 0)
		s.hasOnce(log, "<before 1>", "<before 2>", "<after 2>")
	}
	if executions := s.executionsOf(job); len(executions) != 1 {
		s.Errorf("one command started %+v", executions)
	}
}

func TestTheManualNamesEveryFlagOfTheClient(t *testing.T) {
	s := newShell(t)
	manual, err := os.ReadFile("../../docs/terminal.md")
	s.must(err)
	for _, command := range []string{"jobs", "run", "logs", "cancel", "enable", "disable", "backfill", "why"} {
		for _, flag := range regexp.MustCompile(`--[a-z][a-z-]+[a-z]`).FindAllString(s.run("", command, "--help"), -1) {
			if !strings.Contains(string(manual), flag) && flag != "--help" && !strings.HasPrefix(flag, "--log-") {
				t.Errorf("docs/terminal.md lacks %s of %s", flag, command)
			}
		}
	}
}
