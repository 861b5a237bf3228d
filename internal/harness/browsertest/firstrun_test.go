//go:build integration

package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// serve runs `belfry serve --demo` in a folder, and gives what it prints that matches the pattern.
func serve(t *testing.T, dir, listen, pattern string) (*testserver.Process, string) {
	t.Helper()
	output, err := os.CreateTemp(dir, "output")
	must(t, err)
	defer output.Close()
	command := exec.CommandContext(t.Context(), filepath.Join(dir, "belfry"), "serve", "--demo", "--listen", listen, "--grace", "1s")
	command.Dir, command.Env, command.Stdout, command.Stderr = dir, []string{"HOME=" + dir}, output, output
	process, err := testserver.Spawn(command)
	must(t, err)
	t.Cleanup(func() { process.End(os.Kill) })
	var found string
	testserver.Eventually(t, "belfry prints "+pattern, func() bool {
		printed, err := os.ReadFile(output.Name())
		must(t, err)
		found = regexp.MustCompile(pattern).FindString(string(printed))
		return found != ""
	})
	return process, found
}

func TestFromTheSetUpLinkToALiveLogAndThroughARestart(t *testing.T) {
	dir := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "../../../cmd/belfry").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	process, link := serve(t, dir, "127.0.0.1:0", `http://\S+/setup\?token=\w+\s`)
	base, token, _ := strings.Cut(strings.TrimSpace(link), "/setup")

	b := newTab(t, base)
	b.open("/setup" + token)
	b.audit("setup")
	b.fill("Password", "a password of my own")
	b.fill("Password again", "a password of my own")
	b.click("Create the admin")
	b.see("Belfry is set up")

	b.click("New job")
	b.fill("Name", "My first job")
	b.choose("Handler", "demo.log")
	b.fill("Lines", "100000")
	b.click("Fixed rate")
	b.fill("Interval", "1h")
	b.fill("Initial delay", "1s")
	b.click("Create job")
	b.see("Disabled: it does not run")
	b.click("Enable")
	b.click("Watch it run")
	b.see("Scheduled")
	b.see("Live")
	b.seeMoreLines(3)
	b.audit("execution-live")
	b.click("Cancel the run")
	b.see("Are you sure?")
	b.audit("confirm")
	b.click("Cancel the run")
	b.see("Cancelled before it could finish")
	b.seeNo("Live")

	b.expectErrors("status of 403")
	b.open("/setup" + token)
	b.see("already set up")

	b.expectErrors("ERR_CONNECTION", "ERR_EMPTY_RESPONSE", "Failed to fetch")
	b.open("/jobs?q=first")
	process.End(syscall.SIGTERM)
	b.see("Belfry is not answering")
	b.see("seconds ago")
	b.audit("away")
	serve(t, dir, strings.TrimPrefix(base, "http://"), regexp.QuoteMeta(base))
	b.seeNo("Belfry is not answering")
	b.click("My first job")
	b.see("Enabled, and nothing has gone wrong")
	b.see("Cancelled")
}
