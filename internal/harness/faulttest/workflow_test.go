//go:build integration

package faulttest

import (
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// addWorkflow adds a diamond with a clean-up, and returns its jobs with each after those that it follows.
// Only the root is among the jobs that judge stops and checks.
func (c *cluster) addWorkflow(when schedule.Spec) []scheduler.Job {
	c.Helper()
	root := c.add("root", "for=50ms", manual)
	ordinary := c.jobs[:len(c.jobs)-1]
	step := func(name, query string, condition schedule.Condition, upstream ...scheduler.Job) scheduler.Job {
		var refs []schedule.JobRef
		for _, j := range upstream {
			refs = append(refs, schedule.JobRef{ID: int64(j.ID)})
		}
		return c.add(name, query, schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(refs...), When: condition})
	}
	left, right := step("left", "for=400ms", schedule.Succeeded, root), step("right", "for=400ms", schedule.Succeeded, root)
	join := step("join", "for=100ms", schedule.Succeeded, left, right)
	cleanUp := step("clean-up", "", schedule.Finished, left, join)

	root.Schedule = when // Only now, so that every run has every step.
	root, err := c.desk().UpdateJob(c.ctx, root.ID, 0, root.Definition)
	c.ok(err)
	c.jobs = ordinary
	c.jobs = append(c.jobs, root)
	return []scheduler.Job{root, left, right, join, cleanUp}
}

// judgeWorkflow follows judge. It checks that no step started early, twice or never.
func (c *cluster) judgeWorkflow(v *verdict, jobs []scheduler.Job) {
	c.Helper()
	c.eventually("every run has ended", func() bool {
		runs, err := c.desk().WorkflowRuns(c.ctx, jobs[0].ID, scheduler.MaxLimit)
		return err == nil && !slices.ContainsFunc(runs, func(run scheduler.WorkflowRun) bool { return run.Status == scheduler.Running })
	})
	inRun := map[scheduler.ID]map[scheduler.ID]scheduler.Execution{} // By the root's execution, and then by job.
	for _, j := range jobs {
		history := c.history(j.ID)
		if j.ID != jobs[0].ID {
			c.checkCalls(v, j, history)
		}
		for _, e := range history {
			if inRun[e.RootID] == nil {
				inRun[e.RootID] = map[scheduler.ID]scheduler.Execution{}
			}
			if _, twice := inRun[e.RootID][j.ID]; twice {
				c.fault(&v.duplicates, "%s has two executions in the run %s", j.Name, e.RootID)
			}
			inRun[e.RootID][j.ID] = e
		}
	}
	for _, run := range inRun {
		for _, j := range jobs[1:] {
			c.checkStep(v, j, run[jobs[0].ID], run)
		}
	}
}

func (c *cluster) checkStep(v *verdict, j scheduler.Job, root scheduler.Execution, run map[scheduler.ID]scheduler.Execution) {
	e, has := run[j.ID]
	if !has || !e.ScheduledAt.Equal(root.ScheduledAt) || e.Count != root.Count {
		c.fault(&v.losses, "%s does not account for the root's %d due times from %v", j.Name, root.Count, root.ScheduledAt)
		return
	}
	allSucceeded, anyRan := true, false
	for _, ref := range j.Schedule.Jobs.Refs() {
		upstream := run[scheduler.ID(ref.ID)]
		allSucceeded = allSucceeded && upstream.Status == scheduler.Success
		anyRan = anyRan || upstream.Status == scheduler.Success || upstream.Status == scheduler.Failed
		if upstream.Status == scheduler.Success {
			c.checkStepOrder(upstream, e)
		}
	}
	if shouldRun := allSucceeded || anyRan && j.Schedule.When == schedule.Finished; shouldRun != (e.Attempt > 0) {
		c.fault(&v.losses, "%s is %s with %d attempts for %v, and its condition was met: %t", j.Name, e.Status, e.Attempt, e.ScheduledAt, shouldRun)
	}
}

// checkStepOrder holds every call of a step to after the witness answered the call with which an upstream step succeeded.
func (c *cluster) checkStepOrder(upstream, step scheduler.Execution) {
	for _, before := range c.witness.calls(upstream.JobName) {
		if before.id != upstream.ID.String() || before.attempt != upstream.Attempt {
			continue
		}
		for _, seen := range c.witness.calls(step.JobName) {
			if seen.id == step.ID.String() && seen.arrived.Before(before.ended) {
				c.Errorf("%s began at %v, before %s ended at %v", step.JobName, seen.arrived, upstream.JobName, before.ended)
			}
		}
	}
}

func TestNoStepStartsEarlyTwiceOrNever(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a", "b")
	jobs := c.addWorkflow(everySecond)
	goesOn := func() { c.awaitCallAfter("clean-up", time.Now()) }
	goesOn()

	// The commit that stores an outcome and starts the next steps goes through unheard, or does not go through.
	for _, deliver := range []bool{true, false} {
		for _, n := range nodes {
			n.sql.interrupt(&interruption{after: "belfry_runs", on: "COMMIT", deliver: deliver}, 2)
		}
		goesOn()
		goesOn()
	}
	for _, n := range nodes {
		n.sql.mend()
	}

	// Both nodes die in the middle of a run, and the root's due times go by until one is back.
	c.awaitCallAfter("left", time.Now())
	for _, n := range nodes {
		n.kill()
	}
	killedAt := time.Now()
	c.eventually("a due time is past claiming", func() bool { return time.Since(killedAt) > scheduler.DefaultMisfireWindow+2*time.Second })
	c.start("a")
	c.eventually("a run from after the outage ends", func() bool {
		return slices.ContainsFunc(c.witness.calls("clean-up"), func(seen call) bool { return seen.due.After(killedAt) })
	})

	v := c.judge()
	c.judgeWorkflow(&v, jobs)
	if v.takenOver == 0 || v.outcomes["MISSED no node up"] == 0 {
		t.Errorf("the faults took over %d attempts, and gave the root %v", v.takenOver, v.outcomes)
	}
}
