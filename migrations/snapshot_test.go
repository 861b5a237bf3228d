package migrations_test

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

// A snapshot is the dump of a small installation, in testdata/NAME.DIALECT.sql. It starts with
// the checksums of the migrations that made it.
var snapshotName = flag.String("snapshot", "", "write the snapshot of this name from today's code")

const snapshotKey = "c25hcHNob3RzIGhvbGQgbm8gcmVhbCBzZWNyZXRzISE="

func TestReleasedMigrationsAreUnchanged(t *testing.T) {
	for _, path := range snapshots(t, "*") {
		released := regexp.MustCompile(`(?m)^-- (\S+\.sql) ([0-9a-f]{64})\r?$`).FindAllStringSubmatch(read(t, path), -1)
		if len(released) == 0 {
			t.Errorf("%s names no migration", path)
		}
		for _, migration := range released {
			if checksum(t, migration[1]) != migration[2] {
				t.Errorf("%s has changed since %s. Databases that have applied it never will again: add a new migration",
					migration[1], path)
			}
		}
	}
}

var replacedTables = map[string]string{"belfry_assignments": "belfry_queue"}

// The snapshot's unfinished execution was handed over. These are the states that a killed node leaves.
func TestExecutionsOfADeadNodeOfTheFirstReleaseGoOn(t *testing.T) {
	for _, status := range []string{"QUEUED", "RUNNING", "RETRYING"} {
		t.Run(status, func(t *testing.T) {
			cfg := emptyStores(t)
			restore(t, cfg, read(t, "testdata/v1."+dialect()+".sql")+`
				UPDATE belfry_assignments SET owner = 'a dead node', retry_at = 1;
				UPDATE belfry_executions SET status = '`+status+`' WHERE status = 'QUEUED';`)
			checkInstallation(t, testserver.Connect(t, cfg), firstReleaseTopics)
		})
	}
}

func TestSnapshotsOpenWhole(t *testing.T) {
	if *snapshotName != "" {
		writeSnapshot(t, fmt.Sprintf("testdata/%s.%s.sql", *snapshotName, dialect()))
	}
	for _, path := range snapshots(t, dialect()) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			cfg, dump := emptyStores(t), read(t, path)
			restore(t, cfg, dump)
			opened := testserver.Connect(t, cfg)

			tables := regexp.MustCompile(`CREATE TABLE \W?(belfry_\w+)`).FindAllStringSubmatch(dump, -1)
			if len(tables) == 0 {
				t.Fatal("the snapshot has no tables")
			}
			for _, table := range tables {
				dumped := len(regexp.MustCompile(`(?m)^INSERT INTO \W?`+table[1]+`\b`).FindAllString(dump, -1))
				var kept int64
				must(t, opened.DB.Table(cmp.Or(replacedTables[table[1]], table[1])).Count(&kept).Error)
				if dumped == 0 && !staysEmpty(table[1]) || kept < int64(dumped) {
					t.Errorf("%s has %d rows in the snapshot, and %d after migrating", table[1], dumped, kept)
				}
			}
			checkInstallation(t, opened, topicsOf(path))
		})
	}
}

// staysEmpty is true of arrivals in SQLite, since no application can share a transaction with the embedded database.
func staysEmpty(table string) bool { return table == "belfry_task_arrivals" && dialect() == "sqlite" }

// topicsOf gives the topics that a snapshot was filled with.
func topicsOf(path string) []topic {
	if strings.HasPrefix(filepath.Base(path), "v1.") {
		return firstReleaseTopics
	}
	return allTopics
}

func writeSnapshot(t *testing.T, path string) {
	cfg := emptyStores(t)
	opened := testserver.Connect(t, cfg)
	fillInstallation(t, opened, allTopics)
	var header strings.Builder
	migrations, err := filepath.Glob(dialect() + "/*.sql")
	must(t, err)
	for _, migration := range migrations {
		fmt.Fprintf(&header, "-- %s %s\n", filepath.ToSlash(migration), checksum(t, migration))
	}
	must(t, os.WriteFile(path, []byte(header.String()+dumpOf(t, cfg)), 0o600))
}

func snapshots(t *testing.T, dialect string) []string {
	paths, err := filepath.Glob("testdata/*." + dialect + ".sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no snapshot for %s: %v", dialect, err)
	}
	return paths
}

func dialect() string {
	if os.Getenv(testserver.MySQLVariable) == "" {
		return "sqlite"
	}
	return "mysql"
}

func emptyStores(t *testing.T) stores.Config {
	cfg := testserver.Stores(t)
	cfg.SecretKey, cfg.Serve = snapshotKey, true
	return cfg
}

func dumpOf(t *testing.T, cfg stores.Config) string {
	command := exec.CommandContext(t.Context(), "sqlite3", filepath.Join(cfg.DataDir, "belfry.db"), ".dump")
	if cfg.MySQL != "" {
		settings, err := mysql.ParseDSN(cfg.MySQL)
		must(t, err)
		host, port, err := net.SplitHostPort(settings.Addr)
		must(t, err)
		command = exec.CommandContext(t.Context(), "mariadb-dump", "--no-defaults", "--compact", "--skip-extended-insert",
			"--default-character-set=utf8mb4", "--protocol=tcp", "--host", host, "--port", port, "--user", settings.User, settings.DBName)
	}
	command.Stderr = t.Output()
	dump, err := command.Output()
	must(t, err)
	// What MariaDB says to its own client means nothing to a server.
	statements := regexp.MustCompile(`(?m)^/\*.*\n`).ReplaceAllString(string(dump), "")
	// MySQL takes the default of a text column only in the brackets that the migration had, and MariaDB leaves those out.
	return strings.ReplaceAll(statements, "text NOT NULL DEFAULT ''", "text NOT NULL DEFAULT ('')")
}

func restore(t *testing.T, cfg stores.Config, dump string) {
	driver, source := "sqlite", filepath.Join(cfg.DataDir, "belfry.db")
	if cfg.MySQL != "" {
		driver, source = "mysql", cfg.MySQL+"&multiStatements=true&foreign_key_checks=0"
	}
	db, err := sql.Open(driver, source)
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), dump)
	must(t, err)
	// The snapshot's node has stopped, even if this machine's clock is behind that of the one that made it.
	_, err = db.ExecContext(t.Context(), "UPDATE belfry_nodes SET lease_until = 1")
	must(t, err)
}

// checksum ignores spacing, since git may change line endings.
func checksum(t *testing.T, path string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(strings.Fields(read(t, path)), " "))))
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
