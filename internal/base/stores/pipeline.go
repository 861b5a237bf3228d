package stores

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	"gorm.io/gorm"
)

// pipelineBytes is how much a pipeline gathers before it sends without being asked. It is far below max_allowed_packet.
const pipelineBytes = 1 << 20

// pipeline is a MySQL transaction in which a write waits for the next statement whose answer is
// needed, and travels with it. That halves a run's round trips, which are all that counts once the
// database is far away. The server stops at the first statement that fails, so nothing after a
// failed write runs, and least of all the commit.
type pipeline struct {
	conn *sql.Conn

	waiting []string
	args    []any
	bytes   int
}

// Write runs a statement whose result nobody reads. In a pipelined transaction it may be sent later,
// and then its error is that of the query or commit that it travels with.
func Write(db *gorm.DB, text string, args ...any) error {
	if p, pipelined := db.Statement.ConnPool.(*pipeline); pipelined {
		return p.add(db.Statement.Context, text, args)
	}
	_, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, text, args...)
	return err
}

// inPipeline is GORM's Transaction over a pipeline. The connections must allow several statements in one request.
func inPipeline(db *gorm.DB, work func(tx *gorm.DB) error) error {
	ctx := db.Statement.Context
	pool, err := db.DB()
	if err != nil {
		return err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	p, committed := &pipeline{conn: conn, waiting: []string{"START TRANSACTION"}}, false
	defer func() {
		if !committed {
			p.rollBack(ctx)
		}
		_ = conn.Close() // It fails only for a connection that has been discarded.
	}()
	tx := db.Session(&gorm.Session{Context: ctx, NewDB: true})
	tx.Statement.ConnPool = p
	if err := work(tx); err != nil {
		return err
	}
	_, err = p.ExecContext(ctx, "COMMIT")
	committed = err == nil
	return err
}

// rollBack makes sure that no open transaction goes back to the pool. Discarding the connection ends it too.
func (p *pipeline) rollBack(ctx context.Context) {
	if _, err := p.conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		_ = p.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}

func (p *pipeline) add(ctx context.Context, text string, args []any) error {
	p.waiting, p.args, p.bytes = append(p.waiting, text), append(p.args, args...), p.bytes+len(text)
	for _, arg := range args {
		if value, isText := arg.(string); isText {
			p.bytes += len(value)
		}
	}
	if p.bytes < pipelineBytes {
		return nil
	}
	request, args := p.take()
	_, err := p.conn.ExecContext(ctx, request, args...)
	return err
}

// take empties the pipeline into one request.
func (p *pipeline) take() (request string, args []any) {
	request, args = strings.Join(p.waiting, ";"), p.args
	p.waiting, p.args, p.bytes = nil, nil, 0
	return request, args
}

// takeBefore is take with one more statement at the end.
func (p *pipeline) takeBefore(text string, args []any) (request string, allArgs []any) {
	p.waiting, p.args = append(p.waiting, text), append(p.args, args...)
	return p.take()
}

// ExecContext gives the result of its own statement, which is the last of the request.
func (p *pipeline) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	request, args := p.takeBefore(text, args)
	return p.conn.ExecContext(ctx, request, args...)
}

// QueryContext gives the query's own rows, since the driver passes over results that have no columns.
func (p *pipeline) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	request, args := p.takeBefore(text, args)
	return p.conn.QueryContext(ctx, request, args...)
}

func (p *pipeline) QueryRowContext(ctx context.Context, text string, args ...any) *sql.Row {
	request, args := p.takeBefore(text, args)
	return p.conn.QueryRowContext(ctx, request, args...)
}

// PrepareContext is there for GORM's interface. Belfry prepares nothing on MySQL.
func (*pipeline) PrepareContext(context.Context, string) (*sql.Stmt, error) {
	return nil, errors.ErrUnsupported
}
