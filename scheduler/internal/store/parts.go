package store

import (
	"database/sql"
	"slices"
	"strconv"
)

// A part is run as an execution is, so it has an id, a row in the queue, attempts and log lines. Its id
// is negative, and its state is in parts, where no query of history meets it. In memory it is an
// Execution: that of the whole, with the part's own id and state.

// PartPrefix starts a part's id where people see it.
const PartPrefix = "p"

// IsPart reports whether the id is that of a part.
func (id ID) IsPart() bool { return id < 0 }

// NextParts returns the first of some ids for parts, which count down from it. Like Next, it relies on the primary key.
func (g *IDs) NextParts(now int64, count int) ID {
	g.Next(now)
	g.mu.Lock()
	defer g.mu.Unlock()
	first := -(g.last + 1)
	g.last += ID(count)
	return first
}

// Part is where a part stands in its execution.
type Part struct {
	Of           ID // The execution.
	Index, Count int
	Item         string
	Pin          string // The id of the only node that may run it, or empty.
}

// IdempotencyKey follows from the execution's id, and so outlasts all that the id does.
func (p Part) IdempotencyKey() string { return p.Of.String() + "-" + strconv.Itoa(p.Index) }

// QueueKeyOfPart has, in place of a job's id, the negative of the execution's. So whatever reads a job's
// unfinished executions reads none of their parts, of which there may be very many.
func QueueKeyOfPart(executionID, partID ID) QueueKey {
	return QueueKey{JobID: -executionID, Slot: -partID}
}

// IsPart reports whether the row is that of a part. Its job is then Execution.JobID, and not the key's.
func (k QueueKey) IsPart() bool { return k.JobID < 0 }

// LockQueuedParts locks the rows of those of an execution's parts that are in the queue.
func (s *Session) LockQueuedParts(executionID ID) ([]QueueRow, error) {
	return s.LockQueueRowsOf(-executionID)
}

// FirstQueuedPart returns the row of an execution's first part that is in the queue, or nil.
func (s *Session) FirstQueuedPart(executionID ID) (*QueueRow, error) { return s.Holder(-executionID) }

// MovePartsToPool is MoveToPool for an execution's parts.
func (s *Session) MovePartsToPool(executionID ID, key string) error {
	return s.MoveToPool(-executionID, key)
}

const partColumns = "id, execution_id, number, total, item, pin, status, started_at, finished_at, node, attempt, attempt_started_at, " +
	"progress_done, progress_total, unresponsive, summary"

func scanPart(rows *sql.Rows, x *Execution) error {
	p := &x.Part
	return rows.Scan((*int64)(&x.ID), (*int64)(&p.Of), &p.Index, &p.Count, &p.Item, &p.Pin, (*string)(&x.Status), &x.StartedAt, &x.FinishedAt,
		&x.Node, &x.Attempt, &x.AttemptStartedAt, &x.ProgressDone, &x.ProgressTotal, &x.Unresponsive, &x.Summary, &x.Result)
}

// splitParts parts the items of executions from those of parts. Where there are no parts it copies nothing.
func splitParts[T any](items []T, id func(T) ID) (ofExecutions, ofParts []T) {
	if !slices.ContainsFunc(items, func(item T) bool { return id(item).IsPart() }) {
		return items, nil
	}
	for _, item := range items {
		if id(item).IsPart() {
			ofParts = append(ofParts, item)
		} else {
			ofExecutions = append(ofExecutions, item)
		}
	}
	return ofExecutions, ofParts
}

func itself(id ID) ID { return id }

func idOfExecution(x Execution) ID { return x.ID }

// parts returns those of the parts that exist, each with what its execution runs.
func (s *Session) parts(ids []ID) ([]Execution, error) {
	parts, err := gather(ids, func(batch []int64) ([]Execution, error) {
		return selectPlain(s, scanPart, "SELECT "+partColumns+", result FROM belfry_parts WHERE id IN "+list(batch))
	})
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	wholes, err := s.Executions(IDsOf(parts, func(x Execution) ID { return x.Part.Of })...)
	byID := make(map[ID]*Execution, len(wholes))
	for i := range wholes {
		byID[wholes[i].ID] = &wholes[i]
	}
	parts = slices.DeleteFunc(parts, func(x Execution) bool { return byID[x.Part.Of] == nil })
	for i := range parts {
		parts[i] = byID[parts[i].Part.Of].WithStateOf(&parts[i])
	}
	return parts, err
}

// WithStateOf gives a part as an execution.
func (e Execution) WithStateOf(part *Execution) Execution {
	e.ID, e.Part, e.Status, e.StartedAt, e.FinishedAt = part.ID, part.Part, part.Status, part.StartedAt, part.FinishedAt
	e.Node, e.Attempt, e.AttemptStartedAt, e.Unresponsive = part.Node, part.Attempt, part.AttemptStartedAt, part.Unresponsive
	e.ProgressDone, e.ProgressTotal, e.Summary, e.Result = part.ProgressDone, part.ProgressTotal, part.Summary, part.Result
	e.Reason = ""
	if e.Status == Skipped {
		e.Reason = NothingToDo
	}
	return e
}

// PartQuery picks an execution's parts.
type PartQuery struct {
	ExecutionID ID
	Status      Status // Empty for any.
	From        int    // The least index.
	Limit       int
	WithResults bool
}

// PartsOf returns the states of matching parts by index, without what their execution runs.
func (s *Session) PartsOf(q PartQuery) ([]Execution, error) {
	index, condition, args := "parts_number", "execution_id = ? AND number >= ?", []any{int64(q.ExecutionID), int64(q.From)}
	if q.Status != "" {
		index, condition, args = "parts_status", condition+" AND status = ?", append(args, string(q.Status))
	}
	result := "''"
	if q.WithResults {
		result = "result"
	}
	query := "SELECT " + partColumns + ", " + result + " FROM " + s.through("belfry_parts", index) + " WHERE " + condition + " ORDER BY number LIMIT ?"
	return selectPlain(s, scanPart, query, append(args, int64(q.Limit))...)
}

// CountParts counts an execution's parts by status.
func (s *Session) CountParts(executionID ID) (map[Status]int, error) {
	rows, err := all[struct {
		Status Status
		Parts  int
	}](s.from("belfry_parts", "parts_status").Select("status, COUNT(*) AS parts").Where("execution_id = ?", executionID).Group("status"))
	counts := make(map[Status]int, len(rows))
	for _, row := range rows {
		counts[row.Status] = row.Parts
	}
	return counts, err
}

// AddParts stores new parts, which wait.
func (s *Session) AddParts(parts []Execution) error {
	into := insertion{"belfry_parts", "id, execution_id, number, total, item, pin, status, summary, result", "pin"}
	return insertPlain(s, into, parts, func(x *Execution) int { return len(x.Part.Item) }, func(args []any, x *Execution) []any {
		p := &x.Part
		return append(args, int64(x.ID), int64(p.Of), int64(p.Index), int64(p.Count), p.Item, p.Pin, string(Queued), "", "")
	})
}

func (s *Session) savePartStates(parts []Execution) error {
	return updateEach(s, "belfry_parts", parts, func(x *Execution) int { return len(x.Result) + len(x.Summary) }, executionID,
		column[Execution]{"status", func(x *Execution) any { return string(x.Status) }},
		column[Execution]{"started_at", func(x *Execution) any { return x.StartedAt }},
		column[Execution]{"finished_at", func(x *Execution) any { return x.FinishedAt }},
		column[Execution]{"node", func(x *Execution) any { return x.Node }},
		column[Execution]{"attempt", func(x *Execution) any { return int64(x.Attempt) }},
		column[Execution]{"attempt_started_at", func(x *Execution) any { return x.AttemptStartedAt }},
		column[Execution]{"unresponsive", func(x *Execution) any { return x.Unresponsive }},
		column[Execution]{"summary", func(x *Execution) any { return x.Summary }},
		column[Execution]{"result", func(x *Execution) any { return x.Result }},
	)
}

// SavePins stores which nodes some parts belong to.
func (s *Session) SavePins(parts []Execution) error {
	return updateEach(s, "belfry_parts", parts, small, executionID, column[Execution]{"pin", func(x *Execution) any { return x.Part.Pin }})
}

// CancelPartsFrom ends an execution's waiting parts from an index on. None of those may be in the queue.
func (s *Session) CancelPartsFrom(executionID ID, index int, now int64) (int, error) {
	update := s.db.Exec("UPDATE "+s.through("belfry_parts", "parts_status")+" SET status = ?, finished_at = ? WHERE execution_id = ? AND status = ? AND number >= ?",
		Cancelled, now, executionID, Queued, index)
	return int(update.RowsAffected), failure(update)
}

// ReopenParts has an execution's failed and cancelled parts wait again.
func (s *Session) ReopenParts(executionID ID) error {
	return failure(s.db.Exec("UPDATE "+s.through("belfry_parts", "parts_status")+" SET status = ?, finished_at = 0 WHERE execution_id = ? AND status IN ?",
		Queued, executionID, []Status{Failed, Cancelled}))
}

// AttemptsOf is Attempts for many executions or parts.
func (s *Session) AttemptsOf(ids []ID) ([]Attempt, error) {
	return gather(ids, func(batch []int64) ([]Attempt, error) {
		return all[Attempt](s.db.Where("execution_id IN ?", batch).Order("execution_id, number"))
	})
}

// SomePartsToDelete returns the ids of at most BatchSize parts of those of the executions that are
// finished, and keeps these from being resumed meanwhile.
func (s *Session) SomePartsToDelete(executionIDs []ID) ([]ID, error) {
	fanOuts, err := s.FanOuts(executionIDs...)
	if err != nil {
		return nil, err
	}
	ids, err := s.OutsideRunsUnderWay(IDsOf(fanOuts, func(f FanOut) ID { return f.ExecutionID }))
	if err != nil {
		return nil, err
	}
	wholes, err := s.LockExecutions(ids...)
	wholes = slices.DeleteFunc(wholes, func(x Execution) bool { return !x.Status.Finished() })
	if err != nil || len(wholes) == 0 {
		return nil, err
	}
	return pluck[ID](s.from("belfry_parts", "parts_number").Where("execution_id IN ?", keys(IDsOf(wholes, idOfExecution))).Limit(BatchSize), "id")
}

// DeleteParts deletes at most BatchSize parts, with their attempts. Their log lines go first, through DeleteLogs.
func (s *Session) DeleteParts(ids []ID) error {
	if err := s.deleteWhere("belfry_attempts", "execution_id IN ?", keys(ids)); err != nil {
		return err
	}
	return s.deleteWhere("belfry_parts", "id IN ?", keys(ids))
}
