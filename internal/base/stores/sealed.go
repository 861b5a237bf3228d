package stores

import "gorm.io/gorm"

// sealedColumn is a place where secrets rest.
type sealedColumn struct {
	table, column string
	key           []string // The table's primary key.
	// holder is what to call a row whose secret a person can enter again, as an SQL expression. Such a
	// row has an id and a name. It is empty for a table that keeps copies of a job's secrets, or those of tasks.
	holder string
}

// sealedColumns must list every column that holds sealed text, since a rotation reseals only these.
var sealedColumns = []sealedColumn{
	{"belfry_jobs", "secrets", []string{"id"}, "CASE deleted_in WHEN 0 THEN 'job' ELSE 'deleted job' END"},
	{"belfry_agents", "api_key", []string{"id"}, "'agent'"},
	{"belfry_alert_channels", "credentials", []string{"id"}, "'alert channel'"},
	{"belfry_secrets", "value", []string{"id"}, "'named secret'"},
	{"belfry_queue", "secrets", []string{"job_id", "slot"}, ""},
	{"belfry_worker_attempts", "secrets", []string{"execution_id", "attempt"}, ""},
	{"belfry_job_versions", "secrets", []string{"job_id", "number"}, ""},
	{"belfry_tasks", "secrets", []string{"execution_id"}, ""},
	{"belfry_task_arrivals", "secrets", []string{"execution_id"}, ""},
}

// copiesLookedAt bounds the search for secrets in a table of copies, which may have millions of rows and none.
const copiesLookedAt = 10_000

// Sealed is a stored secret, and what it belongs to. A copy has only its text.
type Sealed struct{ Holder, ID, Name, Text string }

// sealed reads at most limit secrets from each column, or all for -1.
func sealed(db *gorm.DB, limit int) (all []Sealed, err error) {
	for _, c := range sealedColumns {
		selected := c.column + " AS text"
		if c.holder != "" {
			selected += ", id, name, " + c.holder + " AS holder"
		}
		rows := db.Table(c.table)
		if c.holder == "" {
			rows = db.Table("(?) AS newest", rows.Select(c.column).Order(c.key[0]+" DESC").Limit(copiesLookedAt))
		}
		var found []Sealed
		err := rows.Select(selected).Where(c.column + " <> ''").Limit(limit).Scan(&found).Error
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
