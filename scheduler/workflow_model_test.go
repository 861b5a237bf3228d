package scheduler_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// modelStep is a step as the manual describes it, with none of the scheduler's code.
type modelStep struct {
	job      scheduler.Job
	after    []*modelStep
	when     schedule.Condition
	disabled bool

	does   scheduler.Status // What its handler does in this round. Running stands for hanging until it is cancelled.
	status scheduler.Status // Empty while it waits.
	final  bool             // No resume decides it again: it succeeded, was disabled, or had nothing to do.
	calls  int
	id     scheduler.ID
}

// allowed says whether a step runs, and whether that can be said yet.
func (s *modelStep) allowed() (runs, known bool) {
	count := map[scheduler.Status]int{}
	for _, upstream := range s.after {
		count[upstream.status]++
	}
	open := count[""] + count[scheduler.Running]
	switch s.when {
	case schedule.Failed:
		return count[scheduler.Failed] > 0, open == 0
	case schedule.Finished:
		return count[scheduler.Failed]+count[scheduler.Success] > 0, open == 0
	}
	stillPossible := count[scheduler.Success]+open == len(s.after)
	return stillPossible, open == 0 || !stillPossible
}

// play takes the steps as far as they go without a cancel, and reports whether one hangs.
func play(steps []*modelStep) (hangs bool) {
	for _, s := range steps {
		if s.final {
			continue
		}
		switch runs, known := s.allowed(); {
		case !known:
			s.status = ""
		case !runs:
			s.status = scheduler.Skipped
		case s.disabled:
			s.status, s.final = scheduler.Skipped, true
		default:
			s.status, s.final = s.does, s.does == scheduler.Success || s.does == scheduler.Skipped
			s.calls++
			hangs = hangs || s.does == scheduler.Running
		}
	}
	return hangs
}

func (n node) randomGraph(random *rand.Rand, prefix string) []*modelStep {
	steps := make([]*modelStep, 3+random.IntN(8))
	for i := range steps {
		s, when := &modelStep{}, manual
		if i > 0 {
			var upstream []scheduler.Job
			for _, before := range random.Perm(i)[:min(i, 1+random.IntN(3))] {
				s.after, upstream = append(s.after, steps[before]), append(upstream, steps[before].job)
			}
			s.when = []schedule.Condition{schedule.Succeeded, schedule.Succeeded, schedule.Succeeded, schedule.Finished, schedule.Failed}[random.IntN(5)]
			s.disabled, when = random.IntN(15) == 0, afterJobs(s.when, upstream...)
		}
		s.job = n.create(define(fmt.Sprint(prefix, i), "step", when))
		if !s.disabled {
			_, err := n.EnableJob(n.ctx, s.job.ID)
			n.ok(err)
		}
		steps[i] = s
	}
	return steps
}

func (s *script) chooseOutcomes(random *rand.Rand, steps []*modelStep) {
	for _, step := range steps {
		switch name, draw := step.job.Name, random.IntN(20); {
		case draw < 4:
			step.does = scheduler.Failed
			s.fail(name)
		case draw < 6:
			step.does = scheduler.Running
			s.hold(name)
		case draw < 7:
			step.does = scheduler.Skipped
			s.byName.Store(name, func(context.Context) error { return job.Skip("nothing today") })
		default:
			step.does = scheduler.Success
			s.byName.Delete(name)
		}
	}
}

func TestRandomWorkflowsAgreeWithASimpleModel(t *testing.T) {
	c, does := newCluster(t), &script{}
	nodes := []node{c.start(defaults, does.handler()), c.start(defaults, does.handler())}
	cancels, resumes := 0, 0
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 17))
		n := nodes[seed%2]
		steps := n.randomGraph(random, fmt.Sprintf("graph%d-", seed))
		agrees := func(run scheduler.WorkflowRun) bool {
			return !slices.ContainsFunc(steps, func(s *modelStep) bool {
				return stepNamed(run, s.job.Name).Status != s.status || len(does.callsOf(s.job.Name)) != s.calls
			})
		}
		var root scheduler.ID
		for round := range 4 {
			does.chooseOutcomes(random, steps)
			before := make([]scheduler.Status, len(steps))
			for i, s := range steps {
				before[i] = s.status
			}
			if round == 0 {
				root = n.runNow(steps[0].job.ID).ID
			} else {
				nodes[round%2].resume(root)
				resumes++
			}
			cancelled := play(steps)
			if cancelled {
				c.eventually(fmt.Sprintf("seed %d, round %d comes to rest", seed, round), func() bool { return agrees(n.run(root)) })
				_, err := n.Resume(c.ctx, root, nil)
				c.refused(err, problem.Conflict, "still under way")
				_, err = nodes[random.IntN(2)].Cancel(c.ctx, root)
				c.ok(err)
				cancels++
				for i, s := range steps {
					switch {
					case s.status == scheduler.Running:
						s.status = scheduler.Cancelled
					case s.status == "" && (before[i] == scheduler.Failed || before[i] == scheduler.Cancelled):
						s.status = before[i]
					case s.status == "":
						s.status = scheduler.Skipped
					}
				}
			}
			run := n.ended(root)
			want := modelStatus(steps)
			if !agrees(run) || run.Status != want {
				for _, s := range steps {
					t.Logf("%s: want %s after %d calls, got %d calls", s.job.Name, s.status, s.calls, len(does.callsOf(s.job.Name)))
				}
				t.Fatalf("seed %d, round %d: want %s, got %s", seed, round, want, told(run))
			}
			n.checkRecords(run, steps)
			if !run.Resumable() {
				break
			}
		}
	}
	if cancels < 5 || resumes < 15 {
		t.Errorf("the seeds gave only %d cancels and %d resumes", cancels, resumes)
	}
}

func modelStatus(steps []*modelStep) scheduler.Status {
	if steps[0].status == scheduler.Skipped {
		return scheduler.Skipped
	}
	for _, status := range []scheduler.Status{scheduler.Failed, scheduler.Cancelled} {
		if slices.ContainsFunc(steps, func(s *modelStep) bool { return s.status == status }) {
			return status
		}
	}
	return scheduler.Success
}

// checkRecords holds history to one execution for each step, which keeps its id and all its attempts.
func (n node) checkRecords(run scheduler.WorkflowRun, steps []*modelStep) {
	n.Helper()
	for _, s := range steps {
		history := n.history(s.job.ID)
		same(n.cluster, "executions of "+s.job.Name, len(history), 1)
		e := n.outcome(history[0].ID)
		if s.id == 0 {
			s.id = e.ID
		}
		if e.ID != s.id || e.RootID != run.RootID || e.Status != s.status || len(e.Attempts) != s.calls || !e.ScheduledAt.Equal(run.ScheduledAt) {
			n.Fatalf("%s should be %s with %d attempts under the id %s, and is %+v", s.job.Name, s.status, s.calls, s.id, e)
		}
		if e.Reason == scheduler.ReasonUpstream && !s.descendsFrom(e.BlockerID) {
			n.Fatalf("%s blames %s, which is not before it, in %s", s.job.Name, e.BlockerID, told(run))
		}
	}
}

func (s *modelStep) descendsFrom(id scheduler.ID) bool {
	return slices.ContainsFunc(s.after, func(upstream *modelStep) bool { return upstream.id == id || upstream.descendsFrom(id) })
}
