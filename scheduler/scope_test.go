package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// editorOf may do everything in some groups, and nothing in others.
func (c *cluster) editorOf(names ...string) context.Context {
	groups := authority.GroupsNamed(names...)
	may := authority.Reader(groups)
	may.AddJobs, may.EditJobs, may.EnableJobs, may.GiveParams = groups, groups, groups, groups
	return authority.With(c.ctx, may)
}

func groupedIn(group string) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Group = group }
}

func following(upstream scheduler.Job) schedule.Spec {
	return schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(schedule.JobRef{ID: int64(upstream.ID)})}
}

var onlyByHand = schedule.Spec{Kind: schedule.Manual}

func succeeding() job.Definition { return handler("ok", func(context.Context) error { return nil }) }

// In the last hours rows share their instant with many others, as those of jobs with one schedule do. Earlier ones do not.
func addMixedHistory(n node, jobs []scheduler.Job, count int) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now().Truncate(time.Minute).UnixMilli()
	rows, outcomes := make([]store.Execution, count), make([]store.Outcome, count)
	for i, id := range random.Perm(count) {
		j, at := jobs[random.IntN(1+random.IntN(len(jobs)))], now-random.Int64N(30)*(20*time.Minute).Milliseconds()
		if at < now-5*time.Hour.Milliseconds() {
			at -= random.Int64N(time.Hour.Milliseconds())
		}
		rows[i] = store.Execution{
			ID: store.ID(id + 1), ManualID: store.ID(i + 1), JobID: j.ID, JobGroup: j.Group, Handler: j.Handler, Params: "{}", DueCount: 1,
			ListedAt: at, ScheduledAt: at, LastScheduledAt: at, FinishedAt: at, Node: []string{"a", "b"}[random.IntN(2)], Trigger: job.TriggerManual,
			Status: []store.Status{store.Success, store.Success, store.Failed}[random.IntN(3)],
		}
		outcomes[i] = store.Outcome{Status: rows[i].Status, Count: 1, ListedAt: at, InBackfill: true}
	}
	n.ok(store.New(n.stores).Transact(n.ctx, func(session *store.Session) error {
		return errors.Join(session.AddExecutions(rows), session.Tally(outcomes))
	}))
}

func (n node) everyPage(ctx context.Context, filter scheduler.ExecutionFilter) (all []scheduler.Execution) {
	for {
		list, err := n.Executions(ctx, filter)
		n.ok(err)
		if all, filter.Cursor = append(all, list.Items...), list.Next; list.Next == "" {
			return all
		}
	}
}

func TestAGroupsHistoryIsItsPartOfAllHistory(t *testing.T) {
	c := newCluster(t)
	n := c.idle(scheduler.Config{}, succeeding())
	var jobs []scheduler.Job
	for i := range 30 {
		jobs = append(jobs, n.create(define(fmt.Sprint("job", i), "ok", onlyByHand, groupedIn([]string{"Pay", "growth"}[i%2]))))
	}
	addMixedHistory(n, jobs, 2600)
	pay := c.editorOf("pay")
	idsInPay := func(list []scheduler.Execution) (ids []scheduler.ID) {
		for _, e := range list {
			if e.Group == "Pay" {
				ids = append(ids, e.ID)
			}
		}
		return ids
	}
	recently := time.Now().Add(-time.Hour)
	for _, filter := range []scheduler.ExecutionFilter{
		{Limit: 200}, {Limit: 4, To: recently.Add(-9 * time.Hour)}, {Limit: 4, To: recently.Add(-9 * time.Hour), OldestFirst: true},
		{Limit: 3, From: recently}, {Limit: 7, From: recently, OldestFirst: true}, {Limit: 40, Status: scheduler.Failed},
		{Limit: 90, Status: scheduler.Success, To: recently}, {Limit: 90, Node: "a"}, {Limit: 1000, Trigger: job.TriggerManual},
	} {
		got := n.everyPage(pay, filter)
		filter.Limit = scheduler.MaxLimit
		want := idsInPay(n.everyPage(c.ctx, filter))
		if len(want) == 0 || len(got) != len(want) || !slices.Equal(idsInPay(got), want) {
			t.Errorf("%+v: the group has %d executions, and it is shown %d, or in another order", filter, len(want), len(got))
		}
	}

	charted := func() (total int) {
		overview, err := n.Overview(pay)
		c.ok(err)
		for _, hour := range overview.Hours {
			total += int(hour.Outcomes[scheduler.Failed])
		}
		return total
	}
	failed := scheduler.ExecutionFilter{Status: scheduler.Failed, Limit: scheduler.MaxLimit}
	own, all := len(n.everyPage(pay, failed)), len(n.everyPage(c.ctx, failed))
	same(c, "failures in the chart", charted(), own)
	count, err := n.CountClearable(pay, failed)
	c.ok(err)
	same(c, "failures to clear", int(count), own)
	_, err = n.ClearExecutions(pay, failed)
	c.ok(err)
	same(c, "failures left", len(n.everyPage(c.ctx, failed)), all-own)
	same(c, "failures in the chart after clearing", charted(), 0)
}

func TestAMovedJobTakesItsHistoryAlong(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{}, succeeding())
	j := n.create(define("payout", "ok", onlyByHand, groupedIn("pay")))
	ran := n.outcome(n.runNow(j.ID).ID)
	pay, growth := c.editorOf("pay"), c.editorOf("growth")

	j.Group = "growth"
	_, err := n.UpdateJob(pay, j.ID, 0, j.Definition)
	c.refused(err, problem.Forbidden, "group")
	_, err = n.UpdateJob(growth, j.ID, 0, j.Definition)
	c.refused(err, problem.NotFound, "there is no job")
	_, err = n.UpdateJob(c.editorOf("pay", "growth"), j.ID, 0, j.Definition)
	c.ok(err)

	_, err = n.Execution(pay, ran.ID)
	c.refused(err, problem.NotFound, "there is no execution")
	same(c, "executions of the old group", len(n.everyPage(pay, scheduler.ExecutionFilter{})), 0)
	same(c, "executions of the new group", len(n.everyPage(growth, scheduler.ExecutionFilter{})), 1)
	_, err = n.RestoreVersion(growth, j.ID, 1, 0, nil)
	c.refused(err, problem.Forbidden, "group")
}

func TestAWorkflowThatCrossesGroupsShowsEachItsOwnSteps(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{}, succeeding(), handler("bad", func(context.Context) error { return errors.New("no") }))
	root := n.create(define("root", "ok", onlyByHand, groupedIn("pay")))
	middle := n.enabled(define("middle", "bad", following(root), groupedIn("growth")))
	n.enabled(define("last", "ok", following(middle), groupedIn("pay")))
	began := n.runNow(root.ID)
	var whole scheduler.WorkflowRun
	c.eventually("the run has failed", func() bool {
		var err error
		whole, err = n.WorkflowRun(c.ctx, began.ID)
		return err == nil && whole.Status == scheduler.Failed
	})
	pay, growth := c.editorOf("pay"), c.editorOf("growth")

	run, err := n.WorkflowRun(pay, began.ID)
	c.ok(err)
	same(c, "steps", len(run.Steps), 2)
	last := run.Steps[1]
	same(c, "the last step", fmt.Sprint(last.Name, last.After, last.Cause, last.Execution.BlockerID), "last[0] -1 0")
	_, err = n.Resume(pay, began.ID, nil)
	c.refused(err, problem.Forbidden, "other groups")
	c.refused(n.DeleteJob(pay, root.ID), problem.Conflict, "a job of another group")

	step, err := n.Execution(growth, whole.Steps[1].ExecutionID)
	c.ok(err)
	same(c, "the root of a step", step.RootID, 0)
	_, err = n.WorkflowRun(growth, step.ID)
	c.refused(err, problem.NotFound, "not part of a workflow")
	_, err = n.CreateJob(growth, define("spy", "ok", following(root), groupedIn("growth")))
	c.refused(err, problem.Invalid, "there is no job")
	middle.Description = "It may go on following."
	_, err = n.UpdateJob(growth, middle.ID, 0, middle.Definition)
	c.ok(err)
}

func TestAFreezeIsChangedOnlyByThoseWhoHaveAllItsGroups(t *testing.T) {
	c := newCluster(t)
	n, pay := c.idle(scheduler.Config{}), c.editorOf("pay")
	of := func(groups ...string) scheduler.FreezeDefinition {
		return scheduler.FreezeDefinition{Groups: groups, Until: time.Now().Add(time.Hour)}
	}
	own, err := n.CreateFreeze(pay, of("PAY"))
	c.ok(err)
	for _, wider := range []scheduler.FreezeDefinition{of(), of("pay", "growth")} {
		_, err = n.CreateFreeze(pay, wider)
		c.refused(err, problem.Forbidden, "may freeze")
		_, err = n.UpdateFreeze(pay, own.ID, 0, wider)
		c.refused(err, problem.Forbidden, "may freeze")

		admins, err := n.CreateFreeze(c.ctx, wider)
		c.ok(err)
		seen, err := n.Freeze(pay, admins.ID)
		c.ok(err)
		same(c, "another group is named", slices.Contains(seen.Groups, "growth"), false)
		_, err = n.EndFreeze(pay, admins.ID)
		c.refused(err, problem.Forbidden, "may not freeze")
	}
	_, err = n.EndFreeze(pay, own.ID)
	c.ok(err)
}
