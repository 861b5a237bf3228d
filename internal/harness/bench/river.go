package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// compareWithRiver takes River's best, in an order, both tuned and as it comes, and reports each by describe.
func (b *bench) compareWithRiver(order func(a, b taskOutcome) int, describe func(peer taskOutcome) string, args ...string) {
	if *riverModule == "" {
		return
	}
	program := filepath.Join(b.dir, "river")
	b.mustRun(exec.CommandContext(b.ctx, "go", "build", "-C", *riverModule, "-o", program, "."))
	url, stop := b.startPostgres()
	defer stop()
	for _, profile := range []string{"tuned", "default"} {
		var peer taskOutcome
		during("running "+profile+" River", func() {
			common := []string{"-url", url, "-tuned=" + strconv.FormatBool(profile == "tuned")}
			peer = bestOf(func() (try taskOutcome) {
				check(json.Unmarshal(b.mustRun(exec.CommandContext(b.ctx, program, append(common, args...)...)), &try))
				return try
			}, order)
		})
		b.result("  %s River: %s", profile, describe(peer))
	}
}

func (*bench) mustRun(cmd *exec.Cmd) []byte {
	cmd.Stderr = os.Stderr
	return must(cmd.Output())
}

// startPostgres runs an empty PostgreSQL with the memory and the durability that MariaDB has. It
// lasts for one measure, so that its vacuum does not fall into one of Belfry's.
func (b *bench) startPostgres() (url string, stop func()) {
	dir := must(os.MkdirTemp("", "belfry-postgres-"))
	if os.Geteuid() == 0 {
		b.mustRun(exec.CommandContext(b.ctx, "chown", "postgres", dir))
	}
	b.mustRun(b.postgres("initdb", "-D", dir, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"))
	address := must(testserver.FreeAddress())
	host, port, err := net.SplitHostPort(address)
	check(err)
	server := must(testserver.Spawn(b.postgres("postgres", "-D", dir, "-h", host, "-p", port, "-k", "",
		"-c", "shared_buffers=1GB", "-c", "fsync=on", "-c", "synchronous_commit=on")))
	for b.postgres("pg_isready", "-h", host, "-p", port).Run() != nil {
		select {
		case <-server.Exited():
			panic(fmt.Sprint("PostgreSQL exited: ", server.Wait()))
		case <-time.After(100 * time.Millisecond):
		}
	}
	return "postgres://postgres@" + address + "/postgres?sslmode=disable", func() {
		server.End(os.Interrupt)
		check(os.RemoveAll(dir))
	}
}

// postgres is a command for one of its programs, which Debian keeps off the PATH, and which refuse to run as root.
func (b *bench) postgres(program string, args ...string) *exec.Cmd {
	if found := must(filepath.Glob("/usr/lib/postgresql/*/bin/" + program)); len(found) > 0 {
		program = slices.Max(found)
	}
	argv := append([]string{program}, args...)
	if os.Geteuid() == 0 {
		argv = append([]string{"setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups", "--pdeathsig=KILL"}, argv...)
	}
	cmd := exec.CommandContext(b.ctx, argv[0], argv[1:]...)
	cmd.Dir = "/"
	return cmd
}
