//go:build integration

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// endsWith wants a command to exit with a status, and to have printed some things on either stream.
func (s *shell) endsWith(status int, command string, says ...string) {
	s.Helper()
	p := s.start("", strings.Fields(command)...)
	got := 0
	if failure, failed := errors.AsType[*exec.ExitError](p.Wait()); failed {
		got = failure.ExitCode()
	}
	printed := p.stdout.String() + p.stderr.String()
	for _, piece := range append(says, "") {
		if got != status || !strings.Contains(printed, piece) {
			s.Fatalf("belfry %s: want status %d and %q, got %d:\n%s", command, status, piece, got, printed)
		}
	}
}

func billingFile(name, more string) string {
	return "version: 2\njobs:\n- {name: " + name + ", group: billing, handler: demo.noop, schedule: {kind: manual}" + more + "}\n"
}

func TestApplyOnTheStoresReadsFoldersAndSaysHowItWentByItsStatus(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for _, folder := range []string{"jobs/more", "jobs/.github", "empty"} {
		sh.must(os.MkdirAll(filepath.Join(sh.dir, folder), 0o700))
	}
	sh.write("jobs/a.yaml", billingFile("a", ", enabled: true"))
	sh.write("jobs/more/b.yml", billingFile("b", ""))
	sh.write("jobs/README.md", "These are no jobs.")
	sh.write("jobs/.github/ci.yml", "on: push")
	sh.endsWith(1, "apply jobs --group billing --demo", "belfry-data")

	const apply = "apply --group billing --demo --data-dir data "
	sh.endsWith(2, apply+"jobs ./jobs/a.yaml --check", "2 to create.", "(jobs/more/b.yml:3)")
	sh.endsWith(1, apply+"jobs --fingerprint stale", "not the plan")
	sh.endsWith(1, apply+"jobs --fingerprint=", "not the plan")
	sh.write("prunes.yml", "prune: true")
	sh.endsWith(1, apply+"jobs --config prunes.yml", "prune: can be given only on the command line")
	sh.endsWith(0, apply+"jobs", "Applied: 2 created")
	sh.endsWith(0, apply+"jobs --check --prune --json", `"differs":false`)
	sh.endsWith(1, apply+"empty --prune", "no .yaml or .yml file in empty")
	sh.endsWith(1, apply+"jobs missing.yaml --prune", "missing.yaml")
	sh.endsWith(1, apply+"jobs --check --prun", "unknown flag")
	sh.endsWith(1, "apply jobs --check", "--group")
	sh.endsWith(1, "apply jobs --group ops --demo --data-dir data --check", "2 entries are blocked")
	sh.must(os.Symlink("../not-checked-out", filepath.Join(sh.dir, "jobs/shared")))
	sh.endsWith(1, apply+"jobs --prune", "jobs/shared")
}

func TestApplyImportAndExportWorkThroughAServer(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.adminToken()
	token := strings.TrimSpace(sh.run("", "token", "create", "root", "--group", "billing"))
	sh.write("a.yaml", billingFile("a", ", enabled: true"))
	sh.write("b.yaml", billingFile("b", "")+"- {name: c, group: billing, handler: gone, schedule: {kind: manual}}\n")
	sh.write("crontab", "5 4 * * * /bin/backup\n6 4 * * * /bin/backup\n7 4 * * * /bin/sweep\n")
	const crontab = "import crontab --format crontab --zone Europe/Paris --dry-run"
	withoutTimes := func(plan string) string { return nextTimes.ReplaceAllString(plan, "") }
	onTheStores := withoutTimes(sh.run("", strings.Fields(crontab)...))
	node := sh.serve("--demo")
	team := sh.with("BELFRY_TOKEN="+token, "BELFRY_SERVER="+node.url)
	if got := withoutTimes(team.run("", strings.Fields(crontab)...)); got != strings.ReplaceAll(onTheStores, "crontab/", "billing/") {
		t.Errorf("through a server the plan is:\n%s\nand on the stores:\n%s", got, onTheStores)
	}

	team.endsWith(0, crontab+" --group elsewhere", "blocked elsewhere/backup")
	sh.endsWith(0, crontab+" --group elsewhere", "blocked elsewhere/backup")

	team.endsWith(2, "apply a.yaml --group billing --check", "1 to create")
	team.endsWith(0, "apply a.yaml --group billing", "Applied: 1 created")
	team.endsWith(1, "apply a.yaml --group demo --prune", "your role allows this: billing")
	team.endsWith(1, "import b.yaml", "line 4: blocked", "billing/a (enabled)", "nothing was imported")
	team.endsWith(0, "import b.yaml --skip-blocked", "Imported: 1 created, 0 updated, 0 unchanged, 1 left out.")
	team.endsWith(0, "import b.yaml --map gone=demo.noop --json", `"applied":true`)
	team.endsWith(1, "import --format ruoyi --source db", "--source needs the store flags")
	team.endsWith(1, "export --server "+node.url+" --data-dir data", "not both")
	exported := team.with("BELFRY_DATA_DIR=unused").run("", "export", "--server", node.url)
	if plan := team.run(exported, "apply", "-", "--group", "billing", "--prune", "--check"); plan != "Plan for billing: no changes, 3 unchanged.\n" {
		t.Errorf("an export differs from its own jobs:\n%s", plan)
	}
}

var nextTimes = regexp.MustCompile(`; next [-\d:, ]+`)
