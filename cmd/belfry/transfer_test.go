//go:build integration

package main

import (
	"strings"
	"testing"
)

func TestACrontabIsImportedOnceItsCommandIsDeclared(t *testing.T) {
	sh := newShell(t)
	sh.write("crontab", "0 3 * * * /usr/bin/tidy --all\n")
	args := []string{"import", "crontab", "--format", "crontab", "--zone", "Europe/Oslo"}
	expect := func(got, piece string) {
		t.Helper()
		if !strings.Contains(got, piece) {
			t.Fatalf("%q is not in:\n%s", piece, got)
		}
	}
	expect(sh.run("", append(args, "--dry-run", "--json")...), `{"line":1,"action":"blocked"`)
	sh.refuses("--zone: ", "import", "crontab", "--zone", "Mars/Olympus")
	sh.refuses("either a file", "import")
	sh.refuses("either a file", "import", "crontab", "--source", "a:b@/c")
	sh.refuses("--source: must look like", "import", "--format", "ruoyi", "--source", "jdbc:mysql://127.0.0.1/ry")

	sh.write("belfry.yaml", "commands:\n  clean:\n    argv: [/usr/bin/tidy, --all]\n")
	expect(sh.run("", append(args, "--config", "belfry.yaml", "--enable")...), "Imported: 1 created")
	exported := sh.run("", "export")
	expect(exported, "handler: command.clean\n")
	expect(exported, "enabled: true\n")
	expect(sh.run(exported, "import", "-"), "0 created, 0 updated, 1 unchanged")
}
