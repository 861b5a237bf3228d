package testserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// ServerVariable names the program that MySQL servers run: mariadbd unless it is set.
const ServerVariable = "BELFRY_TEST_MYSQLD"

// MySQL is a throwaway MariaDB or MySQL, whose root has no password.
type MySQL struct{ *Server }

// StartMySQL is LaunchMySQL for a server that runs until the test ends.
func StartMySQL(t testing.TB, options ...string) MySQL {
	t.Helper()
	server, err := LaunchMySQL(options...)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// LaunchMySQL runs a server until Close. Options go on its command line.
//
// It does not wait for the disk, which would take most of a test's time. What it has written
// still outlasts its being killed, since the operating system has that.
func LaunchMySQL(options ...string) (MySQL, error) {
	return LaunchDurableMySQL(append([]string{"--loose-debug-no-sync"}, options...)...)
}

// LaunchDurableMySQL is LaunchMySQL for a server that waits for the disk, as one in real use does.
func LaunchDurableMySQL(options ...string) (MySQL, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv(ServerVariable), "mariadbd"))
	if err != nil {
		return MySQL{}, fmt.Errorf("install MariaDB and put it on PATH, or set %s: %w", ServerVariable, err)
	}
	server, err := newServer()
	if err != nil {
		return MySQL{}, err
	}
	m := MySQL{server}
	if err := m.launch(program, options); err != nil {
		return MySQL{}, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m MySQL) launch(program string, options []string) error {
	ctx := context.Background()
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return fmt.Errorf("%s --version: %w", program, err)
	}
	// A starting server deletes the temporary tables that it finds, so each has its own folder.
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(m.dir, "data"), "--tmpdir=" + m.dir}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	var install *exec.Cmd
	if bytes.Contains(version, []byte("MariaDB")) {
		install = exec.CommandContext(ctx, "mariadb-install-db",
			slices.Concat(common, []string{"--auth-root-authentication-method=normal", "--skip-test-db"})...)
	} else {
		install = exec.CommandContext(ctx, program, slices.Concat(common, []string{"--initialize-insecure"})...)
		common = append(common, "--mysqlx=OFF")
	}
	if output, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", install.Path, err, output)
	}

	m.argv = slices.Concat([]string{program}, common, []string{
		"--bind-address=127.0.0.1", "--port=" + m.Port(), "--socket=" + m.socket(),
		"--pid-file=" + filepath.Join(m.dir, "pid"), "--max-connections=1000",
	}, options)
	m.ready = func() error { return m.Exec("SELECT 1") }
	return m.Start()
}

func (m MySQL) socket() string { return filepath.Join(m.dir, "socket") }

// Exec runs statements as root.
func (m MySQL) Exec(statements ...string) error {
	return execute("root@unix("+m.socket()+")/", statements...)
}

// DSN reaches a database as root.
func (m MySQL) DSN(database string) string { return "root@tcp(" + m.Addr + ")/" + database }

// NewDatabase makes an empty database, and gives its DSN.
func (m MySQL) NewDatabase() (string, error) {
	name := uniqueName()
	return m.DSN(name), m.Exec("CREATE DATABASE " + name)
}
