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
	"golang.org/x/sync/semaphore"

	"github.com/belfry/belfry/migrations"
)

const sqliteReaders = 8

// openSQLite opens the database at path. served says that another process is serving from it.
func (s *Stores) openSQLite(ctx context.Context, path string, served bool) error {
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

	var writer, pageReaders, engineReaders *sql.DB
	for db, connections := range map[**sql.DB]int{&writer: 1, &pageReaders: sqliteReaders, &engineReaders: sqliteReaders} {
		opened, err := sql.Open(sqlite.DriverName, uri)
		if err != nil {
			return err
		}
		s.onClose(opened.Close)
		opened.SetMaxOpenConns(connections)
		opened.SetMaxIdleConns(connections)
		*db = opened
	}
	pageReaders.SetConnMaxIdleTime(time.Minute)
	engineReaders.SetConnMaxIdleTime(time.Minute)

	err := migrations.SQLite(ctx, writer, served)
	if err != nil {
		return fmt.Errorf("cannot bring %s up to date: %w", path, err)
	}
	// Pages send only one of their number at a time to the line in which the engine waits.
	pageLine, writerLine := semaphore.NewWeighted(1), semaphore.NewWeighted(1)
	s.DB, err = openGORM(&sqlite.Dialector{Conn: &sqlitePool{writer, pageReaders, []*semaphore.Weighted{pageLine, writerLine}}})
	if err != nil {
		return err
	}
	s.engineDB, err = openGORM(&sqlite.Dialector{Conn: &sqlitePool{writer, engineReaders, []*semaphore.Weighted{writerLine}}})
	return err
}
