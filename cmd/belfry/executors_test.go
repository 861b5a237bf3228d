//go:build integration

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/internal/harness/tracetest"
)

// startProgram runs something other than belfry in the shell's folder.
func (s *shell) startProgram(name string, args ...string) *process {
	s.Helper()
	p := &process{}
	cmd := exec.CommandContext(s.Context(), name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &p.stdout, &p.stderr
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, s.env...)
	var err error
	p.Process, err = testserver.Spawn(cmd)
	s.must(err)
	s.Cleanup(func() {
		p.End(os.Kill)
		if s.Failed() {
			s.Logf("%s said:\n%s%s", name, &p.stdout, &p.stderr)
		}
	})
	return p
}

// inProject gives the full path of a file that must be there.
func (s *shell) inProject(name string) string {
	s.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", name))
	s.must(err)
	if _, err := os.Stat(path); err != nil {
		s.Fatalf("%v: make test installs what is missing", err)
	}
	return path
}

func (s *shell) hears(p *process, text string) {
	s.Helper()
	testserver.Eventually(s, "the program prints "+text, func() bool {
		said := strings.Contains(p.stdout.String()+p.stderr.String(), text)
		if !said && p.hasExited() {
			s.Fatalf("it exited without printing %q", text)
		}
		return said
	})
}

// seen is as much of any answer of the API as these tests read.
type seen struct {
	ID, Name, Status, Result, Error, Text, Owner, Level, Reason string
	Items, Attempts, Parts                                      []seen
}

func (s *server) see(method, path, body string) (answer seen) {
	s.shell.Helper()
	s.shell.must(json.Unmarshal([]byte(s.api(method, path, body)), &answer))
	return answer
}

func (s *server) jobNamed(name string) seen {
	s.shell.Helper()
	jobs := s.see("GET", "/jobs", "").Items
	at := slices.IndexFunc(jobs, func(j seen) bool { return j.Name == name })
	if at < 0 {
		s.shell.Fatalf("there is no job %q among %+v", name, jobs)
	}
	return jobs[at]
}

func (s *server) runNamed(name string) string {
	s.shell.Helper()
	return s.see("POST", "/jobs/"+s.jobNamed(name).ID+"/run", "{}").ID
}

// ends waits for an execution's outcome, and checks it.
func (s *server) ends(id, status string) (execution seen) {
	s.shell.Helper()
	testserver.Eventually(s.shell, "the execution ends", func() bool {
		execution = s.see("GET", "/executions/"+id, "")
		return !slices.Contains([]string{"QUEUED", "RUNNING", "RETRYING"}, execution.Status)
	})
	if execution.Status != status {
		s.shell.Fatalf("got %+v, want %s. Its log:\n%s", execution, status, s.logOf(id))
	}
	return execution
}

func (s *server) logOf(id string) string {
	s.shell.Helper()
	var text strings.Builder
	for _, line := range s.see("GET", "/executions/"+id+"/logs?limit=500", "").Items {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

func (s *server) logs(id, text string) {
	s.shell.Helper()
	testserver.Eventually(s.shell, "the log has "+text, func() bool { return strings.Contains(s.logOf(id), text) })
}

func (s *shell) hasOnce(text string, pieces ...string) {
	s.Helper()
	for _, piece := range pieces {
		if count := strings.Count(text, piece); count != 1 {
			s.Errorf("%q is there %d times in:\n%s", piece, count, text)
		}
	}
}

// oldInstallation gives the DSN of a database such as xxl-job keeps.
func oldInstallation(s *shell) string {
	server := testserver.StartMySQL(s)
	s.must(server.Exec(
		`CREATE DATABASE xxl_job CHARACTER SET utf8mb4`,
		`CREATE TABLE xxl_job.xxl_job_group (id INT, app_name TEXT, title TEXT)`,
		`INSERT INTO xxl_job.xxl_job_group VALUES (1, 'billing', '账单')`,
		`CREATE TABLE xxl_job.xxl_job_info (id INT, job_group INT, job_desc TEXT, author TEXT, schedule_type TEXT, schedule_conf TEXT,
			executor_route_strategy TEXT, executor_handler TEXT, executor_param TEXT, executor_block_strategy TEXT, glue_type TEXT,
			child_jobid TEXT, trigger_status INT)`,
		`INSERT INTO xxl_job.xxl_job_info VALUES
			(1, 1, '问候', '李雷', 'CRON', '0 0 0 1 1 ? 2099', 'FIRST', 'greet', ' 世界\r\n${due} ', 'SERIAL_EXECUTION', 'BEAN', '2', 1),
			(2, 1, 'child', 'ops', 'NONE', '', 'SHARDING_BROADCAST', 'greet', 'NULL', 'SERIAL_EXECUTION', 'BEAN', '', 0),
			(3, 1, 'fails', 'ops', 'NONE', '', 'ROUND', 'fail', NULL, 'DISCARD_LATER', 'BEAN', NULL, 0),
			(4, 1, 'waits', 'ops', 'NONE', '', 'FIRST', 'wait', 'here', 'DISCARD_LATER', 'BEAN', NULL, 0)`,
	))
	return server.DSN("xxl_job")
}

func TestAnInstallationOfXXLJobMovesWithItsRealExecutor(t *testing.T) {
	const token = "hunter2-of-the-executors"
	address, err := testserver.FreeAddress()
	s := newShell(t, "BELFRY_XXL_JOB_TOKEN="+token, "XXL_JOB_TOKEN="+token)
	s.must(err)
	s.hasOnce(s.run("", "import", "--format", "xxl-job", "--zone", "Asia/Shanghai", "--enable", "--source", oldInstallation(s)), "Imported: 4 created")
	adminToken := s.adminToken()
	collector := tracetest.StartCollector(t)
	serve := func() *server {
		srv := s.with(collector.Environment()...).serve("--listen", address, "--xxl-job-network", "127.0.0.1/32", "--lease", "3s", "--log-level", "debug")
		srv.token = adminToken
		return srv
	}
	srv := serve()
	s.inProject("internal/harness/npmexecutor/node_modules/xxl-job")
	executor := s.startProgram("node", s.inProject("internal/harness/npmexecutor/executor.js"), srv.url+"/xxl-job-admin/", "billing")
	s.hears(executor, `Registry info: {"code":200}`)

	id := srv.runNamed("问候")
	if greeted := srv.ends(id, "SUCCESS"); greeted.Result != `{"greeted":true}` || srv.jobNamed("问候").Owner != "李雷" {
		t.Errorf("got %+v of %+v", greeted, srv.jobNamed("问候"))
	}
	s.hasOnce(srv.logOf(id), "is running", `hello " 世界\r\n${due} "`, "shard 0 of 1", "is finished")
	collector.Expect(1, "belfry.execution.id", id, "belfry.handler", "xxl.executor", "belfry.outcome", "SUCCESS")
	var children []seen
	testserver.Eventually(t, "the child job starts", func() bool {
		children = srv.see("GET", "/executions?job_id="+srv.jobNamed("child").ID, "").Items
		return len(children) > 0
	})
	s.hasOnce(srv.logOf(srv.ends(children[0].ID, "SUCCESS").Parts[0].ID), `hello "NULL"`)

	if failed := srv.ends(srv.runNamed("fails"), "FAILED"); failed.Attempts[0].Error != "磁盘已满" {
		t.Errorf("got %+v", failed)
	}

	// This executor reports a run that it has killed as a success.
	id = srv.runNamed("waits")
	srv.logs(id, "waiting")
	srv.api("POST", "/executions/"+id+"/cancel", "{}")
	srv.ends(id, "CANCELLED")
	s.hears(executor, "killed here")

	id = srv.runNamed("waits")
	srv.logs(id, "waiting")
	first := srv
	srv.End(os.Kill)
	srv = serve()
	srv.logs(id, "It is not started again")
	s.must(executor.Signal(syscall.SIGUSR2))
	if attempts := srv.ends(id, "SUCCESS").Attempts; len(attempts) != 2 || attempts[0].Status != "LOST" {
		t.Errorf("after its node died, the attempts are %+v", attempts)
	}
	if starts := strings.Count(executor.stdout.String(), "started here"); starts != 2 {
		t.Errorf("two executions started the handler %d times", starts)
	}

	listed := srv.api("GET", "/executors", "")
	s.hasOnce(listed, `"app":"billing"`, `"handlers":["fail","greet","wait"]`, `"state":"up"`)
	if said := fmt.Sprint(listed, &first.stderr, &srv.stderr, srv.logOf(id)); strings.Contains(said, token) {
		t.Errorf("the token shows in:\n%s", said)
	}
}

func TestExecutorsNeedATokenOfTheOperatorsOwnAndANetwork(t *testing.T) {
	s := newShell(t)
	s.refuses("stock token", "serve", "--listen", "127.0.0.1:0", "--xxl-job-token", "default_token", "--xxl-job-network", "127.0.0.1")
	s.refuses("--xxl-job-network: say where", "serve", "--listen", "127.0.0.1:0", "--xxl-job-token", "hunter2")
	s.refuses("is not an address or a CIDR range", "serve", "--listen", "127.0.0.1:0", "--xxl-job-token", "hunter2", "--xxl-job-network", "office")
	s.refuses("must look like APP=TOKEN", "serve", "--listen", "127.0.0.1:0", "--xxl-job-app-token", "hunter2==")
}
