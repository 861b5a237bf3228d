package stores_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestAPipelinedTransactionIsWholeOrAbsent(t *testing.T) {
	s := testserver.Open(t).ForEngine()
	pool, err := s.DB.DB()
	must(t, err)
	pool.SetMaxOpenConns(1) // A transaction that was left open would then show in the next case.
	add := func(tx *gorm.DB, name string) error { return stores.Write(tx, addRole, name, "made here") }
	made := func(db *gorm.DB) (names []string, err error) {
		err = db.Table("belfry_roles").Where("description = ?", "made here").Order("name").Pluck("name", &names).Error
		return names, err
	}
	errGivenUp := errors.New("given up")
	const awkward = `a'; COMMIT; -- ?\`

	for _, c := range []struct {
		name     string
		work     func(tx *gorm.DB, cancel func()) error
		expected func(error) bool
		stored   []string
	}{
		{"texts stay texts", func(tx *gorm.DB, _ func()) error {
			return cmp.Or(add(tx, awkward), add(tx, "b"))
		}, isNil, []string{awkward, "b"}},
		{"a query sees the writes before it", func(tx *gorm.DB, _ func()) error {
			must(t, add(tx, "a"))
			names, err := made(tx)
			return cmp.Or(err, add(tx, fmt.Sprint("saw ", names)))
		}, isNil, []string{"a", "saw [a]"}},
		{"a statement counts its own rows", func(tx *gorm.DB, _ func()) error {
			must(t, add(tx, "a"))
			deleted := tx.Exec("DELETE FROM belfry_roles WHERE name = 'none'")
			return cmp.Or(deleted.Error, add(tx, fmt.Sprint("deleted ", deleted.RowsAffected)))
		}, isNil, []string{"a", "deleted 0"}},
		{"a failed write stops the commit", func(tx *gorm.DB, _ func()) error {
			return cmp.Or(add(tx, "a"), add(tx, "a"))
		}, stores.IsDuplicate, nil},
		{"a failed write fails the next query", func(tx *gorm.DB, _ func()) error {
			written := cmp.Or(add(tx, "a"), add(tx, "a"))
			_, read := made(tx)
			return cmp.Or(written, read, errGivenUp)
		}, stores.IsDuplicate, nil},
		{"an error undoes what was sent", func(tx *gorm.DB, _ func()) error {
			must(t, add(tx, "a"))
			_, err := made(tx)
			return cmp.Or(err, errGivenUp)
		}, func(err error) bool { return errors.Is(err, errGivenUp) }, nil},
		{"so does a cancel", func(tx *gorm.DB, cancel func()) error {
			must(t, add(tx, "a"))
			_, err := made(tx)
			cancel()
			return err
		}, func(err error) bool { return errors.Is(err, context.Canceled) }, nil},
		{"writes may add up to more than a packet", func(tx *gorm.DB, _ func()) error {
			long := strings.Repeat("x", 900_000)
			for range 80 {
				must(t, stores.Write(tx, "DELETE FROM belfry_roles WHERE description = ?", long))
			}
			return add(tx, "a")
		}, isNil, []string{"a"}},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := s.TransactPipelined(ctx, func(tx *gorm.DB, _ int64) error { return c.work(tx, cancel) })
		cancel()
		stored, readErr := made(s.DB)
		must(t, readErr)
		if !c.expected(err) || !slices.Equal(stored, c.stored) {
			t.Errorf("%s: got %v and stored %q, want %q", c.name, err, stored, c.stored)
		}
		must(t, s.DB.Exec("DELETE FROM belfry_roles WHERE description = 'made here'").Error)
	}
}

func isNil(err error) bool { return err == nil }
