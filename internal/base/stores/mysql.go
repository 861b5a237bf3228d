package stores

import (
	"cmp"
	"context"
	"crypto/sha256"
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

	"github.com/belfry/belfry/migrations"
)

const (
	mysqlPoolSize       = 24
	mysqlConnectTimeout = 2 * time.Second
	mysqlIOTimeout      = 10 * time.Second

	startupConnectTimeout = 10 * time.Second
	migrationLockWait     = time.Hour
)

// The driver quotes the parts of a DSN that it cannot read. In one of this shape, no part of the
// password can be among them.
var dsnShape = regexp.MustCompile(`^(.*@)?((tcp[46]?|unix)(\([^@]*\))?)?/[^/@?]*(\?[^/]*)?$`)

func mysqlSettings(cfg Config) (*mysql.Config, error) {
	dsn := strings.TrimSpace(cfg.MySQL)
	if !dsnShape.MatchString(dsn) || strings.HasPrefix(dsn, "mysql://") {
		return nil, errors.New("--mysql: must look like user:password@tcp(host:3306)/database, with any / in an option written as %2F")
	}
	settings, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("--mysql: %w", err)
	}
	if settings.DBName == "" {
		return nil, errors.New("--mysql: names no database: add one after the slash, as in user:password@tcp(host:3306)/belfry")
	}
	if cfg.MySQLCA != "" {
		roots, err := readAuthorities(cfg.MySQLCA)
		if err != nil {
			return nil, fmt.Errorf("--mysql-ca: %w", err)
		}
		settings.TLS = &tls.Config{RootCAs: roots}
		settings.AllowFallbackToPlaintext = false
	}
	settings.Logger = &mysql.NopLogger{}
	settings.InterpolateParams = true // Batches vary in size, so preparing them only adds round trips.
	settings.ClientFoundRows = true
	settings.CheckConnLiveness = true
	settings.RejectReadOnly = true // After a failover, leave the demoted server.
	settings.MultiStatements = false
	settings.ColumnsWithAlias = false
	return settings, settings.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin"))
}

func (s *Stores) openMySQL(ctx context.Context, settings *mysql.Config, idle time.Duration) error {
	if err := migrateMySQL(ctx, settings); err != nil {
		return err
	}
	settings.ReadTimeout = cmp.Or(settings.ReadTimeout, mysqlIOTimeout)
	settings.WriteTimeout = cmp.Or(settings.WriteTimeout, mysqlIOTimeout)
	pool, err := newMySQLPool(settings, cmp.Or(settings.Timeout, mysqlConnectTimeout), idle)
	if err != nil {
		return err
	}
	s.onClose(pool.Close)
	pool.SetMaxOpenConns(mysqlPoolSize)
	pool.SetMaxIdleConns(mysqlPoolSize)
	pool.SetConnMaxIdleTime(idle / 3) // The pool looks only once a second.
	// With no look at the version, GORM writes the same SQL for MySQL and MariaDB.
	return s.useSQL(gormmysql.New(gormmysql.Config{
		Conn: pool, SkipInitializeWithVersion: true, DontSupportForShareClause: true,
	}))
}

// migrateMySQL has a connection of its own, with no I/O timeout. Closing it frees the lock.
func migrateMySQL(ctx context.Context, settings *mysql.Config) (err error) {
	settings = settings.Clone()
	settings.ReadTimeout, settings.WriteTimeout = 0, 0
	pool, err := newMySQLPool(settings, max(settings.Timeout, startupConnectTimeout), time.Minute)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	pool.SetMaxOpenConns(1)
	if err := pool.PingContext(ctx); err != nil {
		return fmt.Errorf("cannot connect to %s: %w", settings.Addr, err)
	}

	// Lock names are server-wide, and at most 64 characters.
	lock := fmt.Sprintf("belfry-migrations-%.16x", sha256.Sum256([]byte(settings.DBName)))
	var locked sql.NullBool
	err = pool.QueryRowContext(ctx, "SELECT GET_LOCK(?, ?)", lock, int(migrationLockWait.Seconds())).Scan(&locked)
	if err != nil {
		return fmt.Errorf("cannot take the migration lock: %w", err)
	}
	if !locked.Bool {
		return errors.New("another node has held the migration lock for an hour")
	}
	if err := migrations.MySQL(ctx, pool); err != nil {
		return fmt.Errorf("cannot bring the tables up to date: %w", err)
	}
	return nil
}

func newMySQLPool(settings *mysql.Config, connectTimeout, idle time.Duration) (*sql.DB, error) {
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}
	// A wait for a row lock outlasts the frozen node that holds it.
	variables := fmt.Sprintf("SET autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', "+
		"wait_timeout = %[1]d, net_read_timeout = %[1]d, net_write_timeout = %[1]d, innodb_lock_wait_timeout = %[1]d + 2",
		int(math.Ceil(idle.Seconds())))
	return sql.OpenDB(sessionConnector{connector, connectTimeout, []string{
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
