package stores_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

func noRecord(*gorm.DB, stores.Rotation) error { return nil }

func (k keyed) must(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func (k keyed) rotate(old, next string) stores.Rotation {
	k.Helper()
	done, err := k.command(old).RotateKey(k.Context(), next, noRecord)
	k.must(err)
	return done
}

// sealsWith checks that a server starts with the key, and can read what storeSecret stored.
func (k keyed) sealsWith(key string) {
	k.Helper()
	k.serves(key, true)
	opened := k.command(key)
	var text string
	k.must(opened.DB.Raw("SELECT api_key FROM belfry_agents").Scan(&text).Error)
	if plain, err := opened.Sealer.Open(text); err != nil || string(plain) != "sk-123" {
		k.Fatalf("the secret reads as %q: %v", plain, err)
	}
}

func withSecret(t *testing.T, cfg stores.Config, key string) keyed {
	k := keyed{t, cfg}
	k.serves(key, true)
	k.storeSecret(key)
	return k
}

func TestARotationCanBeCutShortOrRepeated(t *testing.T) {
	old, next := seal.NewKey(), seal.NewKey()
	k := withSecret(t, testserver.Stores(t), old)
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := k.command(old).RotateKey(ctx, next, func(*gorm.DB, stores.Rotation) error {
		interrupt()
		return nil
	})
	if err == nil {
		t.Fatal("an interrupted rotation reported success")
	}
	k.sealsWith(old)
	k.serves(next, false)

	if done := k.rotate(old, next); done != (stores.Rotation{Resealed: 1}) {
		t.Errorf("got %+v", done)
	}
	for _, given := range []string{old, next} {
		if done := k.rotate(given, next); done != (stores.Rotation{AlreadyDone: true}) {
			t.Errorf("the second time, got %+v", done)
		}
	}
	k.sealsWith(next)
	k.serves(old, false)
}

func TestARotationWithAWrongKeyChangesNothing(t *testing.T) {
	for name, serverFirst := range map[string]bool{"a server came first": true, "an import came first": false} {
		t.Run(name, func(t *testing.T) {
			k, right := keyed{t, testserver.Stores(t)}, seal.NewKey()
			if serverFirst {
				k.serves(right, true)
			}
			k.storeSecret(right)
			for _, c := range []struct{ old, next, says string }{
				{seal.NewKey(), seal.NewKey(), "nothing was changed"},
				{"", seal.NewKey(), "nothing was changed"},
				{right, "", "BELFRY_NEW_SECRET_KEY): set it"},
				{right, "short", "BELFRY_NEW_SECRET_KEY): must be 32 bytes"},
			} {
				if _, err := k.command(c.old).RotateKey(t.Context(), c.next, noRecord); err == nil || !strings.Contains(err.Error(), c.says) {
					t.Errorf("got %v, want %q", err, c.says)
				}
			}
			k.sealsWith(right)
		})
	}
}

func TestARotationKeepsWhatItCannotOpen(t *testing.T) {
	lost, adopted, next := seal.NewKey(), seal.NewKey(), seal.NewKey()
	k := withSecret(t, testserver.Stores(t), lost)
	_, err := k.adopt(adopted)
	k.must(err)
	if done := k.rotate(adopted, next); done != (stores.Rotation{Unreadable: 1}) {
		t.Errorf("got %+v", done)
	}
	if done := k.rotate(lost, next); done != (stores.Rotation{Resealed: 1}) {
		t.Errorf("with the key that has turned up, got %+v", done)
	}
	k.sealsWith(next)
}

func TestAProcessThatMissedARotationStoresNothingAndStops(t *testing.T) {
	old := seal.NewKey()
	k := withSecret(t, testserver.Stores(t), old)
	late := k.command(old)
	k.rotate(old, seal.NewKey())
	for _, opened := range []*stores.Stores{late, late.ForEngine()} {
		if err := opened.Transact(t.Context(), func(*gorm.DB) error { return nil }); !errors.Is(err, stores.ErrKeyChanged) {
			t.Errorf("a transaction gave %v", err)
		}
	}
	if err := late.Watch(t.Context()); !errors.Is(err, stores.ErrKeyChanged) {
		t.Errorf("the watch gave %v", err)
	}
}

func TestARotationResealsWhatATransactionUnderWayStores(t *testing.T) {
	old, next := seal.NewKey(), seal.NewKey()
	k := withSecret(t, testserver.Stores(t), old)
	writer, rotator := k.command(old), k.command(old)
	rotated := make(chan error, 1)
	k.must(writer.Transact(t.Context(), func(tx *gorm.DB) error {
		go func() {
			_, err := rotator.RotateKey(t.Context(), next, noRecord)
			rotated <- err
		}()
		time.Sleep(300 * time.Millisecond) // A rotation that did not wait would be over by now.
		text, err := writer.Sealer.Seal([]byte("sk-123"))
		return errors.Join(err, tx.Exec("UPDATE belfry_agents SET api_key = ?", text).Error)
	}))
	k.must(<-rotated)
	k.sealsWith(next)
}

func TestARotationReachesEveryRowOfALongTable(t *testing.T) {
	old, next := seal.NewKey(), seal.NewKey()
	k := keyed{t, testserver.Stores(t)}
	opened := k.command(old)
	const count = 1203
	var rows []map[string]any
	for i := range count {
		text, err := opened.Sealer.Seal(fmt.Append(nil, i))
		k.must(err)
		row := map[string]any{"job_id": i / 7, "slot": i % 7, "execution_id": i, "secrets": text, "owner": "", "need": "", "policy": ""}
		for _, name := range strings.Fields("epoch lane not_before from_code is_manual sets_next_due cancelled has_slow_check expected_at started_at losses retries waited") {
			row[name] = 0
		}
		rows = append(rows, row)
	}
	k.must(opened.Transact(t.Context(), func(tx *gorm.DB) error { return tx.Table("belfry_queue").CreateInBatches(rows, 10).Error }))
	k.rotate(old, next)

	opened = k.command(next)
	var texts []string
	k.must(opened.DB.Table("belfry_queue").Order("execution_id").Pluck("secrets", &texts).Error)
	for i := range count {
		if plain, err := opened.Sealer.Open(texts[i]); err != nil || string(plain) != fmt.Sprint(i) {
			t.Fatalf("row %d reads as %q: %v", i, plain, err)
		}
	}
}

func TestADataFolderRotatesItsOwnKeyWhereverThatIsCutShort(t *testing.T) {
	k := withSecret(t, testserver.Embedded(t), "")
	path := filepath.Join(k.cfg.DataDir, "secret.key")
	read := func(path string) string {
		key, err := os.ReadFile(path)
		k.must(err)
		return string(key)
	}
	first := read(path)

	// It ends with its key staged, before the commit.
	if _, err := k.command("").RotateKey(t.Context(), "", func(*gorm.DB, stores.Rotation) error { return io.ErrClosedPipe }); err == nil {
		t.Fatal("a failed rotation reported success")
	}
	k.sealsWith("")
	k.sealsWith(first)

	// It ends after the commit, while another waits its turn.
	waiting := k.command("")
	k.rotate(first, read(path+".new"))
	done, err := waiting.RotateKey(t.Context(), "", noRecord)
	if err != nil || done.Resealed != 1 || done.KeyFile != path {
		t.Fatalf("got %+v, %v", done, err)
	}
	k.sealsWith("")
	k.serves(read(done.RetiredKeyFile), false)

	// It ends after the commit, and a server comes next.
	last := seal.NewKey()
	k.must(os.WriteFile(path+".new", []byte(last), 0o600))
	k.rotate(read(path), last)
	k.sealsWith("")
	retired, err := filepath.Glob(path + ".*")
	if err != nil || len(retired) != 3 || read(retired[0]) != first || read(path) != last {
		t.Errorf("beside the key are %v: %v", retired, err)
	}
}

func TestADataFolderIsNotRotatedUnderItsServer(t *testing.T) {
	k := withSecret(t, testserver.Embedded(t), "")
	testserver.Connect(t, stores.Config{DataDir: k.cfg.DataDir, Serve: true})
	if _, err := k.command("").RotateKey(t.Context(), "", noRecord); err == nil || !strings.Contains(err.Error(), "stop it first") {
		t.Errorf("got %v", err)
	}
}
