package stores

import (
	"context"
	"database/sql"
	"strings"

	"golang.org/x/sync/semaphore"
)

// sqlitePool sends all writes down one connection. SQLite's own waiting is a poll, in which a
// busy writer starves the others, and database/sql picks among those who wait at random. Here
// they wait in lines, in order of arrival.
type sqlitePool struct {
	writer, readers *sql.DB
	lines           []*semaphore.Weighted // A write gets to the head of each before it asks for the writer.
}

// queue waits until the caller is next for the writer. It calls leave once it has the connection.
func (p *sqlitePool) queue(ctx context.Context) (leave func(), err error) {
	var headOf []*semaphore.Weighted
	leave = func() {
		for _, line := range headOf {
			line.Release(1)
		}
	}
	for _, line := range p.lines {
		if err := line.Acquire(ctx, 1); err != nil {
			leave()
			return nil, err
		}
		headOf = append(headOf, line)
	}
	return leave, nil
}

// poolFor gives the connections that suit a query, after any wait in line.
func (p *sqlitePool) poolFor(ctx context.Context, query string) (pool *sql.DB, leave func()) {
	query = strings.TrimLeft(query, " \t\r\n(")
	for _, verb := range []string{"SELECT", "EXPLAIN"} {
		if len(query) >= len(verb) && strings.EqualFold(query[:len(verb)], verb) {
			return p.readers, func() {}
		}
	}
	leave, err := p.queue(ctx)
	if err != nil { // ctx has ended, which the writer will report in its turn.
		return p.writer, func() {}
	}
	return p.writer, leave
}

func (p *sqlitePool) BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	if options != nil && options.ReadOnly {
		return p.readers.BeginTx(ctx, options)
	}
	leave, err := p.queue(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	return p.writer.BeginTx(ctx, options)
}

// ExecContext lets ctx end the wait but not the statement: cancelled at the wrong moment, the
// driver skips a statement and reports success.
func (p *sqlitePool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	leave, err := p.queue(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := p.writer.Conn(ctx)
	leave()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.ExecContext(context.WithoutCancel(ctx), query, args...)
}

func (p *sqlitePool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	pool, leave := p.poolFor(ctx, query)
	defer leave()
	return pool.QueryContext(ctx, query, args...)
}

func (p *sqlitePool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	pool, leave := p.poolFor(ctx, query)
	defer leave()
	return pool.QueryRowContext(ctx, query, args...)
}

func (p *sqlitePool) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	pool, leave := p.poolFor(ctx, query)
	defer leave()
	return pool.PrepareContext(ctx, query)
}

// GetDBConn serves GORM's DB method, so that a ping never waits for a writer.
func (p *sqlitePool) GetDBConn() (*sql.DB, error) { return p.readers, nil }
