package episode

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
	"modernc.org/libc"
	sqlite "modernc.org/sqlite/lib"
)

// sqliteFile is one connection to the database's file. It calls SQLite directly because Belfry's
// driver parses a statement at each use, which would be most of an episode's cost.
type sqliteFile struct {
	tls        *libc.TLS
	handle     uintptr
	statements map[string]*statement
	// now is the database's clock, in Unix milliseconds.
	now func() int64
}

type statement struct {
	handle  uintptr
	columns []string
	// isClock says, for each parameter, whether it is the database's clock and not an argument.
	isClock []bool
}

// answer is all that a statement returned.
type answer struct {
	columns         []string
	rows            [][]driver.Value
	lastID, changed int64
}

// translations rewrite what reads the machine's clock, and the few statements that Belfry has only for MySQL.
var translations = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`unixepoch\('subsec'\) \* 1000`), ":now"},
	{regexp.MustCompile(`TIMESTAMPDIFF\(MICROSECOND, '1970-01-01', UTC_TIMESTAMP\(6\)\)`), ":now * 1000"},
	{regexp.MustCompile(` LOCK IN SHARE MODE$`), ""},
	{regexp.MustCompile("^INSERT INTO `\\w*`\\."), "INSERT INTO "},
	{regexp.MustCompile(`^DELETE (\w+) FROM (\(.*\)) AS taken STRAIGHT_JOIN .*`), "DELETE FROM $1 WHERE execution_id IN $2"},
}

func openSQLite(path string, now func() int64) *sqliteFile {
	f := &sqliteFile{tls: libc.NewTLS(), statements: map[string]*statement{}, now: now}
	// This way of locking lets one process's connections share a file with no system call for each transaction.
	name, locking := cString(path), cString("unix-excl")
	handle, code := f.receive(func(into uintptr) int32 {
		return sqlite.Xsqlite3_open_v2(f.tls, name, into, sqlite.SQLITE_OPEN_READWRITE|sqlite.SQLITE_OPEN_NOMUTEX, locking)
	})
	f.handle = handle
	if code != sqlite.SQLITE_OK {
		panic(f.failure(path))
	}
	for _, pragma := range []string{"journal_mode = WAL", "synchronous = OFF", "foreign_keys = ON", "temp_store = MEMORY"} {
		f.mustRun("PRAGMA " + pragma)
	}
	return f
}

func cString(text string) uintptr { return must(libc.CString(text)) }

// receive calls a function of SQLite that gives a handle through a pointer.
func (f *sqliteFile) receive(call func(into uintptr) int32) (handle uintptr, code int32) {
	const size = 8
	into := f.tls.Alloc(size)
	defer f.tls.Free(size)
	code = call(into)
	return uintptr(binary.NativeEndian.Uint64(libc.GoBytes(into, size))), code
}

func (f *sqliteFile) failure(query string) error {
	const duplicateEntry = 1062
	message := libc.GoString(sqlite.Xsqlite3_errmsg(f.tls, f.handle))
	if strings.HasPrefix(message, "UNIQUE constraint failed") {
		return &mysql.MySQLError{Number: duplicateEntry, Message: message}
	}
	return fmt.Errorf("%w: %s, in %s", errBadStatement, message, query)
}

func (f *sqliteFile) prepare(query string) (*statement, error) {
	if known := f.statements[query]; known != nil {
		return known, nil
	}
	translated := query
	for _, t := range translations {
		translated = t.pattern.ReplaceAllString(translated, t.replacement)
	}
	text := cString(translated)
	defer libc.Xfree(f.tls, text)
	handle, code := f.receive(func(into uintptr) int32 { return sqlite.Xsqlite3_prepare_v2(f.tls, f.handle, text, -1, into, 0) })
	if code != sqlite.SQLITE_OK {
		return nil, f.failure(query)
	}
	s := &statement{handle: handle}
	for i := range sqlite.Xsqlite3_column_count(f.tls, handle) {
		s.columns = append(s.columns, libc.GoString(sqlite.Xsqlite3_column_name(f.tls, handle, i)))
	}
	for i := range sqlite.Xsqlite3_bind_parameter_count(f.tls, handle) {
		s.isClock = append(s.isClock, sqlite.Xsqlite3_bind_parameter_name(f.tls, handle, i+1) != 0)
	}
	f.statements[query] = s
	return s, nil
}

func (f *sqliteFile) run(query string, args ...driver.NamedValue) (*answer, error) {
	s, err := f.prepare(query)
	if err != nil {
		return nil, err
	}
	defer sqlite.Xsqlite3_reset(f.tls, s.handle)
	for i, isClock := range s.isClock {
		if isClock {
			f.bind(s, int32(i+1), f.now())
			continue
		}
		f.bind(s, int32(i+1), args[0].Value)
		args = args[1:]
	}
	result := &answer{columns: s.columns}
	for {
		switch sqlite.Xsqlite3_step(f.tls, s.handle) {
		case sqlite.SQLITE_ROW:
			result.rows = append(result.rows, f.row(s))
		case sqlite.SQLITE_DONE:
			result.lastID, result.changed = sqlite.Xsqlite3_last_insert_rowid(f.tls, f.handle), int64(sqlite.Xsqlite3_changes(f.tls, f.handle))
			return result, nil
		default:
			return nil, f.failure(query)
		}
	}
}

// mustRun is run for the simulation's own statements.
func (f *sqliteFile) mustRun(query string, args ...int64) [][]driver.Value {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i].Value = arg
	}
	return must(f.run(query, named...)).rows
}

func (f *sqliteFile) bind(s *statement, position int32, value driver.Value) {
	const copyValue = ^uintptr(0) // This is SQLITE_TRANSIENT.
	switch value := value.(type) {
	case nil:
		sqlite.Xsqlite3_bind_null(f.tls, s.handle, position)
	case int64:
		sqlite.Xsqlite3_bind_int64(f.tls, s.handle, position, value)
	case bool:
		sqlite.Xsqlite3_bind_int64(f.tls, s.handle, position, libc.Bool64(value))
	case float64:
		sqlite.Xsqlite3_bind_double(f.tls, s.handle, position, value)
	case []byte:
		f.bind(s, position, string(value))
	case string:
		text := cString(value)
		sqlite.Xsqlite3_bind_text(f.tls, s.handle, position, text, int32(len(value)), copyValue)
		libc.Xfree(f.tls, text)
	default:
		panic(fmt.Sprintf("the simulated database cannot store a %T", value))
	}
}

func (f *sqliteFile) row(s *statement) []driver.Value {
	row := make([]driver.Value, len(s.columns))
	for i := range int32(len(row)) {
		switch sqlite.Xsqlite3_column_type(f.tls, s.handle, i) {
		case sqlite.SQLITE_NULL:
		case sqlite.SQLITE_INTEGER:
			row[i] = sqlite.Xsqlite3_column_int64(f.tls, s.handle, i)
		case sqlite.SQLITE_FLOAT:
			row[i] = sqlite.Xsqlite3_column_double(f.tls, s.handle, i)
		default:
			text := sqlite.Xsqlite3_column_text(f.tls, s.handle, i)
			row[i] = string(libc.GoBytes(text, int(sqlite.Xsqlite3_column_bytes(f.tls, s.handle, i))))
		}
	}
	return row
}
