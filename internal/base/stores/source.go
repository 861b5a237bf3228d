package stores

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"
)

const sourceIOTimeout = time.Minute

// OpenSource connects to another program's MySQL database, for an import to read. Its errors never hold the password.
func OpenSource(ctx context.Context, dsn string) (*sql.DB, error) {
	settings, err := parseDSN("--source", dsn, "database")
	if err != nil {
		return nil, err
	}
	// The driver sends an option that it does not know to the server, as a variable to set. Among
	// those of a JDBC address is the password, which the server would quote in its refusal.
	if len(settings.Params) > 0 {
		return nil, errors.New("--source: has an option that the driver does not know: leave out those of a JDBC address, and put the user and password before the @")
	}
	settings.Timeout = cmp.Or(settings.Timeout, startupConnectTimeout)
	settings.ReadTimeout = cmp.Or(settings.ReadTimeout, sourceIOTimeout)
	if err := settings.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin")); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, fmt.Errorf("--source: %w", err)
	}
	pool := sql.OpenDB(sessionConnector{connector, settings.Timeout, []string{"SET SESSION TRANSACTION READ ONLY"}})
	if err := pool.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("--source: cannot connect to %s: %w", settings.Addr, err), pool.Close())
	}
	return pool, nil
}
