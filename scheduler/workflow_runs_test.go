package scheduler_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Each side of the join has a node of its own, and the two return at the same moment.
func TestAJoinStartsOnceInEachOfManyOverlappingRuns(t *testing.T) {
	const runs = 12
	c, does := newCluster(t), &script{}
	var arrived sync.WaitGroup
	arrived.Add(2 * runs)
	meet := func(ctx context.Context) error {
		root, _ := job.From(ctx).Result("ROOT")
		job.From(ctx).SetResult(root)
		arrived.Done()
		arrived.Wait()
		return nil
	}
	n := c.start(defaults, does.handler(), handler("left", meet))
	c.start(defaults, does.handler(), handler("right", meet))
	root := n.step("root", cron("0 0 1 1 *", "Asia/Shanghai"), allowOverlap)
	left, right := n.enabled(define("left", "left", after(root), allowOverlap)), n.enabled(define("right", "right", after(root), allowOverlap))
	join := n.step("join", after(left, right))

	roots := map[scheduler.ID]scheduler.Execution{}
	for range runs {
		e := n.runNow(root.ID)
		roots[e.ID] = e
	}
	for id := range roots {
		same(c, "the run", told(n.ended(id)), "SUCCESS: join=SUCCESS left=SUCCESS right=SUCCESS root=SUCCESS")
	}
	same(c, "executions of the join", len(n.history(join.ID)), runs)
	same(c, "calls of the join", len(does.callsOf("join")), runs)
	for _, call := range does.callsOf("join") {
		id, _ := scheduler.ParseID(call.ExecutionID)
		itsRoot := roots[n.outcome(id).RootID]
		for _, name := range []string{"left", "default/right"} {
			result, _ := call.Result(name)
			same(c, "the result of "+name, result, "root of "+itsRoot.ID.String())
		}
		same(c, "the trigger", call.Trigger, job.TriggerAfter)
		same(c, "the due time", call.ScheduledAt.UTC(), itsRoot.ScheduledAt)
		same(c, "the zone", call.ScheduledAt.Location().String(), "Asia/Shanghai")
	}
}

func TestARunKeepsItsGraphAndTakesItsStepsAsTheyAreNow(t *testing.T) {
	c, does := newCluster(t), &script{}
	n := c.start(defaults, does.handler(), noop)
	root := n.step("root", manual)
	moved, edited, disabled, deleted := n.step("moved", after(root)), n.step("edited", after(root)), n.step("disabled", after(root)), n.step("deleted", after(root))
	n.step("behind", after(disabled))
	release := does.hold("root")
	first := n.runNow(root.ID)

	c.ok(n.reschedule(moved, manual))
	edited.Handler = "noop"
	c.ok(n.reschedule(edited, edited.Schedule))
	n.disable(disabled.ID)
	c.ok(n.DeleteJob(c.ctx, deleted.ID))
	added := n.step("added", after(root))
	release()
	same(c, "the run under way", told(n.ended(first.ID)),
		"CANCELLED: behind=SKIPPED<disabled deleted=CANCELLED disabled=SKIPPED(disabled) edited=SUCCESS moved=SUCCESS root=SUCCESS")
	same(c, "the edited step's handler", n.history(edited.ID)[0].Handler, "noop")
	_, err := n.Resume(c.ctx, first.ID, nil)
	c.refused(err, problem.Conflict, "are deleted")
	same(c, "the next run", told(n.ended(n.runNow(root.ID).ID)),
		"SUCCESS: added=SUCCESS behind=SKIPPED<disabled disabled=SKIPPED(disabled) edited=SUCCESS root=SUCCESS")

	alone, err := n.RunAlone(c.ctx, root.ID, nil)
	c.ok(err)
	same(c, "the root of a run without followers", n.outcome(alone.ID).RootID, 0)
	same(c, "the root of a step that is run by hand", n.outcome(n.runNow(added.ID).ID).RootID, 0)
	same(c, "calls of the added step", len(does.callsOf("added")), 2)
}

func TestAStepWaitsForItsLock(t *testing.T) {
	c, does := newCluster(t), &script{}
	n := c.start(defaults, does.handler())
	root := n.step("root", manual)
	slow := n.step("slow", after(root))
	n.step("last", after(slow))
	release := does.hold("slow")
	n.reaches(n.runNow(slow.ID).ID, scheduler.Running)
	first := n.outcome(n.runNow(root.ID).ID)
	second := n.outcome(n.runNow(root.ID).ID)
	same(c, "the first run", told(n.run(first.ID)), "RUNNING: last= root=SUCCESS slow=QUEUED")
	_, err := n.Cancel(c.ctx, first.ID)
	c.ok(err)
	same(c, "the cancelled run", told(n.run(first.ID)), "CANCELLED: last=SKIPPED<slow root=SUCCESS slow=CANCELLED")
	_, err = n.Cancel(c.ctx, first.ID)
	c.refused(err, problem.Conflict, "already finished")
	release()
	same(c, "the second run", told(n.ended(second.ID)), "SUCCESS: last=SUCCESS root=SUCCESS slow=SUCCESS")
}

func TestOneFailureOpensOneIncidentAndAResumeClosesIt(t *testing.T) {
	c, does := newCluster(t), &script{}
	n := c.start(defaults, does.handler())
	root := n.step("root", manual)
	load := n.step("load", after(root), retries(1, time.Millisecond))
	report := n.step("report", after(load))
	cleanUp := n.step("clean-up", afterJobs(schedule.Finished, load, report))
	incidents := func() int {
		open, err := store.New(c.stores).Session(c.ctx).OpenIncidents(root.ID, load.ID, report.ID, cleanUp.ID)
		c.ok(err)
		return len(open)
	}
	does.fail("load")
	id := n.runNow(root.ID).ID
	same(c, "the run", told(n.ended(id)), "FAILED: clean-up=SUCCESS load=FAILED report=SKIPPED<load root=SUCCESS")
	same(c, "incidents", incidents(), 1)
	plan, err := n.PlanResume(c.ctx, id)
	c.ok(err)
	same(c, "the steps to resume", fmt.Sprint(plan.Again), "[1 2]")

	does.byName.Delete("load")
	n.disable(load.ID)
	_, err = n.Resume(c.ctx, stepNamed(plan.Run, "report").ExecutionID, new(0))
	c.ok(err)
	run := n.ended(id)
	same(c, "the resumed run", told(run), "SUCCESS: clean-up=SUCCESS load=SUCCESS report=SUCCESS root=SUCCESS")
	same(c, "the attempts", attemptStatuses(n.outcome(stepNamed(run, "load").ExecutionID)), "RETRY FAILED SUCCESS")
	same(c, "calls of the clean-up", len(does.callsOf("clean-up")), 1)
	same(c, "incidents", incidents(), 0)
	tallies, err := store.New(c.stores).Session(c.ctx).Tallies(0)
	c.ok(err)
	for _, tally := range tallies {
		if tally.Status != scheduler.Success && tally.Total != 0 {
			t.Errorf("the overview still counts %+v", tally)
		}
	}
	_, err = n.Resume(c.ctx, id, new(0))
	c.refused(err, problem.Conflict, "ada has resumed this run meanwhile")
	_, err = n.Resume(c.ctx, id, nil)
	c.refused(err, problem.Conflict, "nothing to resume")
}

func TestAStepWithNoHandlerWaitsAMomentAndIsThenMissed(t *testing.T) {
	c, does := newCluster(t), &script{}
	n, other := c.start(defaults, does.handler()), c.start(defaults, noop)
	root := n.step("root", manual)
	n.step("last", after(n.enabled(define("away", "noop", after(root)))))
	other.stop()

	awaitsNode := func() scheduler.ID {
		id := n.runNow(root.ID).ID
		c.eventually("the step waits for a node", func() bool { return stepNamed(n.run(id), "away").AwaitsNode })
		return id
	}
	missed := awaitsNode()
	c.ok(store.New(c.stores).Transact(c.ctx, func(session *store.Session) error {
		runs, err := session.LockRuns(missed)
		c.ok(err)
		runs[0].Steps[1].ReadyAt -= time.Minute.Milliseconds()
		return session.SaveRuns(runs)
	}))
	same(c, "the run", told(n.ended(missed)), "FAILED: away=MISSED(handler missing) last=SKIPPED<away root=SUCCESS")

	inTime := awaitsNode()
	c.start(defaults, noop)
	n.resume(missed)
	for _, id := range []scheduler.ID{inTime, missed} {
		same(c, "the run", told(n.ended(id)), "SUCCESS: away=SUCCESS last=SUCCESS root=SUCCESS")
	}
}

func TestARootsGapPassesDownAsOneGrowingRange(t *testing.T) {
	c, does := newCluster(t), &script{}
	n := c.start(defaults, does.handler())
	root := n.create(define("root", "step", everySecond))
	next := n.step("next", after(root))
	last := n.step("last", afterJobs(schedule.Finished, next))
	does.hold("root")
	_, err := n.EnableJob(c.ctx, root.ID)
	c.ok(err)
	c.eventually("the range grows", func() bool {
		skipped := n.with(last.ID, scheduler.Skipped)
		return len(skipped) == 1 && skipped[0].Count >= 2
	})
	late := n.step("late", after(root))
	n.awaitCount(late.ID, scheduler.Skipped, 1)
	n.disable(root.ID)

	ranges := n.with(root.ID, scheduler.Skipped)
	same(c, "the root's ranges, one for each graph", len(ranges), 2)
	same(c, "the late step's ranges", len(n.history(late.ID)), 1)
	for _, step := range []scheduler.Job{next, last} {
		for i, e := range n.history(step.ID) {
			want := ranges[i]
			if e.Reason != scheduler.ReasonUpstream || e.BlockerID != want.ID || e.RootID != want.ID || e.Count != want.Count ||
				!e.ScheduledAt.Equal(want.ScheduledAt) || !e.LastScheduledAt.Equal(want.LastScheduledAt) {
				t.Errorf("%s has %+v for the root's %+v", step.Name, e, want)
			}
		}
	}
	answer, err := n.Explain(c.ctx, last.ID, ranges[0].LastScheduledAt)
	c.ok(err)
	if ranges[0].LastScheduledAt.Second() != 0 { // A time on the minute stands for the whole minute.
		same(c, "the verdict inside the range", answer.Verdict, scheduler.WasSkipped)
		same(c, "its due time", answer.DueAt, ranges[0].LastScheduledAt)
	}
	if running := n.with(root.ID, scheduler.Running)[0]; running.ScheduledAt.Second() != 0 {
		answer, err = n.Explain(c.ctx, last.ID, running.ScheduledAt)
		c.ok(err)
		same(c, "the verdict while the root runs", string(answer.Verdict)+" "+answer.Reason, "awaits_upstream next")
	}
}

func TestClearingHistoryBreaksNeitherARunNorItsResume(t *testing.T) {
	c, does := newCluster(t), &script{}
	n := c.start(defaults, does.handler())
	root := n.step("root", manual)
	export := n.step("export", after(root))
	n.step("mail", after(n.step("load", after(export))))
	cleared := func(filter scheduler.ExecutionFilter) int64 {
		counted, err := n.CountClearable(c.ctx, filter)
		c.ok(err)
		deleted, err := n.ClearExecutions(c.ctx, filter)
		c.ok(err)
		same(c, "the count that was shown", counted, deleted)
		return deleted
	}
	does.hold("load")
	id := n.runNow(root.ID).ID
	n.comesTo(id, "RUNNING: export=SUCCESS load=RUNNING mail= root=SUCCESS")
	same(c, "cleared from a run under way", cleared(scheduler.ExecutionFilter{}), 0)
	c.refused(n.DeleteExecution(c.ctx, id), problem.Conflict, "still under way")

	_, err := n.Cancel(c.ctx, id)
	c.ok(err)
	n.ended(id)
	same(c, "cleared successes of a run to resume", cleared(scheduler.ExecutionFilter{Status: scheduler.Success}), 0)
	same(c, "cleared skips", cleared(scheduler.ExecutionFilter{Status: scheduler.Skipped}), 1)
	does.fail("load")
	n.resume(id)
	same(c, "the resumed run", told(n.ended(id)), "FAILED: export=SUCCESS load=FAILED mail=SKIPPED<load root=SUCCESS")

	c.ok(n.DeleteExecution(c.ctx, n.history(export.ID)[0].ID))
	_, err = n.Resume(c.ctx, id, nil)
	c.refused(err, problem.Conflict, "the execution of export was deleted")
	same(c, "cleared with the whole run", cleared(scheduler.ExecutionFilter{}), 3)
	runs, err := n.WorkflowRuns(c.ctx, root.ID, 0)
	c.ok(err)
	same(c, "runs left", len(runs), 0)
}

func TestPruningKeepsARunWhole(t *testing.T) {
	c, does := newCluster(t), &script{}
	n := c.start(scheduler.Config{Retention: time.Second, KeepLatest: 1}, does.handler())
	root := n.step("root", manual)
	export := n.step("export", after(root))
	n.step("load", after(export))
	old := n.ended(n.runNow(root.ID).ID)
	does.fail("load")
	latest := n.ended(n.runNow(root.ID).ID)
	byHand := n.outcome(n.runNow(export.ID).ID) // The run's own execution of it is now no longer its latest.

	c.eventually("all of it has expired", func() bool { return n.KeptSince().After(byHand.FinishedAt) })
	n.outcome(n.runNow(n.named("prune-history").ID).ID)
	_, err := n.WorkflowRun(c.ctx, old.Steps[1].ExecutionID)
	c.refused(err, problem.NotFound, "expired")
	does.byName.Delete("load")
	n.resume(latest.RootID)
	same(c, "the resumed run", n.ended(latest.RootID).Status, scheduler.Success)
}

func TestWhatAReaderMayNotSeeStaysHiddenDownstreamAndAfterAResume(t *testing.T) {
	type account struct {
		Name     string     `json:"name" masked:"true"`
		Password job.Secret `json:"password"`
	}
	c := newCluster(t)
	repeat := handler("repeat", func(ctx context.Context) error {
		run := job.From(ctx)
		run.Log.Info(run.Upstream()[0].Result)
		run.SetResult(run.Upstream()[0].Result)
		return nil
	})
	n := c.start(defaults, repeat, job.NewHandler("sign-in", "", func(ctx context.Context, a account) error {
		job.From(ctx).SetResult("signed in as " + a.Name + " with " + a.Password.Reveal())
		if strings.HasPrefix(a.Name, "wrong") {
			return fmt.Errorf("there is no account %s", a.Name)
		}
		return nil
	}))
	root := n.enabled(define("root", "sign-in", manual, func(d *scheduler.Definition) {
		d.Params = params.Values{"name": "wrong-treasury", "password": "hunter2-hunter2"}
	}))
	last := n.enabled(define("last", "repeat", after(n.enabled(define("next", "repeat", after(root))))))
	id := n.ended(n.runNow(root.ID).ID).RootID
	root.Params = params.Values{"name": "right-payroll"}
	c.ok(n.reschedule(root, manual))
	n.resume(id)
	same(c, "the run, once its params are put right", n.ended(id).Status, scheduler.Success)

	seenBy := func(ctx context.Context) (seen string) {
		for _, id := range []scheduler.ID{id, n.history(last.ID)[0].ID} {
			e, err := n.Execution(ctx, id)
			c.ok(err)
			lines, err := n.WholeLog(ctx, id, 0, "")
			c.ok(err)
			seen += fmt.Sprint(e.Result, e.Attempts, lines.Items)
		}
		return seen
	}
	editor, viewer := seenBy(n.asEditor()), seenBy(c.ctx)
	if strings.Count(editor, "right-payroll") != 3 || !strings.Contains(editor, "wrong-treasury") || strings.Contains(editor, "hunter2") {
		t.Errorf("an editor sees: %s", editor)
	}
	if strings.Contains(viewer, "payroll") || strings.Contains(viewer, "treasury") || strings.Count(viewer, "signed in as") != 3 {
		t.Errorf("a viewer sees: %s", viewer)
	}
}
