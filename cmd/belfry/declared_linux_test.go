//go:build integration

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestADeclaredCommandTakesParamsAndRecordsItsExitCode(t *testing.T) {
	s := newShell(t)
	s.write("belfry.yaml", `
commands:
  leave:
    argv: [sh, -c, 'echo "key $KEY"; exit "$1"']
    params:
      - {name: code, type: integer, default: 0, max: 255, positional: true}
      - {name: key, type: secret, env: KEY}
`)
	token := s.adminToken()
	srv := s.serve("--config", "belfry.yaml")
	srv.token = token
	srv.create("/secrets", `{"name": "key", "value": "open sesame", "handlers": ["command.leave"]}`)
	s.wants(srv.finished("good", "command.leave", `{}`), `"status":"SUCCESS"`, `"exit_code":0`)
	s.wants(srv.finished("bad", "command.leave", `{"code": 3, "key": "${secret:key}"}`), `"error":"exit status 3: key ********"`, `"exit_code":3`)
	_, refusal := srv.call("POST", "/api/v1/jobs", `{"name": "n", "handler": "command.leave", "params": {"code": "1; id"}, "schedule": {"kind": "manual"}}`)
	s.wants(refusal, "params.code", "must be a whole number")
	srv.stop()
}

func TestAStoppingNodeWaitsForACommandsKillGrace(t *testing.T) {
	s := newShell(t)
	s.write("belfry.yaml", `
commands:
  long:
    argv: [sh, -c, 'trap "sleep 4; : >checkpoint; exit 1" TERM; echo ready; while :; do sleep 0.05; done']
    kill_grace: 5m
`)
	token := s.adminToken()
	srv := s.serve("--config", "belfry.yaml", "--grace", "1ms")
	srv.token = token
	job := srv.create("/jobs", `{"name": "long", "handler": "command.long", "schedule": {"kind": "manual"}}`)
	logs := "/executions/" + srv.create("/jobs/"+job+"/run", "") + "/logs"
	testserver.Eventually(t, "the command is ready", func() bool { return strings.Contains(srv.api("GET", logs, ""), "ready") })
	srv.stop()
	_, err := os.Stat(filepath.Join(s.dir, "checkpoint"))
	s.must(err)
}
