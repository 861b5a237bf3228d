package episode

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// These are the timeouts that Belfry gives its sessions on MySQL.
const (
	idleTransaction = 3 * time.Second
	lockWait        = 5 * time.Second
	sqlReadTimeout  = 10 * time.Second
)

var (
	errBadStatement = errors.New("the database refused a statement")
	errLockWait     = &mysql.MySQLError{Number: 1205, Message: "lock wait timeout exceeded"}
	errDeadlock     = &mysql.MySQLError{Number: 1213, Message: "deadlock found"}
	errDiskFull     = &mysql.MySQLError{Number: 1114, Message: "the table is full"}
)

// database is a SQL server: SQLite, behind sessions that time out and fail as MySQL's do. It has one lock
// for all rows, so transactions never interleave. Statements outside a transaction read what is committed.
type database struct {
	server
	world          *world
	writer, reader *sqliteFile
	lock           chan struct{} // It holds a value while a session is writing.
	uncommitted    bool          // The writer has changes that others must not see.
	full           bool          // It refuses to store executions.
}

func newDatabase(w *world, path string) *database {
	d := &database{server: server{name: "database"}, world: w, lock: make(chan struct{}, 1)}
	now := func() int64 { return d.now().UnixMilli() }
	d.writer, d.reader = openSQLite(path, now), openSQLite(path, now)
	return d
}

// committed returns a connection that sees no open transaction. The writer is preferred, since its cache is never stale.
func (d *database) committed() *sqliteFile {
	if d.uncommitted {
		return d.reader
	}
	return d.writer
}

// session is the server's end of a connection.
type session struct {
	*database
	connection    *connection
	requests      chan func()
	inTransaction bool
	victim        string // The last statement, if it met a deadlock.
}

// serve does what the client asks, in order, until the connection ends. A request that was sent before then still arrives.
func (s *session) serve() {
	defer s.rollBack()
	idle := time.NewTimer(time.Hour)
	for {
		idle.Stop()
		if s.inTransaction {
			idle.Reset(idleTransaction)
		}
		select {
		case request := <-s.requests:
			request()
		case <-idle.C:
			s.connection.close()
			return
		case <-s.connection.closed:
			return
		}
	}
}

// answer executes a statement, unless that is a deadlock's victim. MySQL then rolls the whole transaction
// back, and would commit each later statement by itself.
func (s *session) answer(query string, args []driver.NamedValue) (*answer, error) {
	if query != "ROLLBACK" && s.victim != "" {
		s.world.violate("a transaction went on after a deadlock had ended it at %q", s.victim)
	}
	s.victim = ""
	if query != "ROLLBACK" && query != "COMMIT" && s.inTransaction && s.world.strikes(s.connection.process, deadlock) {
		s.rollBack()
		s.victim = query
		return nil, errDeadlock
	}
	result, err := s.execute(query, args)
	if errors.Is(err, errBadStatement) {
		s.world.violate("%v", err)
	}
	return result, err
}

func (s *session) execute(query string, args []driver.NamedValue) (*answer, error) {
	isRead := strings.EqualFold(query[:min(len(query), len("SELECT"))], "SELECT")
	switch {
	case query == "BEGIN":
		return &answer{}, s.begin()
	case query == "COMMIT":
		s.commit()
		return &answer{}, nil
	case query == "ROLLBACK":
		s.rollBack()
		return &answer{}, nil
	case s.inTransaction && isRead:
		return s.writer.run(query, args...)
	case s.inTransaction:
		return s.write(query, args)
	case isRead:
		return s.committed().run(query, args...)
	}
	if err := s.begin(); err != nil {
		return nil, err
	}
	defer s.commit()
	return s.write(query, args)
}

func (s *session) write(query string, args []driver.NamedValue) (*answer, error) {
	if s.full && strings.Contains(query, "belfry_executions") {
		return nil, errDiskFull
	}
	s.uncommitted = true
	return s.writer.run(query, args...)
}

func (s *session) begin() error {
	select {
	case s.lock <- struct{}{}:
	case <-time.After(lockWait):
		return errLockWait
	}
	s.inTransaction = true
	s.writer.mustRun("BEGIN")
	return nil
}

func (s *session) commit() {
	wrote := s.inTransaction && s.uncommitted
	s.end("COMMIT")
	if wrote {
		s.world.noteChanges()
		s.world.checkWaiting()
	}
}

func (s *session) rollBack() { s.end("ROLLBACK") }

func (s *session) end(statement string) {
	if s.inTransaction {
		s.writer.mustRun(statement)
		s.inTransaction, s.uncommitted = false, false
		<-s.lock
	}
}

// sqlConnector connects one process to the database.
type sqlConnector struct{ process *process }

func (sqlConnector) Driver() driver.Driver { return nil }

func (c sqlConnector) Connect(ctx context.Context) (driver.Conn, error) {
	d := c.process.world.database
	connection, err := c.process.connect(ctx, &d.server)
	if err != nil {
		return nil, err
	}
	s := &session{database: d, connection: connection, requests: make(chan func())}
	go s.serve()
	return &sqlConn{session: s, connection: connection}, nil
}

// sqlConn is the client's end of a connection, and its transaction. Like MySQL's driver, it is of no further use after a call that got no reply.
type sqlConn struct {
	session    *session
	connection *connection
	broken     bool
	// transaction is the context of the open transaction.
	transaction context.Context
}

func (c *sqlConn) call(ctx context.Context, query string, args []driver.NamedValue) (*answer, error) {
	p := c.connection.process
	p.awaitTurn()
	if c.broken {
		return nil, driver.ErrBadConn
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var result *answer
	var refusal error
	trip := c.connection.newTrip(query)
	replied := make(chan struct{})
	request := func() {
		if !trip.deliverRequest() {
			return
		}
		result, refusal = c.session.answer(query, args)
		if trip.deliverReply() {
			close(replied)
		}
	}
	select {
	case c.session.requests <- request:
	case <-c.connection.closed:
	}
	if err := c.connection.await(ctx, replied, sqlReadTimeout); err != nil {
		c.broken = true
		c.connection.hangUp()
		return nil, err
	}
	return result, refusal
}

func (c *sqlConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return c.call(ctx, query, args)
}

func (c *sqlConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return c.call(ctx, query, args)
}

func (c *sqlConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	_, err := c.call(ctx, "BEGIN", nil)
	c.transaction = ctx
	return c, err
}

func (c *sqlConn) Commit() error {
	_, err := c.call(c.transaction, "COMMIT", nil)
	if err != nil { // The transaction may still be open.
		c.broken = true
	}
	return err
}

func (c *sqlConn) Rollback() error {
	_, err := c.call(context.Background(), "ROLLBACK", nil)
	return err
}

func (c *sqlConn) IsValid() bool { return !c.broken && !c.connection.isClosed() }

func (c *sqlConn) ResetSession(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

func (c *sqlConn) Close() error {
	c.connection.hangUp()
	return nil
}

func (c *sqlConn) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }
func (c *sqlConn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }

func (a *answer) LastInsertId() (int64, error) { return a.lastID, nil }
func (a *answer) RowsAffected() (int64, error) { return a.changed, nil }
func (a *answer) Columns() []string            { return a.columns }
func (a *answer) Close() error                 { return nil }

func (a *answer) Next(into []driver.Value) error {
	if len(a.rows) == 0 {
		return io.EOF
	}
	copy(into, a.rows[0])
	a.rows = a.rows[1:]
	return nil
}
