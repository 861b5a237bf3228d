package stores_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestOneServerAFolderButCommandsBesideIt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data #1 100%")
	server := testserver.Connect(t, stores.Config{DataDir: dir, Serve: true})
	if _, err := stores.Open(t.Context(), stores.Config{DataDir: dir, Serve: true}); err == nil ||
		!strings.Contains(err.Error(), "--data-dir: another server is already using "+dir) {
		t.Errorf("a second server got %v", err)
	}

	command := testserver.Connect(t, stores.Config{DataDir: dir})
	must(t, command.DB.Exec(bumpVersion).Error)
	sealed, err := command.Sealer.Seal([]byte("hunter2"))
	must(t, err)
	must(t, command.Close())
	if got := bumps(t, server); got != 1 {
		t.Errorf("the server sees %d bumps", got)
	}

	must(t, server.Close())
	restarted := testserver.Connect(t, stores.Config{DataDir: dir, Serve: true})
	if plain, err := restarted.Sealer.Open(sealed); err != nil || string(plain) != "hunter2" || bumps(t, restarted) != 1 {
		t.Errorf("after a restart the secret is %q: %v", plain, err)
	}
	for _, name := range []string{"belfry.db", "belfry.db-wal", "secret.key"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestTheEmbeddedClockCanBeSetAndCloseLeavesNothingRunning(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	s := testserver.Connect(t, testserver.Embedded(t))
	want := time.Date(2030, 3, 10, 7, 0, 0, 0, time.UTC)
	s.EmbeddedRedis.SetTime(want)
	if got, err := s.Redis.Time(t.Context()).Result(); err != nil || !got.Equal(want) {
		t.Errorf("TIME = %v, %v", got, err)
	}
	must(t, s.Close())
}
