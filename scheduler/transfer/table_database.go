package transfer

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/belfry/belfry/internal/base/stores"
)

// readDatabase reads the table where its scheduler keeps it. Each row's line is its place in the order of ids.
func (t table) readDatabase(ctx context.Context, dsn string) (contents, error) {
	db, err := stores.OpenSource(ctx, dsn)
	if err != nil {
		return contents{}, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, t.query)
	if err != nil {
		return contents{}, t.unreadable(err)
	}
	defer rows.Close()
	headings, err := rows.Columns()
	if err != nil {
		return contents{}, t.unreadable(err)
	}
	h, _ := t.headerOf(1, headings) // take names the columns that it lacks.
	reader := t.newReader()
	if err := reader.take(h, t.scanAll(rows, len(headings))); err != nil {
		return contents{}, err
	}
	if err := rows.Err(); err != nil {
		return contents{}, t.unreadable(err)
	}
	return reader.finish(), nil
}

func (t table) unreadable(err error) error {
	return fmt.Errorf("--source: cannot read %s: %w", t.name, err)
}

func (t table) scanAll(rows *sql.Rows, width int) records {
	return func(yield func(record, error) bool) {
		values, targets := make([]sql.NullString, width), make([]any, width)
		for i := range values {
			targets[i] = &values[i]
		}
		r := record{cells: make([]string, width), exact: true}
		for rows.Next() {
			if err := rows.Scan(targets...); err != nil {
				yield(record{}, t.unreadable(err))
				return
			}
			for i, value := range values {
				r.cells[i] = value.String
			}
			r.line++
			if !yield(r, nil) {
				return
			}
		}
	}
}
