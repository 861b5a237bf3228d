//go:build integration

package belfry_test

import (
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
)

func openSQL(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	ok(t, err)
	t.Cleanup(func() { ok(t, db.Close()) })
	return db
}

// enqueueIn begins a transaction with one task in it, and leaves it open.
func enqueueIn(t *testing.T, client *belfry.Client, db *sql.DB, to string) (*sql.Tx, string) {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), nil)
	ok(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	ids, err := client.EnqueueTx(t.Context(), tx, send.Task(note{To: to, Token: "twelve chars"}, job.TaskOptions{}))
	ok(t, err)
	return tx, ids[0]
}

func TestATaskRunsIfAndOnlyIfItsTransactionCommits(t *testing.T) {
	t.Parallel()
	cfg := configOf(testserver.Stores(t))
	runApp(t, cfg, send)
	client := newClient(t, cfg, send)
	for name, dsn := range map[string]string{"in Belfry's database": cfg.MySQL, "in a database of its own": testserver.Stores(t).MySQL} {
		db := openSQL(t, dsn)
		t.Run(name, func(t *testing.T) { testTransactions(t, client, db) })
		t.Run(name+", with GORM", func(t *testing.T) { testGORM(t, client, db, false) })
		t.Run(name+", with GORM's prepared statements", func(t *testing.T) { testGORM(t, client, db, true) })
	}
}

func testTransactions(t *testing.T, client *belfry.Client, db *sql.DB) {
	open, waiting := enqueueIn(t, client, db, "open")
	undone, never := enqueueIn(t, client, db, "undone")
	ok(t, undone.Rollback())
	done, id := enqueueIn(t, client, db, "done")
	ok(t, done.Commit())
	same(t, "result", resultOf(t, client, id), "done 30 0 0s 12")
	for _, id := range []string{waiting, never} {
		_, err := client.Execution(t.Context(), id)
		refused(t, err, job.ErrNotFound)
	}

	ids, err := client.EnqueueTx(t.Context(), struct{ *sql.Tx }{open}, send.Task(note{To: "keyed"}, job.TaskOptions{Key: t.Name()}))
	ok(t, err)
	same(t, "the id of a task with a key", ids[0], "")
	ok(t, open.Commit())
	same(t, "result", resultOf(t, client, waiting), "open 30 0 0s 12")
	keyed, err := client.Task(t.Context(), send.TaskKey(t.Name()))
	ok(t, err)
	same(t, "result", resultOf(t, client, keyed.ID), "keyed 30 0 0s 0")

	task := send.Task(note{To: "ann"}, job.TaskOptions{})
	_, err = client.EnqueueTx(t.Context(), open, task)
	same(t, "after the commit", errors.Is(err, sql.ErrTxDone), true)
	for _, wrong := range []any{nil, db, (*sql.Tx)(nil), (*gorm.DB)(nil), &gorm.DB{}} {
		_, err = client.EnqueueTx(t.Context(), wrong, task)
		refused(t, err, job.ErrInvalid, "tx")
	}
}

func testGORM(t *testing.T, client *belfry.Client, pool *sql.DB, prepare bool) {
	db, err := gorm.Open(gormmysql.New(gormmysql.Config{Conn: pool}), &gorm.Config{PrepareStmt: prepare})
	ok(t, err)
	task, changedMind := send.Task(note{To: "ann"}, job.TaskOptions{}), errors.New("changed my mind")
	_, err = client.EnqueueTx(t.Context(), db.WithContext(t.Context()), task)
	refused(t, err, job.ErrInvalid, "tx")

	var ids []string
	enqueue := func(tx *gorm.DB, outcome error) error {
		enqueued, err := client.EnqueueTx(t.Context(), tx, task)
		ids = append(ids, enqueued...)
		return errors.Join(err, outcome)
	}
	same(t, "rolled back", errors.Is(db.Transaction(func(tx *gorm.DB) error { return enqueue(tx, changedMind) }), changedMind), true)
	ok(t, db.Transaction(func(tx *gorm.DB) error {
		same(t, "rolled back to a savepoint", errors.Is(tx.Transaction(func(tx *gorm.DB) error { return enqueue(tx, changedMind) }), changedMind), true)
		return enqueue(tx, nil)
	}))
	same(t, "result", resultOf(t, client, ids[2]), "ann 30 0 0s 0")
	for _, id := range ids[:2] {
		_, err = client.Execution(t.Context(), id)
		refused(t, err, job.ErrNotFound)
	}
}

func TestATransactionNeedsOnlyTheDocumentedGrant(t *testing.T) {
	t.Parallel()
	cfg := configOf(testserver.Stores(t))
	client, root := newClient(t, cfg, send), openSQL(t, cfg.MySQL)
	settings, err := mysql.ParseDSN(cfg.MySQL)
	ok(t, err)
	database := settings.DBName
	asRoot := func(statement string) {
		_, err := root.Exec(strings.ReplaceAll(statement, "NAME", database))
		ok(t, err)
	}
	asRoot("CREATE USER NAME@'127.0.0.1'")
	defer asRoot("DROP USER NAME@'127.0.0.1'")
	settings.User, settings.Passwd, settings.DBName = database, "", ""

	tx, err := openSQL(t, settings.FormatDSN()).BeginTx(t.Context(), nil)
	ok(t, err)
	_, err = client.EnqueueTx(t.Context(), tx, send.Task(note{To: "ann"}, job.TaskOptions{}))
	refused(t, err, job.ErrForbidden)
	ok(t, tx.Rollback())

	asRoot("GRANT INSERT ON NAME.belfry_task_arrivals TO NAME@'127.0.0.1'")
	tx, id := enqueueIn(t, client, openSQL(t, settings.FormatDSN()), "ann")
	ok(t, tx.Commit())
	execution, err := client.Execution(t.Context(), id)
	ok(t, err)
	same(t, "status", execution.Status, job.StatusQueued)
}

func TestAClientOpensAndEnqueuesWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	server, cfg := testserver.StartRedis(t), configOf(testserver.Stores(t))
	cfg.Redis = server.URL()
	server.Kill()
	client := newClient(t, cfg, send)
	task := send.Task(note{To: "direct"}, job.TaskOptions{})
	direct, err := client.Enqueue(t.Context(), task)
	ok(t, err)
	tx, committed := enqueueIn(t, client, openSQL(t, cfg.MySQL), "committed")
	ok(t, tx.Commit())

	ok(t, server.Start())
	observer := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer observer.Close()
	testserver.Eventually(t, "the client sends notices again", func() bool {
		_, err := client.Enqueue(t.Context(), task)
		ok(t, err)
		return strings.Contains(observer.Info(t.Context(), "commandstats").Val(), "cmdstat_publish")
	})
	runApp(t, cfg, send)
	same(t, "result", resultOf(t, client, direct.ID), "direct 30 0 0s 0")
	same(t, "result", resultOf(t, client, committed), "committed 30 0 0s 12")
}
