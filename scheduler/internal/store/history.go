package store

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/scheduler/job"
)

// ExecutionQuery picks executions. A zero field does not narrow it.
type ExecutionQuery struct {
	JobID       ID
	Status      Status
	Node        string
	Trigger     job.Trigger
	From, To    int64 // On ListedAt; To is left out.
	FinishedBy  int64 // It leaves out runs that finished later.
	OldestFirst bool
	After       *ExecutionPosition
	Among       *Among // It is nil for all groups, and with a JobID.

	kindIDs []ID // It keeps the tasks of these kinds, without going by the index by job.
}

// ExecutionPosition is an execution's place in history.
type ExecutionPosition struct {
	ListedAt int64 `json:"t"`
	ManualID ID    `json:"m"`
	ID       ID    `json:"i"`
}

// Position is where a list goes on after the execution.
func (e *Execution) Position() *ExecutionPosition {
	return &ExecutionPosition{ListedAt: e.ListedAt, ManualID: e.ManualID, ID: e.ID}
}

// probeDepth is how far each filter's index is counted, to find the one that narrows the most.
const probeDepth = 2000

type indexedFilter struct {
	index, column string
	value         any
}

func (q ExecutionQuery) filters() []indexedFilter {
	filters := []indexedFilter{{"executions_due", "job_id", q.JobID}, {"executions_status", "status", q.Status}}
	if both := failureKey(q.JobID, q.Status); both != "" && q.JobID != 0 {
		filters = []indexedFilter{{"executions_mishap", "mishap", both}}
	}
	filters = append(filters, indexedFilter{"executions_node", "node", q.Node}, indexedFilter{"executions_trigger", "triggered_by", q.Trigger})
	return slices.DeleteFunc(filters, func(f indexedFilter) bool {
		return f.value == ID(0) || f.value == "" || f.value == Status("") || f.value == job.Trigger("")
	})
}

func (s *Session) during(q ExecutionQuery, index string) *gorm.DB {
	return s.from("belfry_executions", index).Where("listed_at >= ? AND listed_at < ?", q.From, cmp.Or(q.To, Never))
}

// probe counts the rows of one filter in the query's period, up to probeDepth.
func (s *Session) probe(q ExecutionQuery, f indexedFilter) (int64, error) {
	return count(s.db.Table("(?) AS probe", s.during(q, f.index).Select("1").Where(f.column+" = ?", f.value).Limit(probeDepth)))
}

// matchingExecutions reads through the index of the rarest filter, which the optimizer, knowing
// only averages, does not find among ten failures and millions of successes.
func (s *Session) matchingExecutions(q ExecutionQuery) (*gorm.DB, error) {
	filters := q.filters()
	index, fewest := "executions_time", int64(probeDepth+1)
	for _, f := range filters {
		var rows int64
		if len(filters) > 1 {
			var err error
			if rows, err = s.probe(q, f); err != nil {
				return nil, err
			}
		}
		if rows < fewest {
			index, fewest = f.index, rows
		}
	}
	return s.matchingThrough(q, index), nil
}

func (s *Session) matchingThrough(q ExecutionQuery, index string) *gorm.DB {
	query := s.during(q, index)
	for _, f := range q.filters() {
		// The plus keeps SQLite off the index on triggers, where the tasks that wait stand with the rest.
		if f.value == job.TriggerTask && f.index != index {
			f.column = "+" + f.column
		}
		query = query.Where(f.column+" = ?", f.value)
	}
	if q.kindIDs != nil { // The plus keeps SQLite off the index by job.
		query = query.Where("+job_id IN ?", keys(q.kindIDs))
	}
	if q.FinishedBy != 0 { // A range finishes again with each due time that joins it.
		query = query.Where("(finished_at <= ? OR status IN ? AND attempt = 0)", q.FinishedBy, []Status{Skipped, Missed})
	}
	var after ExecutionPosition
	if q.After != nil {
		after = *q.After
	}
	columns, values := []string{"listed_at", "id"}, []any{after.ListedAt, after.ID}
	if q.JobID != 0 {
		columns, values = []string{"listed_at", "manual_id"}, []any{after.ListedAt, after.ManualID}
	}
	if q.After == nil {
		values = nil
	}
	return keyset(query, columns, values, !q.OldestFirst)
}

// ListExecutions returns the next matching executions, and the SKIPPED and MISSED ranges that began
// before the period and reach into it.
func (s *Session) ListExecutions(q ExecutionQuery, limit int) ([]Execution, error) {
	rows, err := s.nextAroundWaitingTasks(q, false, limit)
	if err != nil || q.From == 0 || len(rows) == limit && !q.OldestFirst {
		return rows, err
	}
	ranges, err := s.rangesInto(q, limit)
	return q.firstOf(append(rows, ranges...), limit), err
}

func (s *Session) rangesInto(period ExecutionQuery, limit int) (ranges []Execution, err error) {
	if period.Status != "" && period.Status != Skipped && period.Status != Missed {
		return nil, nil
	}
	earlier := period
	earlier.To = period.From
	reaching := func(query *gorm.DB) ([]Execution, error) {
		if period.Among != nil {
			query = inGroups(query, "job_id", period.Among.Groups)
		}
		return all[Execution](query.Where("last_scheduled_at >= ?", period.From).Limit(limit))
	}
	if period.JobID != 0 { // Among the rows of one job's own schedule, only the last can reach into the period.
		last, err := s.LastDueRow(period.JobID, period.From)
		if err == nil && last != nil {
			earlier.From = last.ListedAt
			ranges, err = reaching(s.matchingThrough(earlier, "executions_due").Where("manual_id = 0"))
		}
		if err != nil || period.Trigger != "" && period.Trigger != job.TriggerAfter {
			return ranges, err
		}
		earlier.Trigger = job.TriggerAfter // The ranges that it has as a step are found like those of all jobs.
	}
	for reach := 1; reach <= longestClass; reach++ {
		earlier.From = period.From - 1<<(4*reach)
		rows, err := reaching(s.matchingThrough(earlier, "executions_reach").Where("reach = ?", reach))
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, rows...)
	}
	return ranges, nil
}

// ListFinished returns the keys and times of the next matching executions that have an outcome and may be deleted.
func (s *Session) ListFinished(q ExecutionQuery) ([]Execution, error) {
	return s.nextAroundWaitingTasks(q, true, BatchSize, func(query *gorm.DB) *gorm.DB {
		return q.erasable(query.Select("id", "job_id", "listed_at", "manual_id", "root_id", "last_scheduled_at", "finished_at"))
	})
}

// LastDueRow returns the job's latest row for due times that begins before a time.
func (s *Session) LastDueRow(jobID ID, before int64) (*Execution, error) {
	return first[Execution](s.from("belfry_executions", "executions_due").
		Where("job_id = ? AND listed_at < ? AND manual_id = 0", jobID, before).Order("listed_at DESC"))
}

// FirstDueRow returns the job's earliest row for due times that begins from one time through another.
func (s *Session) FirstDueRow(jobID ID, from, through int64) (*Execution, error) {
	return first[Execution](s.from("belfry_executions", "executions_due").
		Where("job_id = ? AND listed_at BETWEEN ? AND ? AND manual_id = 0", jobID, from, through).Order("listed_at"))
}

// jobsPerUnion stays under SQLite's limit on a compound select.
const jobsPerUnion = 100

// perJob reads some columns of each job's newest executions, with one statement for many jobs.
func (s *Session) perJob(jobIDs []ID, columns, condition string, offset, limit int) ([]Execution, error) {
	return s.union(jobIDs, s.newestOfJob(columns, condition), func(id int64) []any { return []any{id, limit, offset} })
}

// newestOfJob is a query that takes a job's id, a limit and an offset.
func (s *Session) newestOfJob(columns, condition string) string {
	return "SELECT " + columns + " FROM " + s.through("belfry_executions", "executions_due") +
		" WHERE job_id = ?" + condition + " ORDER BY listed_at DESC, manual_id DESC LIMIT ? OFFSET ?"
}

// union runs one query for each job, many to a statement.
func (s *Session) union(jobIDs []ID, one string, argsOf func(id int64) []any) ([]Execution, error) {
	return unionWith(s, jobIDs, one, argsOf, func(query string, args []any) ([]Execution, error) { return all[Execution](s.db.Raw(query, args...)) })
}

// unionWith is union for a caller that reads the rows itself.
func unionWith[T any](s *Session, jobIDs []ID, one string, argsOf func(id int64) []any, read func(query string, args []any) ([]T, error)) ([]T, error) {
	// SQLite needs a subquery to limit each part. MySQL would make a temporary table of every one.
	one = "(" + one + ")"
	if !s.onMySQL() {
		one = "SELECT * FROM " + one
	}
	var rows []T
	for part := range slices.Chunk(keys(jobIDs), jobsPerUnion) {
		var args []any
		for _, id := range part {
			args = append(args, argsOf(id)...)
		}
		found, err := read(strings.Join(slices.Repeat([]string{one}, len(part)), " UNION ALL "), args)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

const outsideBackfills = " AND manual_id >= 0"

// Recent returns each job's newest executions outside backfills, without their results, in no order.
// Only one with an error has its params, which say what that error must not show.
func (s *Session) Recent(jobIDs []ID, each int) ([]Execution, error) {
	return unionWith(s, jobIDs, s.newestOfJob(briefColumns, outsideBackfills),
		func(id int64) []any { return []any{id, each, 0} },
		func(query string, args []any) ([]Execution, error) {
			return selectAbout(s, len(jobIDs), scanBrief, query, args...)
		})
}

// scanBrief reads briefColumns. A page of jobs reads a thousand such rows, which is too many for reflection.
func scanBrief(rows *sql.Rows, e *Execution) error {
	var inherited sql.NullString
	err := rows.Scan((*int64)(&e.ID), (*int64)(&e.JobID), &e.ListedAt, (*int64)(&e.ManualID), (*int64)(&e.RootID), (*string)(&e.Trigger),
		(*string)(&e.Status), (*string)(&e.Reason), (*int64)(&e.BlockerID), &e.DueCount, &e.ScheduledAt, &e.LastScheduledAt,
		&e.StartedAt, &e.FinishedAt, &e.Node, &e.Attempt, &e.AttemptStartedAt, &e.Unresponsive, &e.Summary, &e.Handler, &inherited, &e.Params)
	e.Inherited = Sources(inherited.String)
	return err
}

const briefColumns = "id, job_id, listed_at, manual_id, root_id, triggered_by, status, reason, blocker_id, due_count, scheduled_at, " +
	"last_scheduled_at, started_at, finished_at, node, attempt, attempt_started_at, unresponsive, summary, handler, inherited, " +
	"CASE WHEN summary = '' THEN '' ELSE params END AS params"

// NthNewest returns the job id and place of each job's nth newest execution, where it has that many.
func (s *Session) NthNewest(jobIDs []ID, n int, withBackfills bool) ([]Execution, error) {
	if withBackfills {
		return s.perJob(jobIDs, "job_id, listed_at", "", n-1, 1)
	}
	return s.perJob(jobIDs, "job_id, listed_at", outsideBackfills, n-1, 1)
}

// DeleteExecutions deletes at most BatchSize finished executions, with their attempts. Their log
// lines go first, through DeleteLogs.
func (s *Session) DeleteExecutions(ids []ID) error {
	if err := s.deleteWhere("belfry_attempts", "execution_id IN ?", keys(ids)); err != nil {
		return err
	}
	if err := s.deleteTasks(ids); err != nil {
		return err
	}
	if err := s.deleteTraceparents(ids); err != nil {
		return err
	}
	if err := s.DeleteRuns(ids); err != nil {
		return err
	}
	if err := s.deleteWhere("belfry_fan_outs", "execution_id IN ?", keys(ids)); err != nil {
		return err
	}
	return s.deleteWhere("belfry_executions", "id IN ?", keys(ids))
}
