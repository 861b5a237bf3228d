package stores

import (
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/seal"
)

const (
	// Rows are read a page at a time, sealed or not, so that no statement outlasts the I/O timeout.
	resealPage = 500

	resealStatementBytes = 1 << 20 // Far below max_allowed_packet.
	resealMySQLRows      = 100     // A CASE is searched from its top for every row.
	resealSQLiteRows     = 1       // There is no round trip to save.
)

// resealing moves sealed text from one key to another, within one transaction.
type resealing struct {
	tx                   *gorm.DB
	old, next            *seal.Sealer
	resealed, unreadable int
}

type sealedRow struct {
	key  []any
	text string
}

func (r *resealing) column(c sealedColumn) error {
	var after []any
	for {
		rows, err := c.page(r.tx, after)
		if err != nil || len(rows) == 0 {
			return err
		}
		changed, err := r.reseal(rows)
		if err != nil {
			return err
		}
		if err := c.write(r.tx, changed); err != nil {
			return err
		}
		after = rows[len(rows)-1].key
	}
}

// reseal returns the rows that need writing, with their new text.
func (r *resealing) reseal(rows []sealedRow) (changed []sealedRow, err error) {
	for _, row := range rows {
		if row.text == "" || r.next.Opens(row.text) {
			continue
		}
		plain, err := r.old.Open(row.text)
		if err != nil {
			r.unreadable++
			continue
		}
		row.text, err = r.next.Seal(plain)
		if err != nil {
			return nil, err
		}
		changed = append(changed, row)
	}
	r.resealed += len(changed)
	return changed, nil
}

// page reads the rows that follow a key, or the first ones for nil.
func (c sealedColumn) page(tx *gorm.DB, after []any) (page []sealedRow, err error) {
	key := strings.Join(c.key, ", ")
	query := tx.Table(c.table).Select(key + ", " + c.column).Order(key).Limit(resealPage)
	switch len(after) {
	case 1:
		query = query.Where(key+" > ?", after[0])
	case 2: // MySQL uses no index to compare a pair with a pair.
		query = query.Where(fmt.Sprintf("%[1]s >= ? AND (%[1]s > ? OR %[2]s > ?)", c.key[0], c.key[1]), after[0], after[0], after[1])
	}
	rows, err := query.Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row sealedRow
		numbers := make([]int64, len(c.key))
		var targets []any
		for i := range numbers {
			targets = append(targets, &numbers[i])
		}
		if err := rows.Scan(append(targets, &row.text)...); err != nil {
			return nil, err
		}
		for _, number := range numbers {
			row.key = append(row.key, number)
		}
		page = append(page, row)
	}
	return page, rows.Err()
}

// write stores the rows' texts, many to a statement.
func (c sealedColumn) write(tx *gorm.DB, rows []sealedRow) error {
	most := resealSQLiteRows
	if tx.Name() == "mysql" {
		most = resealMySQLRows
	}
	isRow := "(" + strings.Join(c.key, " = ? AND ") + " = ?)"
	for len(rows) > 0 {
		var cases, keys []any
		count := 0
		for size := 0; count < min(len(rows), most) && size < resealStatementBytes; count++ {
			row := rows[count]
			cases = append(append(cases, row.key...), row.text)
			keys = append(keys, row.key...)
			size += len(row.text)
		}
		statement := fmt.Sprintf("UPDATE %s SET %s = CASE%s END WHERE %s",
			c.table, c.column, strings.Repeat(" WHEN "+isRow+" THEN ?", count), isRow+strings.Repeat(" OR "+isRow, count-1))
		if err := tx.Exec(statement, append(cases, keys...)...).Error; err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}
