package store

import (
	"database/sql"
	"slices"
)

// rowsMeasured is how many of a job's latest executions say how long it usually takes.
const rowsMeasured = 10

// UsualDurations returns the median duration of the successes among each job's latest executions, where it has any.
func (s *Session) UsualDurations(jobIDs []ID) (map[ID]int64, error) {
	type timing struct {
		JobID                 ID
		Status                Status
		StartedAt, FinishedAt int64
	}
	scan := func(rows *sql.Rows, t *timing) error {
		return rows.Scan((*int64)(&t.JobID), (*string)(&t.Status), &t.StartedAt, &t.FinishedAt)
	}
	rows, err := unionWith(s, jobIDs, s.newestOfJob("job_id, status, started_at, finished_at", outsideBackfills),
		func(id int64) []any { return []any{id, rowsMeasured, 0} },
		func(query string, args []any) ([]timing, error) { return selectPlain(s, scan, query, args...) })
	measured := map[ID][]int64{}
	for i := range rows {
		if row := &rows[i]; row.Status == Success && row.StartedAt != 0 {
			measured[row.JobID] = append(measured[row.JobID], max(row.FinishedAt-row.StartedAt, 1))
		}
	}
	usual := make(map[ID]int64, len(measured))
	for id, durations := range measured {
		slices.Sort(durations)
		usual[id] = durations[len(durations)/2]
	}
	return usual, err
}
