package episode

import (
	"slices"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// check holds history to the schedules, and to what the handlers saw.
func (w *world) check() {
	h := w.readHistory()
	w.checkCalls(h)
	for _, e := range slices.Concat(h.executions, h.parts) {
		w.checkAttempts(e)
	}
	for _, e := range h.executions {
		w.result.Outcomes[e.outcome()] += int(e.Count)
	}
	for _, row := range w.database.committed().mustRun("SELECT * FROM replaced_outcomes") {
		if e := h.byID[row[0].(int64)]; row[1] == string(scheduler.Success) || !w.mayBeResumed(e) {
			w.violate("%v had the outcome %s, which became %s", e, row[1], row[2])
		}
	}
	for _, id := range w.promised {
		if h.byID[id] == nil {
			w.violate("the manual run %d was accepted, and is not in history", id)
		}
	}
	for _, j := range w.jobs {
		w.checkDueTimes(j, h)
		w.checkBackfills(j, h)
	}
	w.checkLimits(h)
	w.checkRuns(h)
	w.checkTasks(h)
}

func (w *world) mayBeResumed(e *execution) bool {
	return w.resumed[e.ID] && e.ID != 0 || w.resumed[e.WholeID] && e.WholeID != 0 || w.resumed[e.RootID] && e.RootID != 0
}

// checkCalls gives each execution its calls. History must know every call, and no attempt may be called twice.
func (w *world) checkCalls(h history) {
	for _, c := range w.calls {
		e := h.calledFor(c)
		if e == nil || c.Attempt > e.Attempt {
			w.violate("%v is not in history", c)
			continue
		}
		if i := slices.IndexFunc(e.calls, func(other *call) bool { return other.Attempt == c.Attempt }); i >= 0 {
			w.violate("an attempt ran twice: %v, and %v", e.calls[i], c)
		}
		e.calls = append(e.calls, c)
	}
}

// checkAttempts checks that every attempt has one ending, and that a success really was one.
func (w *world) checkAttempts(e *execution) {
	if len(e.parts) > 0 {
		if e.Status == scheduler.Success && slices.ContainsFunc(e.parts, func(part *execution) bool {
			return part.Status != scheduler.Success && part.Status != scheduler.Skipped
		}) {
			w.violate("%v has the parts %v", e, e.parts)
		}
		return
	}
	retries := 0
	for number := 1; number <= e.Attempt; number++ {
		ending, isSuccess := e.endings[number], e.Status == scheduler.Success && number == e.Attempt
		if (ending == "") != isSuccess {
			w.violate("attempt %d of %v has the ending %q", number, e, ending)
		}
		if ending == scheduler.Retry {
			retries++
		}
		if ending == scheduler.Lost {
			w.result.LostAttempts++
		}
	}
	if retries > mostRetries && !w.mayBeResumed(e) {
		w.violate("%v was retried %d times", e, retries)
	}
	if e.Status == scheduler.Success && e.successfulCall() == nil {
		w.violate("%v has no call that succeeded as attempt %d", e, e.Attempt)
	}
}

func (e *execution) successfulCall() *call {
	for _, c := range e.calls {
		if c.Attempt == e.Attempt && c.succeeded {
			return c
		}
	}
	return nil
}

// checkTasks checks that a task has one execution if it was accepted, none if it was rolled back, and never two.
func (w *world) checkTasks(h history) {
	executions := make([][]*execution, len(w.tasks))
	for _, e := range h.executions {
		if e.Trigger == job.TriggerTask {
			serial := decode[struct{ Serial int }]([]byte(e.Params)).Serial
			executions[serial] = append(executions[serial], e)
		}
	}
	for serial, t := range w.tasks {
		count := len(executions[serial])
		if count > 1 || t.accepted && count == 0 || t.rolledBack && count > 0 {
			w.violate("task-%d (accepted: %t, rolled back: %t) has the executions %v", serial, t.accepted, t.rolledBack, executions[serial])
		}
	}
}

// checkBackfills checks that a job's backfills have one execution for each of their times, and fewer only if one was cancelled.
func (w *world) checkBackfills(j *simulatedJob, h history) {
	backfills := w.database.committed().mustRun("SELECT from_at, to_at, total, cancelled_at FROM belfry_backfills WHERE job_id = ?", int64(j.id))
	var least, most, count int64
	for _, b := range backfills {
		most += b[2].(int64)
		if b[3] == int64(0) {
			least += b[2].(int64)
		}
	}
	executionsOfTime := map[int64]int{}
	for _, e := range h.executions {
		if e.JobName != j.name || e.Trigger != job.TriggerBackfill {
			continue
		}
		count++
		executionsOfTime[e.First]++
		covering := 0
		for _, b := range backfills {
			if b[0].(int64) <= e.First && e.First <= b[1].(int64) {
				covering++
			}
		}
		if executionsOfTime[e.First] > covering {
			w.violate("%v is one too many for the %d backfills that have its time", e, covering)
		}
	}
	if count < least || count > most {
		w.violate("the backfills of %s have %d executions, and should have from %d to %d", j.name, count, least, most)
	}
}
