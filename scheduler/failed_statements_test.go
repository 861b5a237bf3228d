package scheduler_test

import (
	"context"
	"database/sql"
	"testing"

	"gorm.io/gorm"

	"github.com/belfry/belfry/scheduler"
)

// sabotage fails one statement in the transactions of a request, and notes any that follows it.
type sabotage struct {
	// countdown is how many statements are left before the one that fails.
	countdown        int
	failed, followed string
}

type sabotageKey struct{}

// strike returns the context to run a statement with, which has ended if the statement is to fail.
func strike(ctx context.Context, query string) context.Context {
	s, _ := ctx.Value(sabotageKey{}).(*sabotage)
	switch {
	case s == nil:
	case s.failed != "":
		s.followed = query
	case s.countdown > 0:
		s.countdown--
	default:
		s.failed = query
		ended, cancel := context.WithCancel(ctx)
		cancel()
		return ended
	}
	return ctx
}

type sabotagedPool struct{ gorm.ConnPool }

func (p sabotagedPool) BeginTx(ctx context.Context, options *sql.TxOptions) (gorm.ConnPool, error) {
	tx, err := p.ConnPool.(gorm.TxBeginner).BeginTx(ctx, options)
	return &sabotagedTx{tx}, err
}

type sabotagedTx struct{ *sql.Tx }

func (tx *sabotagedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return tx.Tx.ExecContext(strike(ctx, query), query, args...)
}

func (tx *sabotagedTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.Tx.QueryContext(strike(ctx, query), query, args...)
}

// MySQL can roll a whole transaction back when one statement fails, and would then commit each later one by itself.
func TestATransactionEndsAtItsFirstFailedStatement(t *testing.T) {
	c := newCluster(t)
	db := c.stores.DB
	db.Statement.ConnPool = sabotagedPool{db.Statement.ConnPool}
	n := c.start(defaults, blocks)
	j := n.enabled(define("job", "blocks", cron("* * 1 1 *", "UTC")))
	newYear := period("2020-01-01 00:51:00", "2020-01-01 00:53:00", scheduler.WhichAll)
	n.backfill(j.ID, newYear)
	running := n.awaitCount(j.ID, scheduler.Running, 1)[0]
	other := n.create(define("other", "blocks", j.Schedule))
	n.called(n.runNow(other.ID))

	for name, request := range map[string]func(context.Context) error{
		"starting a backfill behind a run": func(ctx context.Context) error {
			_, err := n.StartBackfill(ctx, other.ID, newYear, nil)
			return err
		},
		"disabling a job that is due behind a backfill": func(ctx context.Context) error {
			c.ok(db.Exec("UPDATE belfry_marks SET next_due_at = ? WHERE job_id = ?", n.Now().UnixMilli()-1, j.ID).Error)
			_, err := n.DisableJob(ctx, j.ID, scheduler.Pause{})
			return err
		},
		"resuming what is not in a workflow": func(ctx context.Context) error {
			_, err := n.Resume(ctx, running.ID, nil)
			return err
		},
	} {
		for position := 0; ; position++ {
			s := &sabotage{countdown: position}
			err := request(context.WithValue(c.ctx, sabotageKey{}, s))
			if s.failed == "" {
				if position == 0 {
					t.Errorf("%s opened no transaction: %v", name, err)
				}
				break
			}
			if err == nil || s.followed != "" {
				t.Errorf("%s gave the error %v, and went on with %q, after this had failed: %s", name, err, s.followed, s.failed)
			}
		}
	}
}
