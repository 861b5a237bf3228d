package stores

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"

	"github.com/belfry/belfry/migrations"
)

const (
	mysqlPageConnections   = 12
	mysqlEngineConnections = 20

	mysqlConnectTimeout = 2 * time.Second
	mysqlIOTimeout      = 10 * time.Second

	startupConnectTimeout = 10 * time.Second

	// tableLockWait is shorter than mysqlIOTimeout, so that a locked table gives the server's own
	// error, and leaves no statement waiting on the server after its connection has gone.
	tableLockWait     = 3 * time.Second
	migrationLockWait = time.Hour
)

// The driver quotes the parts of a DSN that it cannot read. In one of this shape, no part of the
// password can be among them.
var dsnShape = regexp.MustCompile(`^(.*@)?((tcp[46]?|unix)(\([^@]*\))?)?/[^/@?]*(\?[^/]*)?$`)

// parseDSN reads the DSN that a flag gave. Its errors show a database of the given name.
func parseDSN(flag, dsn, example string) (*mysql.Config, error) {
	dsn = strings.TrimSpace(dsn)
	if !dsnShape.MatchString(dsn) || strings.HasPrefix(dsn, "mysql://") {
		return nil, fmt.Errorf("%s: must look like user:password@tcp(host:3306)/database, with any / in an option written as %%2F", flag)
	}
	settings, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if settings.DBName == "" {
		return nil, fmt.Errorf("%s: names no database: add one after the slash, as in user:password@tcp(host:3306)/%s", flag, example)
	}
	settings.Logger = &mysql.NopLogger{}
	return settings, nil
}

func mysqlSettings(cfg Config) (*mysql.Config, error) {
	settings, err := parseDSN("--mysql", cfg.MySQL, "belfry")
	if err != nil {
		return nil, err
	}
	if cfg.MySQLCA != "" {
		roots, err := readAuthorities(cfg.MySQLCA)
		if err != nil {
			return nil, fmt.Errorf("--mysql-ca: %w", err)
		}
		settings.TLS = &tls.Config{RootCAs: roots}
		settings.AllowFallbackToPlaintext = false
	}
	settings.InterpolateParams = true // Batches vary in size, so preparing them only adds round trips.
	settings.ClientFoundRows = true
	settings.CheckConnLiveness = true
	settings.RejectReadOnly = true // After a failover, leave the demoted server.
	settings.MultiStatements = false
	settings.ColumnsWithAlias = false
	return settings, settings.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin"))
}

func (s *Stores) openMySQL(ctx context.Context, settings *mysql.Config, idle time.Duration) (err error) {
	if err := migrateMySQL(ctx, settings, idle); err != nil {
		return err
	}
	settings.ReadTimeout = cmp.Or(settings.ReadTimeout, mysqlIOTimeout)
	settings.WriteTimeout = cmp.Or(settings.WriteTimeout, mysqlIOTimeout)
	s.DB, err = s.connectMySQL(settings, idle, mysqlPageConnections)
	if err != nil {
		return err
	}
	// No page or API call runs its queries on these connections, so only they take several statements at once.
	pipelined := settings.Clone()
	pipelined.MultiStatements = true
	s.engineDB, err = s.connectMySQL(pipelined, idle, mysqlEngineConnections)
	return err
}

func (s *Stores) connectMySQL(settings *mysql.Config, idle time.Duration, connections int) (*gorm.DB, error) {
	pool, err := newMySQLPool(settings, sessionTimeouts{
		connect: cmp.Or(settings.Timeout, mysqlConnectTimeout), idle: idle, tableLock: tableLockWait,
		rowLock: idle + 2*time.Second, // A wait for a row lock outlasts the frozen node that holds it.
	})
	if err != nil {
		return nil, err
	}
	s.onClose(pool.Close)
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	pool.SetConnMaxIdleTime(idle / 3) // The pool looks only once a second.
	// With no look at the version, GORM writes the same SQL for MySQL and MariaDB.
	return openGORM(gormmysql.New(gormmysql.Config{
		Conn: pool, SkipInitializeWithVersion: true, DontSupportForShareClause: true,
	}))
}

// migrateMySQL has connections of its own, which have no I/O timeout and wait long for locks.
func migrateMySQL(ctx context.Context, settings *mysql.Config, idle time.Duration) (err error) {
	settings = settings.Clone()
	settings.ReadTimeout, settings.WriteTimeout = 0, 0
	// The server drops a frozen migrator's connection before another node can take its lock.
	silence, lease := 2*idle, 3*idle
	pool, err := newMySQLPool(settings, sessionTimeouts{
		connect: max(settings.Timeout, startupConnectTimeout), idle: silence, tableLock: migrationLockWait, rowLock: migrationLockWait,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	if err := pool.PingContext(ctx); err != nil {
		return fmt.Errorf("cannot connect to %s: %w", settings.Addr, err)
	}
	if err := migrations.MySQL(ctx, pool, lease); err != nil {
		return fmt.Errorf("cannot bring the tables up to date: %w", err)
	}
	return nil
}

// sessionTimeouts say how long a session may take to connect, stay silent, and wait for each kind of lock.
type sessionTimeouts struct{ connect, idle, tableLock, rowLock time.Duration }

func newMySQLPool(settings *mysql.Config, timeouts sessionTimeouts) (*sql.DB, error) {
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}
	seconds := func(d time.Duration) int { return int(math.Ceil(d.Seconds())) }
	variables := fmt.Sprintf("SET autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', "+
		"wait_timeout = %[1]d, net_read_timeout = %[1]d, net_write_timeout = %[1]d, lock_wait_timeout = %[2]d, innodb_lock_wait_timeout = %[3]d",
		seconds(timeouts.idle), seconds(timeouts.tableLock), seconds(timeouts.rowLock))
	return sql.OpenDB(sessionConnector{connector, timeouts.connect, []string{
		variables,
		// MySQL and MariaDB have different names for this variable, but share the statement.
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
	}}), nil
}

// sessionConnector bounds the whole handshake, and makes every session alike whatever the
// server's defaults.
type sessionConnector struct {
	driver.Connector
	timeout    time.Duration
	statements []string
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range c.statements {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}
