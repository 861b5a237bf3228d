package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// FanOut gives each execution of a job parts. The zero value is no fan-out.
type FanOut = definition.FanOut

// PartLimit is the most parts that an execution can have.
const PartLimit = definition.PartLimit

// Part is where a part stands in its execution.
type Part struct {
	ExecutionID    ID
	Index, Count   int
	Item           string
	IdempotencyKey string
}

func (r *reader) part(row *store.Execution) *Part {
	if !row.ID.IsPart() {
		return nil
	}
	p := row.Part
	return &Part{ExecutionID: p.Of, Index: p.Index, Count: p.Count, IdempotencyKey: p.IdempotencyKey(), Item: r.output(row, p.Item)}
}

// PartCounts is how an execution's parts stand.
type PartCounts struct {
	Total    int
	Parallel int // 0 is no limit.
	Resumes  int // How often it has been resumed.
	ByStatus map[Status]int
}

// partCounts is nil for an execution that has not fanned out.
func partCounts(session *store.Session, row *store.Execution) (*PartCounts, error) {
	if row.ID.IsPart() {
		return nil, nil
	}
	fanOuts, err := session.FanOuts(row.ID)
	if err != nil || len(fanOuts) == 0 {
		return nil, err
	}
	byStatus, err := session.CountParts(row.ID)
	return &PartCounts{Total: fanOuts[0].Total, Parallel: fanOuts[0].Parallel, Resumes: fanOuts[0].Resumes, ByStatus: byStatus}, err
}

// PartStatuses are those that a part can have, the ones that most need a look first.
func PartStatuses() []Status {
	return []Status{Failed, Retrying, Running, Queued, Cancelled, Skipped, Success}
}

// PartFilter picks an execution's parts.
type PartFilter struct {
	Status Status // Empty for any.
	// FailedFirst orders them as PartStatuses does, and only then by index.
	FailedFirst bool
	Limit       int
	Cursor      string
}

// partPosition is where a list of parts goes on.
type partPosition struct {
	Status Status `json:"s"`
	Index  int    `json:"i"`
}

// Parts returns a page of an execution's parts by index, each with its attempts and without its result.
func (s *Scheduler) Parts(ctx context.Context, id ID, filter PartFilter) (list page.Of[Execution], err error) {
	var wrong problem.Fields
	statuses := []Status{typed.Choice(&wrong, "status", filter.Status, "", PartStatuses()...)}
	if err := wrong.Err(); err != nil {
		return list, err
	}
	limit, err := pageSize(filter.Limit)
	if err != nil {
		return list, err
	}
	from, err := decodeCursor[partPosition](filter.Cursor)
	if err != nil {
		return list, err
	}
	session := s.store.Session(ctx)
	whole, err := executionRow(session, id)
	if err != nil {
		return list, err
	}
	if filter.FailedFirst && filter.Status == "" {
		statuses = PartStatuses()
	}
	q := store.PartQuery{ExecutionID: id}
	if from != nil {
		statuses, q.From = statuses[max(slices.Index(statuses, from.Status), 0):], from.Index
	}
	var rows []store.Execution
	for _, q.Status = range statuses {
		q.Limit = limit + 1 - len(rows)
		found, err := session.PartsOf(q)
		if err != nil {
			return list, err
		}
		rows, q.From = append(rows, found...), 0
		if len(rows) > limit {
			rows, list.Next = rows[:limit], encodeCursor(partPosition{Status: q.Status, Index: rows[limit].Part.Index})
			break
		}
	}
	list.Items, err = s.readerFor(ctx).parts(session, whole, rows)
	return list, err
}

func (r *reader) parts(session *store.Session, whole *store.Execution, rows []store.Execution) ([]Execution, error) {
	// A part that moves on between two of the list's queries is found by both.
	seen := make(map[ID]bool, len(rows))
	rows = slices.DeleteFunc(rows, func(row store.Execution) bool {
		again := seen[row.ID]
		seen[row.ID] = true
		return again
	})
	attempts, err := session.AttemptsOf(store.IDsOf(rows, func(row store.Execution) ID { return row.ID }))
	if err != nil {
		return nil, err
	}
	attemptsOf := byJob(attempts, func(a store.Attempt) ID { return a.ExecutionID })
	for i := range rows {
		rows[i] = whole.WithStateOf(&rows[i])
	}
	parts, err := r.executions(rows)
	for i := range parts {
		parts[i].Attempts = r.attempts(&rows[i], attemptsOf[rows[i].ID])
	}
	return parts, err
}

// eraseParts deletes the parts of finished executions with their logs, a batch to a transaction.
func (s *Scheduler) eraseParts(ctx context.Context, executionIDs []ID) error {
	for more := true; more; {
		err := s.store.Transact(ctx, func(session *store.Session) error {
			ids, err := session.SomePartsToDelete(executionIDs)
			more = len(ids) > 0
			if err != nil || !more {
				return err
			}
			if linesLeft, err := session.DeleteLogs(ids); err != nil || linesLeft {
				return err
			}
			return session.DeleteParts(ids)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scrubParts passes all that an execution's parts wrote through a function.
func scrubParts(session *store.Session, id ID, clean func(string) string) error {
	for q := (store.PartQuery{ExecutionID: id, Limit: sealingRows, WithResults: true}); ; q.From += q.Limit {
		parts, err := session.PartsOf(q)
		if err != nil || len(parts) == 0 {
			return err
		}
		for i := range parts {
			part := &parts[i]
			if err := session.RewriteTexts(part.ID, clean); err != nil {
				return err
			}
			part.Summary, part.Result = clean(part.Summary), clean(part.Result)
		}
		if err := session.SaveStates(parts); err != nil {
			return err
		}
	}
}
