package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/authority"
)

// History has no index by group: every run would pay for one, and a job that moves would leave it
// wrong. The history of some groups is read through the indexes by job instead. The index gives each
// job's next entry without reading its others, and only the jobs that lead can be on the next page.

// Among narrows a query of history to the jobs that some groups have now.
type Among struct {
	Groups authority.Groups
	JobIDs []ID // All of those jobs, deleted ones too, and the groups' kinds of tasks, in order.
}

// Kinds gives the ids of the kinds of tasks.
func (a *Among) Kinds() []ID {
	_, kindIDs := splitKinds(a.JobIDs)
	return kindIDs
}

func (a *Among) without(leftOut func(ID) bool) *Among {
	return &Among{Groups: a.Groups, JobIDs: slices.DeleteFunc(slices.Clone(a.JobIDs), leftOut)}
}

func (a *Among) has(jobID ID) bool {
	_, found := slices.BinarySearch(a.JobIDs, jobID)
	return found
}

const (
	// manyJobs is how many jobs it takes for their rows to be likely near the front of all history.
	manyJobs = 1000
	// rowsSkimmedPerJob makes skimming cost about as much as asking each job would.
	rowsSkimmedPerJob = 4
	positionColumns   = "id, job_id, listed_at, manual_id"
)

type narrowing = func(*gorm.DB) *gorm.DB

// positions has a query give only where its rows stand.
func positions(query *gorm.DB, narrow []narrowing) *gorm.DB {
	for _, step := range narrow {
		query = step(query)
	}
	return query.Select(positionColumns)
}

// nextMatchesAmong is nextMatches for a query that has Among and no JobID.
func (s *Session) nextMatchesAmong(q ExecutionQuery, limit int, narrow []narrowing) ([]Execution, error) {
	found, complete, err := s.skim(q, limit, narrow)
	if err == nil && !complete {
		found, err = s.mergeJobs(q, limit, narrow)
	}
	if err != nil {
		return nil, err
	}
	rows, err := gather(IDsOf(found, idOfExecution), func(part []int64) ([]Execution, error) {
		return all[Execution](s.from("belfry_executions", "PRIMARY").Where("id IN ?", part).Scopes(narrow...))
	})
	return q.firstOf(rows, limit), err
}

// skim looks for the jobs' rows at the front of all matching history, for a bounded time. That is
// quicker than asking each job if the jobs are many, or if few rows of any job match.
func (s *Session) skim(q ExecutionQuery, limit int, narrow []narrowing) (found []Execution, complete bool, err error) {
	among, budget, size := q.Among, 0, 4*limit
	if len(among.JobIDs) > manyJobs {
		budget = rowsSkimmedPerJob * len(among.JobIDs)
	}
	rare, err := s.hasRareFilter(q)
	if err != nil {
		return nil, false, err
	}
	if rare {
		budget, size = probeDepth, probeDepth
	}
	q.Among = nil
	for ; budget > 0; budget, size = budget-size, 2*size {
		rows, err := s.nextMatches(q, size, func(query *gorm.DB) *gorm.DB { return positions(query, narrow) })
		if err != nil {
			return nil, false, err
		}
		for _, row := range rows {
			if among.has(row.JobID) {
				found = append(found, row)
			}
		}
		if len(found) >= limit || len(rows) < size {
			return q.firstOf(found, limit), true, nil
		}
		q.After = rows[size-1].Position()
	}
	return nil, false, nil
}

// hasRareFilter reports whether all history has few rows for one of the filters that no index by job has.
func (s *Session) hasRareFilter(q ExecutionQuery) (bool, error) {
	if failureKey(0, q.Status) != "" {
		q.Status = ""
	}
	for _, f := range q.filters() {
		if rows, err := s.probe(q, f); err != nil || rows < probeDepth {
			return true, err
		}
	}
	return false, nil
}

// front is when a job's next entry in an index is listed. None of its matches comes before that.
type front struct {
	jobID    ID
	listedAt int64
}

// mergeJobs asks the jobs in the order of their fronts, until the rest cannot have a row on the page.
func (s *Session) mergeJobs(q ExecutionQuery, limit int, narrow []narrowing) (found []Execution, err error) {
	fronts, err := s.fronts(q)
	if err != nil {
		return nil, err
	}
	if page, complete, err := s.readLeaders(q, fronts, limit, narrow); err != nil || complete {
		return page, err
	}
	for batch := 4; len(fronts) > 0 && err == nil; batch = min(4*batch, jobsPerUnion) {
		var rows []Execution
		asked := min(len(fronts), batch)
		if len(found) == limit {
			last := found[limit-1].ListedAt
			if q.compareTimes(fronts[0].listedAt, last) > 0 {
				break
			}
			q = q.endingAt(last)
			// Jobs that fire together can only have rows at the page's last instant, and one query finds those.
			if fronts[0].listedAt == last {
				fronts = slices.DeleteFunc(fronts, func(f front) bool { return f.listedAt != last })
				rows, err = gather(IDsOf(fronts, func(f front) ID { return f.jobID }), func(part []int64) ([]Execution, error) {
					return all[Execution](positions(s.matchingJobs(q, part), narrow).Where("listed_at = ?", last).Limit(limit))
				})
				return q.firstOf(append(found, rows...), limit), err
			}
		}
		rows, err = s.nextOfEach(q, fronts[:asked], limit, narrow)
		found, fronts = q.firstOf(append(found, rows...), limit), fronts[asked:]
	}
	return found, err
}

// readLeaders reads with one statement all that the leading jobs have before the front of the next. That is
// a whole page and little more, unless some of them run far more often than the rest or a filter takes most rows.
func (s *Session) readLeaders(q ExecutionQuery, fronts []front, limit int, narrow []narrowing) (page []Execution, complete bool, err error) {
	leaders, most := fronts[:min(len(fronts), limit+limit/2)], 4*limit
	if len(leaders) == 0 || len(leaders) > BatchSize {
		return nil, false, nil
	}
	query := unordered(positions(s.matchingJobs(q, keys(IDsOf(leaders, func(f front) ID { return f.jobID }))), narrow))
	hasOthers := len(leaders) < len(fronts)
	if hasOthers && q.OldestFirst {
		query = query.Where("listed_at < ?", fronts[len(leaders)].listedAt)
	} else if hasOthers {
		query = query.Where("listed_at > ?", fronts[len(leaders)].listedAt)
	}
	rows, err := all[Execution](query.Limit(most))
	complete = len(rows) < most && (len(rows) >= limit || !hasOthers)
	return q.firstOf(rows, limit), complete, err
}

// compareTimes is negative if the query lists a before b.
func (q ExecutionQuery) compareTimes(a, b int64) int {
	if q.OldestFirst {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a)
}

// endingAt leaves out what the query would list after an instant.
func (q ExecutionQuery) endingAt(at int64) ExecutionQuery {
	if q.OldestFirst {
		q.To = at + 1
	} else {
		q.From = at
	}
	return q
}

// indexByJob gives the index that has each job's matches together, its first column, and a job's value there.
func (q ExecutionQuery) indexByJob() (index, column string, keyOf func(ID) any) {
	if failureKey(0, q.Status) != "" {
		return "executions_mishap", "mishap", func(id ID) any { return failureKey(id, q.Status) }
	}
	return "executions_due", "job_id", func(id ID) any { return int64(id) }
}

// fronts gives the fronts of the jobs that have one, in the query's order.
func (s *Session) fronts(q ExecutionQuery) (fronts []front, err error) {
	index, column, keyOf := q.indexByJob()
	from, to, next := q.From, cmp.Or(q.To, Never), "MAX(listed_at)"
	if q.OldestFirst {
		next = "MIN(listed_at)"
	}
	if q.After != nil && q.OldestFirst {
		from = max(from, q.After.ListedAt)
	} else if q.After != nil {
		to = min(to-1, q.After.ListedAt) + 1
	}
	for part := range slices.Chunk(q.Among.JobIDs, BatchSize) {
		jobOf := make(map[string]ID, len(part))
		var jobKeys []any
		for _, id := range part {
			jobKeys = append(jobKeys, keyOf(id))
			jobOf[cmp.Or(failureKey(id, q.Status), id.String())] = id
		}
		// MySQL leaps from job to job for a GROUP BY. SQLite would read every entry, but seeks for a subquery.
		const period = " AND listed_at >= ? AND listed_at < ?"
		query := s.from("belfry_executions", index).Select(column+" AS job_key, "+next+" AS listed_at").
			Where(column+" IN ?"+period, jobKeys, from, to).Group(column)
		if !s.onMySQL() {
			query = s.db.Raw("SELECT value AS job_key, (SELECT "+next+" FROM belfry_executions WHERE "+column+" = value"+period+") AS listed_at FROM json_each(?)",
				from, to, jsonOf(jobKeys))
		}
		rows, err := all[struct {
			JobKey   string
			ListedAt *int64
		}](query)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if row.ListedAt != nil {
				fronts = append(fronts, front{jobOf[row.JobKey], *row.ListedAt})
			}
		}
	}
	slices.SortFunc(fronts, func(a, b front) int { return q.compareTimes(a.listedAt, b.listedAt) })
	return fronts, nil
}

func jsonOf(values []any) string {
	encoded, _ := json.Marshal(values) // They are numbers or texts.
	return string(encoded)
}

// matchingJobs picks the matches of at most BatchSize jobs, in the query's order.
func (s *Session) matchingJobs(q ExecutionQuery, jobIDs []int64) *gorm.DB {
	index, column, keyOf := q.indexByJob()
	jobKeys := make([]any, len(jobIDs))
	for i, id := range jobIDs {
		jobKeys[i] = keyOf(ID(id))
	}
	node := q.Node
	q.Node, q.Among = "", nil
	query := s.matchingThrough(q, index).Where(column+" IN ?", jobKeys)
	if !s.onMySQL() { // Left alone, SQLite takes the index that spares it the sorting.
		query.Statement.TableExpr.SQL += " INDEXED BY " + index
	}
	if node == "" {
		return query
	}
	return query.Where("(node = ? OR EXISTS (SELECT 1 FROM belfry_attempts a WHERE a.execution_id = belfry_executions.id AND a.node = ?))", node, node)
}

func unordered(query *gorm.DB) *gorm.DB {
	delete(query.Statement.Clauses, "ORDER BY")
	return query
}

// nextOfEach gives the positions of each job's next matches, and may give more.
func (s *Session) nextOfEach(q ExecutionQuery, jobs []front, limit int, narrow []narrowing) ([]Execution, error) {
	one := "(?)"
	if !s.onMySQL() {
		one = "SELECT * FROM (?)"
	}
	var queries []any
	for _, job := range jobs {
		// The index has a job's rows of one instant by manual id, and to ask for them by id would sort all its history.
		query := unordered(positions(s.matchingJobs(q, []int64{int64(job.jobID)}), narrow))
		queries = append(queries, keyset(query, []string{"listed_at"}, nil, !q.OldestFirst).Limit(limit+1))
	}
	rows, err := all[Execution](s.db.Raw(strings.Join(slices.Repeat([]string{one}, len(jobs)), " UNION ALL "), queries...))
	if err != nil {
		return nil, err
	}
	rowsOf := map[ID][]Execution{}
	for _, row := range rows {
		rowsOf[row.JobID] = append(rowsOf[row.JobID], row)
	}
	for jobID, own := range rowsOf {
		// So the limit may have cut the rows of one instant anywhere, and those are read again in order.
		own = q.firstOf(own, limit+1)
		if len(own) > limit && own[limit].ListedAt == own[limit-1].ListedAt {
			cut := own[limit].ListedAt
			tied, err := all[Execution](positions(s.matchingJobs(q, []int64{int64(jobID)}), narrow).Where("listed_at = ?", cut).Limit(limit))
			if err != nil {
				return nil, err
			}
			rowsOf[jobID] = append(slices.DeleteFunc(own, func(row Execution) bool { return row.ListedAt == cut }), tied...)
		}
	}
	return slices.Concat(slices.Collect(maps.Values(rowsOf))...), nil
}
