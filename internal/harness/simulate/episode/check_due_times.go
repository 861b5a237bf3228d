package episode

import (
	"fmt"
	"slices"

	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// generation is a stretch for which a job was enabled with one schedule. Times are Unix milliseconds.
type generation struct {
	schedule schedule.Spec
	from     int64
	// Every due time up to through needs an outcome. Those up to mayReach can have one, since the change that
	// ended the generation took time, and another node's clock may have been ahead.
	through, mayReach int64
}

func (w *world) generationsOf(j *simulatedJob) (generations []generation) {
	var open *generation
	for _, c := range j.changes {
		spec := w.definitions[c.serial].Schedule
		if open != nil && (!c.enabled || spec != open.schedule) {
			open.through, open.mayReach = c.at, c.highestTime
			generations, open = append(generations, *open), nil
		}
		if open == nil && c.enabled {
			open = &generation{schedule: spec, from: c.at}
		}
	}
	return generations
}

// dueTimes works out the due times up to a time, without Belfry's own code for schedules.
func (g generation) dueTimes(through int64) (times []int64) {
	var first, step int64
	switch g.schedule.Kind {
	case schedule.Once:
		if at := g.schedule.At.UnixMilli(); g.from < at && at <= through {
			return []int64{at}
		}
		return nil
	case schedule.Cron:
		must(fmt.Sscanf(g.schedule.Cron, cronFormat, &step))
		step *= 1000
		first = g.from - g.from%step + step
	case schedule.Rate:
		step = g.schedule.Every.Milliseconds()
		first = g.from + step
	default:
		return nil
	}
	for due := first; due <= through; due += step {
		times = append(times, due)
	}
	return times
}

// dueTimesOf returns the due times that a row of history stands for, if it can be of this generation.
func (g generation) dueTimesOf(e *execution) []int64 {
	times := g.dueTimes(g.mayReach)
	first, last := slices.Index(times, e.First), slices.Index(times, e.Last)
	if first < 0 || last < first || int64(last-first+1) != e.Count {
		return nil
	}
	return times[first : last+1]
}

// mayBeDelayOf reports whether a row can be of a fixed delay, whose due times depend on when its executions end.
func (g generation) mayBeDelayOf(e *execution) bool {
	return g.schedule.Kind == schedule.Delay && g.from < e.First && e.Last <= g.mayReach
}

// checkDueTimes is the promise: every due time has exactly one outcome, and nothing else has one.
func (w *world) checkDueTimes(j *simulatedJob, h history) {
	if j.upstream != nil {
		return
	}
	generations := w.generationsOf(j)
	outcomes := map[int64]*execution{}
	reached := make([]int64, len(generations)) // The last due time of each that has an outcome.
	for _, e := range h.executions {
		if e.JobName != j.name || e.Trigger != job.TriggerSchedule && e.Trigger != job.TriggerCatchUp {
			continue
		}
		times := []int64{e.First}
		place := slices.IndexFunc(generations, func(g generation) bool { return g.dueTimesOf(e) != nil })
		if place >= 0 {
			times = generations[place].dueTimesOf(e)
		} else if place = slices.IndexFunc(generations, func(g generation) bool { return g.mayBeDelayOf(e) }); place < 0 {
			w.violate("%v was never due", e)
			continue
		}
		reached[place] = max(reached[place], e.Last)
		for _, due := range times {
			if outcomes[due] != nil {
				w.violate("%s has two outcomes for %s: %v and %v", j.name, clockMillis(due), outcomes[due], e)
			}
			outcomes[due] = e
		}
		w.result.DueTimes += int(e.Count)
		w.checkDefinition(j, e)
	}
	// When the clock has gone back, a job's schedule goes on only from where the earlier ones had got to.
	var passed int64
	for place, g := range generations {
		for _, due := range g.dueTimes(g.through) {
			if outcomes[due] == nil && due > passed {
				w.violate("%s has no outcome for %s", j.name, clockMillis(due))
			}
		}
		passed = max(passed, g.from, reached[place])
	}
}

// checkDefinition checks that a due time which came after an edit did not run the definition from before it.
func (w *world) checkDefinition(j *simulatedJob, e *execution) {
	current := 0
	for i, c := range j.changes {
		if c.highestTime < e.First {
			current = i
		}
	}
	for _, c := range e.calls {
		if !slices.ContainsFunc(j.changes[current:], func(later change) bool { return later.serial == c.serial }) {
			w.violate("%v ran the definition %d, which had been replaced by %d", c, c.serial, j.changes[current].serial)
		}
	}
}
