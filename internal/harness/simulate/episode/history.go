package episode

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// execution is a row of history, or a part of a fan-out.
type execution struct {
	ID       int64            `json:"id"`
	JobName  string           `json:"job_name"`
	RootID   int64            `json:"root_id"`
	ManualID int64            `json:"manual_id"`
	Params   string           `json:"params"`
	Trigger  job.Trigger      `json:"triggered_by"`
	Status   scheduler.Status `json:"status"`
	Reason   scheduler.Reason `json:"reason"`
	Count    int64            `json:"due_count"`
	First    int64            `json:"scheduled_at"`
	Last     int64            `json:"last_scheduled_at"`
	Attempt  int              `json:"attempt"`
	// These two are set for a part.
	WholeID int64 `json:"execution_id"`
	Number  int   `json:"number"`

	parts []*execution
	// endings has, by their numbers, the attempts that did not succeed.
	endings map[int]scheduler.Status
	calls   []*call
}

func (e *execution) String() string {
	if e.WholeID != 0 {
		return fmt.Sprintf("part %d of %d (%s)", e.Number, e.WholeID, e.Status)
	}
	return fmt.Sprintf("%d (%s, %s ×%d, %s)", e.ID, e.JobName, clockMillis(e.First), e.Count, e.outcome())
}

func (e *execution) outcome() string { return strings.TrimSpace(fmt.Sprint(e.Status, " ", e.Reason)) }

// history is what the database holds at the end, read without Belfry's own queries.
type history struct {
	executions, parts []*execution
	byID              map[int64]*execution
}

// readRows gives the rows of a query to a struct's fields, by their JSON names.
func readRows[T any](w *world, query string) []*T {
	found := must(w.database.committed().run(query))
	rows := make([]*T, len(found.rows))
	for i, values := range found.rows {
		named := map[string]any{}
		for position, column := range found.columns {
			named[column] = values[position]
		}
		rows[i] = new(decode[T](must(json.Marshal(named))))
	}
	return rows
}

func (w *world) readHistory() history {
	h := history{byID: map[int64]*execution{}}
	h.executions = readRows[execution](w, `SELECT id, job_name, root_id, manual_id, params, triggered_by, status, reason, due_count,
		scheduled_at, last_scheduled_at, attempt FROM belfry_executions ORDER BY scheduled_at, id`)
	h.parts = readRows[execution](w, "SELECT id, execution_id, number, status, attempt FROM belfry_parts ORDER BY execution_id, number")
	for _, e := range h.executions {
		h.byID[e.ID], e.endings = e, map[int]scheduler.Status{}
		w.trace("history", fmt.Sprint(e, " ", e.Trigger, ", attempt ", e.Attempt, ", run ", e.RootID))
	}
	for _, part := range h.parts {
		h.byID[part.ID], part.endings = part, map[int]scheduler.Status{}
		whole := h.byID[part.WholeID]
		whole.parts, part.RootID = append(whole.parts, part), whole.RootID
	}
	for _, row := range w.database.committed().mustRun("SELECT execution_id, number, status, error FROM belfry_attempts") {
		h.byID[row[0].(int64)].endings[int(row[1].(int64))] = scheduler.Status(row[2].(string))
		w.trace("history", fmt.Sprint("attempt ", row))
	}
	return h
}

// calledFor returns the execution or the part that a call was for, or nil.
func (h history) calledFor(c *call) *execution {
	e := h.byID[c.executionID()]
	if e == nil || c.IdempotencyKey == c.ExecutionID {
		return e
	}
	if c.Shard >= len(e.parts) {
		return nil
	}
	return e.parts[c.Shard]
}

// watchOutcomes has the database keep a note whenever a recorded outcome is replaced.
func (w *world) watchOutcomes() {
	w.database.writer.mustRun("CREATE TABLE replaced_outcomes (id, old_status, new_status)")
	for _, table := range []string{"belfry_executions", "belfry_parts"} {
		w.database.writer.mustRun(fmt.Sprintf(`CREATE TRIGGER watch_%[1]s AFTER UPDATE OF status ON %[1]s
			WHEN old.status NOT IN ('QUEUED', 'RUNNING', 'RETRYING') AND new.status != old.status
			BEGIN INSERT INTO replaced_outcomes VALUES (old.id, old.status, new.status); END`, table))
	}
}
