package store

import "database/sql"

// Line is the waiting executions of one lane that need the same ability and pool. A node shares its free
// slots among the lines that it can serve, so a long line holds up no other.
type Line struct {
	Lane Lane
	// FrozenBy is the freeze that has set the executions aside, or 0. They are taken again once it has ended.
	FrozenBy ID
	Pool     string // Its key, or empty. An execution with a pool and an owner takes one of its places.
	Need     string
}

// Lane keeps kinds of waiting apart, so that a due time never stands behind a crowd of retries.
type Lane int

// The lanes.
const (
	FirstAttempts Lane = iota // These include the executions that were handed or taken over.
	Retries
)

// Gathering is the lane of the executions that wait for their parts. No node takes from it.
const Gathering Lane = 9

// Place is where a waiting execution stands in its line.
type Place struct {
	NotBefore int64
	QueueKey
}

// linePage is how many rows are read at a time to find the lines. A line that is longer costs one
// query however long it is, since the next query starts at the next line.
const linePage = 100

// LineFronts returns every line of jobs' executions, with the time from which its first execution can be taken.
func (s *Session) LineFronts() (map[Line]int64, error) { return s.lineFronts(FirstAttempts, Retries) }

// TaskLineFronts is LineFronts for the lines of tasks.
func (s *Session) TaskLineFronts() (map[Line]int64, error) { return s.lineFronts(TaskLane) }

func (s *Session) lineFronts(lanes ...Lane) (map[Line]int64, error) {
	scan := func(rows *sql.Rows, r *QueueRow) error {
		return rows.Scan(&r.Lane, &r.FrozenBy, &r.Pool, &r.Need, &r.NotBefore)
	}
	fronts := map[Line]int64{}
	for _, lane := range lanes {
		for last, more := (Line{Lane: lane}), true; more; {
			condition, args := s.linesAfter(last)
			rows, err := selectPlain(s, scan, "SELECT lane, frozen_by, pool, need, not_before FROM "+s.through("belfry_queue", "queue_lines")+
				" WHERE owner = '' AND "+condition+" ORDER BY frozen_by, pool, need, not_before LIMIT ?", append(args, linePage)...)
			if err != nil {
				return nil, err
			}
			for i := range rows {
				if rows[i].Line != last {
					last = rows[i].Line
					fronts[last] = rows[i].NotBefore
				}
			}
			more = len(rows) == linePage
		}
	}
	return fronts, nil
}

// linesAfter is the condition for the later lines of a line's lane, in the form that each database
// seeks to. SQLite would read through the whole line to find what is greater, so it is given the next text.
func (s *Session) linesAfter(line Line) (condition string, args []any) {
	lane, frozenBy := int64(line.Lane), int64(line.FrozenBy)
	if s.onMySQL() {
		return "lane = ? AND (frozen_by > ? OR frozen_by = ? AND pool > ? OR frozen_by = ? AND pool = ? AND need > ?)",
			[]any{lane, frozenBy, frozenBy, line.Pool, frozenBy, line.Pool, line.Need}
	}
	return "lane = ? AND (frozen_by, pool, need) >= (?, ?, ?)", []any{lane, frozenBy, line.Pool, line.Need + "\x01"}
}

// ReadyInLine returns the next executions of a line that can be taken now, after a place that may be zero.
func (s *Session) ReadyInLine(line Line, after Place, now int64, limit int) ([]Place, error) {
	query := s.from("belfry_queue", "queue_lines").Select("not_before, job_id, slot").
		Where("owner = '' AND lane = ? AND frozen_by = ? AND pool = ? AND need = ?", line.Lane, line.FrozenBy, line.Pool, line.Need).
		Where("not_before BETWEEN ? AND ?", after.NotBefore, now)
	var position []any
	if after != (Place{}) {
		position = []any{after.NotBefore, after.JobID, after.Slot}
	}
	return all[Place](keyset(query, []string{"not_before", "job_id", "slot"}, position, false).Limit(limit))
}

// CountWaiting counts the executions of each job that wait for a node or for their parts. Those of a backlog have a bound of their own.
func (s *Session) CountWaiting(jobIDs []ID) (map[ID]int, error) {
	return s.countByJob(jobIDs, "LENGTH(owner) = 0 AND backlog_id = 0") // LENGTH keeps SQLite off the index on owner.
}

func (s *Session) countByJob(jobIDs []ID, condition string, args ...any) (map[ID]int, error) {
	type jobCount struct {
		JobID ID
		Total int
	}
	rows, err := gather(jobIDs, func(part []int64) ([]jobCount, error) {
		return all[jobCount](s.from("belfry_queue", "PRIMARY").Select("job_id, COUNT(*) AS total").
			Where("job_id IN ? AND "+condition, append([]any{part}, args...)...).Group("job_id"))
	})
	counts := make(map[ID]int, len(rows))
	for _, row := range rows {
		counts[row.JobID] = row.Total
	}
	return counts, err
}
