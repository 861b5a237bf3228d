// Package testserver gives tests and benchmarks empty stores, and throwaway servers to hold them.
package testserver

import (
	"context"
	"crypto/rand"
	"database/sql"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
)

// The variables that put Stores on real servers. The DSN ends at the slash, with no database.
const (
	MySQLVariable = "BELFRY_TEST_MYSQL"
	RedisVariable = "BELFRY_TEST_REDIS"
)

// Stores describes fresh, empty stores: on the servers that the environment names, or else embedded.
func Stores(t testing.TB) stores.Config {
	t.Helper()
	dsn := os.Getenv(MySQLVariable)
	if dsn == "" {
		return Embedded(t)
	}
	name := uniqueName()
	must(t, execute(dsn, "CREATE DATABASE "+name))
	t.Cleanup(func() { must(t, execute(dsn, "DROP DATABASE "+name)) })
	return stores.Config{
		MySQL:     dsn + name + "?timeout=30s&readTimeout=1m",
		Redis:     os.Getenv(RedisVariable) + "?dial_timeout=30s&read_timeout=1m",
		KeyPrefix: name + ":",
		SecretKey: seal.NewKey(),
		// Like the timeouts above, this allows for a machine that stalls under load.
		IdleTransaction: 30 * time.Second,
	}
}

// Embedded describes fresh embedded stores whatever the environment, for a test that sets the
// clock of Stores.EmbeddedRedis.
func Embedded(t testing.TB) stores.Config {
	return stores.Config{DataDir: t.TempDir()}
}

// Open opens fresh, empty stores until the test ends.
func Open(t testing.TB) *stores.Stores {
	t.Helper()
	return Connect(t, Stores(t))
}

// Connect opens the given stores until the test ends.
func Connect(t testing.TB, cfg stores.Config) *stores.Stores {
	t.Helper()
	opened, err := stores.Open(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
	return opened
}

func uniqueName() string { return "test_" + strings.ToLower(rand.Text()[:12]) }

func execute(dsn string, statements ...string) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(context.Background(), statement); err != nil {
			return err
		}
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition, and fails the test if it does not come within a minute.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
