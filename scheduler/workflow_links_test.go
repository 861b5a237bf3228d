package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func afterNames(names ...string) schedule.Spec {
	var refs []schedule.JobRef
	for _, name := range names {
		refs = append(refs, schedule.JobRef{Name: name})
	}
	return schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(refs...)}
}

// shape gives the workflow that a job is in as text, such as "a b<a".
func (n node) shape(id scheduler.ID) string {
	n.Helper()
	steps, err := n.Workflow(n.ctx, n.job(id))
	n.ok(err)
	var texts []string
	for _, step := range steps {
		var before []string
		for _, place := range step.After {
			before = append(before, "<"+steps[place].Name)
		}
		slices.Sort(before)
		texts = append(texts, step.Name+strings.Join(before, ""))
	}
	slices.Sort(texts)
	return strings.Join(texts, " ")
}

func TestEveryChangeKeepsTheRulesOfTheGraph(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, (&script{}).handler())
	a, other := n.step("a", manual), n.step("other", manual)
	b := n.step("b", afterNames("A"))
	join := n.step("join", after(a, b))
	same(c, "the workflow", n.shape(b.ID), "a b<a join<a<b")
	same(c, "the words", join.Times.Describe(schedule.English), "After a and b succeed")

	c.refused(n.reschedule(a, after(join)), problem.Invalid, "default/a → default/join → default/a")
	c.refused(n.reschedule(b, after(b)), problem.Invalid, "default/b → default/b")
	c.refused(n.reschedule(b, manual), problem.Invalid, "default/join would join two workflows")
	c.refused(n.reschedule(b, afterNames("nobody")), problem.Invalid, `there is no job "nobody"`)
	c.refused(n.CheckJob(c.ctx, 0, define("new", "step", after(b, other))), problem.Invalid, "default/b to that of default/a")
	c.refused(n.DeleteJob(c.ctx, a.ID), problem.Conflict, "default/b, default/join")

	c.ok(n.reschedule(a, after(other)))
	same(c, "the workflow under its new root", n.shape(join.ID), "a<other b<a join<a<b other")
	same(c, "the root", n.job(join.ID).RootID, other.ID)

	changed, err := n.DeleteJobs(c.ctx, []scheduler.ID{other.ID, b.ID, join.ID})
	c.ok(err)
	if changed.Done != 2 || len(changed.Refused) != 1 || changed.Refused[0].ID != other.ID {
		t.Fatalf("deleting all but a gave %+v", changed)
	}
	_, err = n.UndeleteJob(c.ctx, join.ID, "")
	c.refused(err, problem.Conflict, "default/join cannot run after default/b, which is deleted")
	changed, err = n.UndeleteJobs(c.ctx, []scheduler.ID{join.ID, b.ID})
	c.ok(err)
	same(c, "undeleted", changed.Done, 2)

	c.ok(n.reschedule(a, manual))
	same(c, "a job that nothing follows any more", n.job(other.ID).RootID, 0)
	c.ok(n.reschedule(other, after(join)))
	_, err = n.RestoreVersion(c.ctx, a.ID, 3, 0, nil)
	c.refused(err, problem.Invalid, "in a cycle")
}

func TestOfTwoEditsThatTogetherMakeACycleOneIsRefused(t *testing.T) {
	c := newCluster(t)
	one, two := c.idle(defaults, (&script{}).handler()), c.idle(defaults, (&script{}).handler())
	for round := range 5 {
		a, b := one.step(fmt.Sprint("a", round), manual), one.step(fmt.Sprint("b", round), manual)
		answers := make(chan error)
		go func() { answers <- one.reschedule(a, after(b)) }()
		go func() { answers <- two.reschedule(b, after(a)) }()
		refusals := slices.DeleteFunc([]error{<-answers, <-answers}, func(err error) bool { return err == nil })
		same(c, "refusals", len(refusals), 1)
		c.refused(refusals[0], problem.Invalid, "in a cycle")
	}
}

// planned plans some jobs, and gives what is refused of each.
func (n node) planned(definitions ...scheduler.Definition) (plan []scheduler.Planned, refusals map[string]string) {
	n.Helper()
	wanted := make([]scheduler.Wanted, len(definitions))
	for i, d := range definitions {
		wanted[i] = scheduler.Wanted{Definition: d, Enable: true}
	}
	steps, err := n.PlanJobs(n.asEditor(), wanted, func(int) {})
	n.ok(err)
	refusals = map[string]string{}
	for i := range steps {
		plan = append(plan, scheduler.Planned{Wanted: &wanted[i], PlanStep: &steps[i]})
		if steps[i].Refusal != nil {
			refusals[wanted[i].Name] = steps[i].Refusal.Error()
		}
	}
	return plan, refusals
}

func (n node) apply(plan []scheduler.Planned) error {
	return n.ImportJobs(n.asEditor(), plan, audit.Entry{Action: "job.import"}, func(int) {})
}

func TestAnImportIsJudgedAsAWhole(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, (&script{}).handler())
	file := []scheduler.Definition{define("c", "step", afterNames("b", "a")), define("b", "step", afterNames("a")), define("a", "step", manual)}
	plan, refusals := n.planned(file...)
	same(c, "refusals", len(refusals), 0)
	same(c, "the planned schedule", plan[1].After.Schedule.Jobs, schedule.ListJobs(schedule.JobRef{Group: "default", Name: "a"}))
	c.ok(n.apply(plan))
	a := n.job(n.named("c").RootID)
	same(c, "the workflow", n.shape(a.ID), "a b<a c<a<b")
	plan, _ = n.planned(file...)
	same(c, "what a second import does", plan[0].Action+plan[1].Action+plan[2].Action, "")

	// Either edit alone would make a cycle or two roots.
	plan, refusals = n.planned(define("a", "step", afterNames("b")), define("b", "step", manual))
	same(c, "refusals of a swap", len(refusals), 0)
	c.ok(n.apply(plan))
	same(c, "the swapped workflow", n.shape(a.ID), "a<b b c<a<b")

	_, refusals = n.planned(define("a", "step", manual), define("x", "step", afterNames("y")), define("y", "step", afterNames("x")),
		define("z", "step", afterNames("y")), define("broken", "nothing", manual), define("behind", "step", afterNames("broken")))
	for name, want := range map[string]string{
		"a": "default/c would join two workflows", "x": "in a cycle", "y": "in a cycle", "z": "default/y, which cannot be imported", "behind": "default/broken, which cannot",
	} {
		if !strings.Contains(refusals[name], want) {
			t.Errorf("%s is refused with %q, want %q", name, refusals[name], want)
		}
	}

	lone := n.step("lone", manual)
	plan, _ = n.planned(define("fine", "step", manual), define("late", "step", afterNames("lone")))
	c.ok(n.DeleteJob(c.ctx, lone.ID))
	c.refused(n.apply(plan), problem.Invalid, `there is no job "lone"`)
	list, err := n.Jobs(c.ctx, scheduler.JobFilter{Search: "fine"})
	c.ok(err)
	same(c, "jobs that the refused import stored", len(list.Items), 0)
}

func TestAWorkflowHasUpTo200Steps(t *testing.T) {
	c, does := newCluster(t), &script{}
	n := c.start(defaults, does.handler())
	file, middle := []scheduler.Definition{define("root", "step", manual)}, []string{}
	for i := range schedule.MostSteps - 2 {
		middle = append(middle, fmt.Sprint("middle", i))
		file = append(file, define(middle[i], "step", afterNames("root")))
	}
	plan, _ := n.planned(append(file, define("join", "step", afterNames(middle...)))...)
	c.ok(n.apply(plan))
	root := n.named("root")
	_, err := n.CreateJob(c.ctx, define("one more", "step", after(root)))
	c.refused(err, problem.Invalid, "the workflow of default/root would have more than 200 steps")

	same(c, "the run", n.ended(n.runNow(root.ID).ID).Status, scheduler.Success)
	same(c, "calls", len(does.all()), schedule.MostSteps)
	same(c, "the join's upstream jobs", len(does.callsOf("join")[0].Upstream()), len(middle))
}

func TestSystemJobsFollowEachOtherThroughDeploys(t *testing.T) {
	c, does := newCluster(t), &script{}
	step := does.handler()
	export, loose := step.SystemJob("export", job.Manual(), none{}), step.SystemJob("loose", job.Manual(), none{})
	reconcile := step.SystemJob("reconcile", job.After(export), none{}, job.Group("billing"))
	for says, mistaken := range map[string][]job.Definition{
		`"export", which is not among the definitions`: {step, reconcile},
		"system/join would join two workflows":         {step, export, loose, step.SystemJob("join", job.After(export, loose), none{})},
		"needs at least one job":                       {step, step.SystemJob("join", job.After(), none{})},
		`"(nil)"`:                                      {step, step.SystemJob("join", job.After(nil), none{})},
	} {
		if _, err := scheduler.New(c.stores, defaults, mistaken...); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want a mistake that says %s", err, says)
		}
	}

	// The older code has a schedule of its own for the job that becomes a step.
	old := c.start(defaults, step, export, step.SystemJob("reconcile", job.Cron("* * * * * *", ""), none{}, job.Group("billing")), step.SystemJob("tick", job.Cron("* * * * * *", ""), none{}))
	n := c.start(defaults, step, step.SystemJob("close", job.AfterFinish(reconcile, export), none{}), reconcile, export)
	scheduled := len(n.history(n.named("reconcile").ID))
	old.awaitCount(old.named("tick").ID, scheduler.Success, len(old.history(old.named("tick").ID))+2)
	same(c, "due times of the older schedule", len(n.history(n.named("reconcile").ID)), scheduled)
	root := n.named("export")
	same(c, "a run from the older node", told(old.ended(old.runNow(root.ID).ID)), "SUCCESS: close=SUCCESS export=SUCCESS reconcile=SUCCESS")

	// A job from the portal cannot stop a deploy that parts the jobs it joins.
	join := n.step("join", after(root, n.named("reconcile")))
	old.stop()
	n.stop()
	n = c.start(defaults, step, export, step.SystemJob("reconcile", job.Manual(), none{}, job.Group("billing")))
	if join = n.job(join.ID); join.Enabled || join.Schedule.Kind != schedule.Manual || !strings.Contains(join.DisabledReason, "would join two workflows") {
		t.Errorf("the portal's job is %+v", join)
	}
	same(c, "the old root's workflow", n.shape(root.ID), "")
}
