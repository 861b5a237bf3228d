package stores

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/glebarez/sqlite"

	"github.com/belfry/belfry/migrations"
)

const sqliteReaders = 8

func (s *Stores) openSQLite(ctx context.Context, path string) error {
	// SQLite would make the file readable by everyone. An existing one is not opened here, since
	// closing any descriptor of a file drops all of the process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		if err := file.Close(); err != nil {
			return err
		}
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}

	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {
			"busy_timeout(30000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)",
			"journal_size_limit(67108864)",
		},
	}
	// A Windows path starts with its drive, and needs the slash too.
	uriPath := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	uri := (&url.URL{Scheme: "file", Path: uriPath, RawQuery: options.Encode()}).String()

	var pool sqlitePool
	for _, db := range []**sql.DB{&pool.writer, &pool.readers} {
		opened, err := sql.Open(sqlite.DriverName, uri)
		if err != nil {
			return err
		}
		*db = opened
		s.onClose(opened.Close)
	}
	pool.writer.SetMaxOpenConns(1)
	pool.readers.SetMaxOpenConns(sqliteReaders)
	pool.readers.SetMaxIdleConns(sqliteReaders)
	pool.readers.SetConnMaxIdleTime(time.Minute)

	if err := migrations.SQLite(ctx, pool.writer); err != nil {
		return fmt.Errorf("cannot bring %s up to date: %w", path, err)
	}
	return s.useSQL(&sqlite.Dialector{Conn: &pool})
}

// sqlitePool sends all writes down one connection. SQLite's own waiting is a poll, in which a
// busy writer starves the others; here the connection is handed straight to one who waits.
type sqlitePool struct {
	writer, readers *sql.DB
}

func (p *sqlitePool) poolFor(query string) *sql.DB {
	query = strings.TrimLeft(query, " \t\r\n(")
	for _, verb := range []string{"SELECT", "EXPLAIN"} {
		if len(query) >= len(verb) && strings.EqualFold(query[:len(verb)], verb) {
			return p.readers
		}
	}
	return p.writer
}

func (p *sqlitePool) BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	if options != nil && options.ReadOnly {
		return p.readers.BeginTx(ctx, options)
	}
	return p.writer.BeginTx(ctx, options)
}

// ExecContext lets ctx end the wait but not the statement: cancelled at the wrong moment, the
// driver skips a statement and reports success.
func (p *sqlitePool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	conn, err := p.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.ExecContext(context.WithoutCancel(ctx), query, args...)
}

func (p *sqlitePool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return p.poolFor(query).QueryContext(ctx, query, args...)
}

func (p *sqlitePool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return p.poolFor(query).QueryRowContext(ctx, query, args...)
}

func (p *sqlitePool) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return p.poolFor(query).PrepareContext(ctx, query)
}

// GetDBConn serves GORM's DB method, so that a ping never waits for a writer.
func (p *sqlitePool) GetDBConn() (*sql.DB, error) { return p.readers, nil }
