//go:build integration

package belfry_test

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
)

func TestAClientWithoutTheKeyStoresNoCredentialInTheClear(t *testing.T) {
	t.Parallel()
	cfg := configOf(testserver.Stores(t))
	newApp(t, cfg, send)
	for _, cfg.SecretKey = range []string{"", seal.NewKey()} {
		client := newClient(t, cfg, send)
		_, err := client.Enqueue(t.Context(), send.Task(note{To: "https://shop.test/?token=abcdefgh123"}, job.TaskOptions{}))
		refused(t, err, job.ErrInvalid, "params.to")
		_, err = client.Enqueue(t.Context(), send.Task(note{To: "ann"}, job.TaskOptions{}))
		ok(t, err)
	}
}

func TestATransactionTakesNoSecretUnderAKeyThatWasRotated(t *testing.T) {
	t.Parallel()
	cfg := configOf(testserver.Stores(t))
	client, db := newApp(t, cfg, send).Client(), openSQL(t, cfg.MySQL)
	tx, _ := enqueueIn(t, client, db, "before")
	rotated, err := seal.New(seal.NewKey())
	ok(t, err)
	check, err := rotated.Seal([]byte("belfry"))
	ok(t, err)
	_, err = db.ExecContext(t.Context(), "UPDATE belfry_installation SET key_check = ?", check)
	ok(t, err)
	_, err = client.EnqueueTx(t.Context(), tx, send.Task(note{To: "after", Token: "twelve chars"}, job.TaskOptions{}))
	refused(t, err, job.ErrUnavailable)
}

func TestALongHostNameStrandsNoCommittedTask(t *testing.T) {
	t.Parallel()
	cfg := configOf(testserver.Stores(t))
	runApp(t, cfg, send)
	cfg.Node = strings.Repeat("n", 253)
	client := newClient(t, cfg, send)
	tx, id := enqueueIn(t, client, openSQL(t, cfg.MySQL), "ann")
	ok(t, tx.Commit())
	same(t, "result", resultOf(t, client, id), "ann 30 0 0s 12")
}
