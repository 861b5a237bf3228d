package migrations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

const (
	nodesMigration         = 2 // It creates belfry_nodes.
	fenceMigration         = 6 // The first release cannot start once it is applied.
	compatibilityMigration = 7 // No later version runs before it is applied, so until then every node is an old one.
)

// raiseFence shuts the first release out. It looks for that release's nodes twice: first so that a
// refusal changes nothing, and then for a node that started just before the fence was up.
func (m *migrator) raiseFence(ctx context.Context, refuseOldNodes func(context.Context) error) error {
	applied, err := m.history.latest(ctx, m.db)
	if err != nil || applied < nodesMigration || applied >= compatibilityMigration {
		return err
	}
	if err := refuseOldNodes(ctx); err != nil {
		return err
	}
	if _, err := m.provider.UpTo(ctx, fenceMigration); err != nil {
		return err
	}
	return refuseOldNodes(ctx)
}

func (m *migrator) leasedNodes(ctx context.Context) ([]string, error) {
	return column[string](ctx, m.db, "SELECT DISTINCT name FROM belfry_nodes WHERE lease_until > "+m.dialect.now+" ORDER BY name")
}

func (m *migrator) refuseLeasedNodes(ctx context.Context) error {
	names, err := m.leasedNodes(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	return fmt.Errorf("%w. A node that was killed counts as running until its --lease has passed", stillRunning(names))
}

func stillRunning(nodes []string) error {
	where := ""
	if len(nodes) > 0 {
		where = " on " + strings.Join(nodes, ", ")
	}
	return fmt.Errorf("an older Belfry is still running%s, and cannot run beside this version: "+
		"stop every old node, back up the database, and then start this version", where)
}

// ErrTooOld means that a later version has changed the schema in a way that this one must not run on.
var ErrTooOld = errors.New("a newer Belfry has upgraded this database, and this version cannot use it")

// CheckCompatible fails with ErrTooOld if a later migration has said that this version must stop.
func CheckCompatible(ctx context.Context, db *sql.DB) error {
	var needed int64
	var advice string
	err := db.QueryRowContext(ctx, "SELECT needs_migration, advice FROM belfry_compatibility WHERE id = 1").Scan(&needed, &advice)
	if err != nil || needed <= latest() {
		return err
	}
	if advice == "" {
		advice = "Run the newer version, or restore the backup from before the upgrade"
	}
	return fmt.Errorf("%w (it needs migration %d, and this version ends at %d). %s", ErrTooOld, needed, latest(), advice)
}
