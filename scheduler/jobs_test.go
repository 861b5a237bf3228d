package scheduler_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestBadDefinitionsNameTheFieldAndStoreNothing(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, noop)
	for says, edit := range map[string]func(*scheduler.Definition){
		"name: is required":             func(d *scheduler.Definition) { d.Name = "  " },
		"name: must be at most 128":     func(d *scheduler.Definition) { d.Name = strings.Repeat("任", 129) },
		"name: must be one line":        func(d *scheduler.Definition) { d.Name = "a\nb" },
		"name: must be UTF-8":           func(d *scheduler.Definition) { d.Name = "a\xff" },
		"group: \"system\" is kept":     func(d *scheduler.Definition) { d.Group = "System" },
		"description: must be at most":  func(d *scheduler.Definition) { d.Description = strings.Repeat("x", 2001) },
		"handler: no live node":         func(d *scheduler.Definition) { d.Handler = "rm -rf" },
		"params.days":                   func(d *scheduler.Definition) { d.Params = params.Values{"days": 3} },
		"schedule.zone":                 func(d *scheduler.Definition) { d.Schedule = cron("* * * * *", "Mars/Olympus") },
		"schedule.cron: never fires":    func(d *scheduler.Definition) { d.Schedule = cron("0 0 31 2 *", "") },
		"schedule.at: has passed":       func(d *scheduler.Definition) { d.Schedule = schedule.Spec{Kind: schedule.Once, At: time.Unix(1e9, 0)} },
		"max_retries: must be from 0":   retries(101, time.Second),
		"retry_interval: must be 0, or": retries(1, -time.Second),
		"overlap: must be forbid":       func(d *scheduler.Definition) { d.MaxRetries, d.Overlap = 1, scheduler.Allow },
		"misfire: must be one of":       func(d *scheduler.Definition) { d.Misfire = "all" },
	} {
		_, err := n.CreateJob(c.ctx, define("job", "noop", manual, edit))
		c.refused(err, problem.Invalid, says)
	}
	count, err := n.CountJobs(c.ctx, scheduler.JobFilter{})
	c.ok(err)
	same(c, "jobs stored", count, 0)
}

func TestNamesAreUniqueIgnoringCaseOnly(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, noop)
	first := n.create(define("Éclair 🔥", "noop", manual))
	_, err := n.CreateJob(c.ctx, define(" éCLAIR 🔥 ", "noop", manual, func(d *scheduler.Definition) { d.Group = "DEFAULT" }))
	c.refused(err, problem.Conflict, "name: is taken")
	n.create(define("Eclair 🔥", "noop", manual))
	n.create(define("Éclair 🌊", "noop", manual))
	n.create(define("Éclair 🔥", "noop", manual, func(d *scheduler.Definition) { d.Group = "other" }))

	c.ok(n.DeleteJob(c.ctx, first.ID))
	second := n.create(define("éclair 🔥", "noop", manual))
	_, err = n.UndeleteJob(c.ctx, first.ID, "")
	c.refused(err, problem.Conflict, "name: is taken")
	c.ok(n.DeleteJob(c.ctx, second.ID))
	back, err := n.UndeleteJob(c.ctx, first.ID, "")
	c.ok(err)
	same(c, "state", back.State, scheduler.StateDisabled)
}

func TestEditsAreVersionsAndAStaleOneIsRefused(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, noop)
	j := n.enabled(define("job", "noop", cron("0 1 * * *", "")))
	mine, theirs := j.Definition, j.Definition
	theirs.Schedule, theirs.MaxRetries = cron("0 2 * * *", ""), 2
	_, err := n.UpdateJob(c.ctx, j.ID, 1, theirs) // Enabling made no edit stale.
	c.ok(err)
	_, err = n.UpdateJob(c.ctx, j.ID, 1, mine)
	c.refused(err, problem.Conflict, "someone else has edited")

	restored, err := n.RestoreVersion(c.ctx, j.ID, 1, 0, nil)
	c.ok(err)
	same(c, "differences from the first version", len(scheduler.Diff(restored.Definition, mine)), 0)
	same(c, "enabled", restored.Enabled, true)
	_, err = n.UpdateJob(c.ctx, j.ID, restored.Version, mine)
	c.ok(err)

	newest, err := n.Versions(c.ctx, j.ID, 2, "")
	c.ok(err)
	oldest, err := n.Versions(c.ctx, j.ID, 2, newest.Next)
	c.ok(err)
	var told []string
	for _, v := range append(newest.Items, oldest.Items...) {
		told = append(told, fmt.Sprint(v.Number, " ", v.Action, " by ", v.Actor))
	}
	same(c, "versions", strings.Join(told, ", "), "4 restore by ada, 3 edit by ada, 2 enable by ada, 1 create by ada")
	edit := newest.Items[1]
	same(c, "the edit", fmt.Sprint(scheduler.Diff(*edit.Previous, edit.Definition)), "[{schedule.cron 0 1 * * * 0 2 * * *} {max_retries 0 2}]")
}

func TestJobListPagesInEveryOrder(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, noop)
	for _, name := range []string{"c", "A", "b_1", "bx1"} {
		n.create(define(name, "noop", manual))
	}
	n.enabled(define("z", "noop", cron("0 0 1 1 *", "")))
	n.enabled(define("y", "noop", everySecond, func(d *scheduler.Definition) { d.Group = "Billing" }))
	for want, filter := range map[string]scheduler.JobFilter{
		"A b_1 bx1 c y z": {},
		"z y c bx1 b_1 A": {Descending: true},
		"c A b_1 bx1 z y": {Order: scheduler.ByCreated},
		"y z c A b_1 bx1": {Order: scheduler.ByNextDue},
		"b_1":             {Search: "B_"},
		"y":               {Search: "bill NOOP"},
		"y z":             {State: scheduler.StateEnabled},
		"A b_1 bx1 c z":   {Group: "Default"},
		"":                {System: new(true)},
	} {
		var names []string
		for filter.Limit = 2; ; {
			list, err := n.Jobs(c.ctx, filter)
			c.ok(err)
			for _, j := range list.Items {
				names = append(names, j.Name)
			}
			if filter.Cursor = list.Next; list.Next == "" {
				break
			}
		}
		same(c, "jobs", strings.Join(names, " "), want)
	}
	groups, err := n.Groups(c.ctx)
	c.ok(err)
	same(c, "groups", fmt.Sprint(groups), "[Billing default]")
	_, err = n.Jobs(c.ctx, scheduler.JobFilter{Cursor: "?"})
	c.refused(err, problem.Invalid, "cursor")
}

// With this many, the order of due times is walked in SQL and not sorted in memory.
func TestManyJobsPageByNextDueTime(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, noop)
	const count = 2400
	wanted, plan := make([]scheduler.Wanted, count), make([]scheduler.Planned, count)
	for i := range wanted {
		at := time.Now().Add(time.Duration(count-i) * time.Hour)
		wanted[i] = scheduler.Wanted{Definition: define(fmt.Sprint(i), "noop", schedule.Spec{Kind: schedule.Once, At: at}), Enable: i%10 != 0}
	}
	steps, err := n.PlanJobs(authority.With(c.ctx, authority.Authority{Reach: authority.AllGroups(), AddJobs: authority.AllGroups(), EnableJobs: authority.AllGroups()}), wanted, func(int) {})
	c.ok(err)
	for i := range plan {
		plan[i] = scheduler.Planned{Wanted: &wanted[i], PlanStep: &steps[i]}
	}
	c.ok(n.ImportJobs(c.ctx, plan, audit.Entry{Action: "job.import"}, func(int) {}))
	filter := scheduler.JobFilter{State: scheduler.StateEnabled, Order: scheduler.ByNextDue, Descending: true, Limit: 5}
	for _, want := range []string{"[1 2 3 4 5]", "[6 7 8 9 11]"} {
		list, err := n.Jobs(c.ctx, filter)
		c.ok(err)
		var names []string
		for _, j := range list.Items {
			names = append(names, j.Name)
		}
		same(c, "jobs", fmt.Sprint(names), want)
		filter.Cursor = list.Next
	}
}

type call struct {
	URL   string     `json:"url"`
	Note  string     `json:"note"`
	Token job.Secret `json:"token" sentto:"url"`
}

func TestSecretsReachTheHandlerAndNothingElse(t *testing.T) {
	c := newCluster(t)
	const secret = `Bearer hunter2-"hunter2"`
	got := make(chan call, 1)
	n := c.start(defaults, job.NewHandler("call", "", func(ctx context.Context, p call) error {
		got <- p
		job.From(ctx).Log.Info("sending "+p.Token.Reveal(), "token", p.Token.Reveal())
		job.From(ctx).SetResult(p.Token.Reveal())
		return fmt.Errorf("refused %q", p.Token.Reveal())
	}))
	j := n.create(define("job", "call", manual, func(d *scheduler.Definition) { d.Params = params.Values{"url": "a", "token": secret} }))
	same(c, "secrets", fmt.Sprint(j.Secrets), "[token]")
	j.Params["note"] = "edited"
	_, err := n.UpdateJob(c.ctx, j.ID, 0, j.Definition)
	c.ok(err)
	givesParams := authority.With(c.ctx, authority.Authority{Reach: authority.AllGroups(), GiveParams: authority.AllGroups()})
	first, err := n.RunNow(givesParams, j.ID, params.Values{"note": "one-off"})
	c.ok(err)
	same(c, "params", <-got, call{URL: "a", Note: "one-off", Token: secret})
	n.outcome(first.ID)

	_, err = n.RunAgain(c.ctx, first.ID)
	c.refused(err, problem.Forbidden, "one-off")
	again, err := n.RunAgain(givesParams, first.ID)
	c.ok(err)
	same(c, "params again", <-got, call{URL: "a", Note: "one-off", Token: secret})
	n.outcome(again.ID)

	_, err = n.RunNow(givesParams, j.ID, params.Values{"url": "elsewhere"})
	c.refused(err, problem.Invalid, "params.token")
	j.Params["url"] = "elsewhere"
	_, err = n.UpdateJob(c.ctx, j.ID, 0, j.Definition)
	c.refused(err, problem.Invalid, "params.token")

	tables, err := c.stores.DB.Migrator().GetTables()
	c.ok(err)
	for _, table := range slices.DeleteFunc(tables, func(name string) bool { return name == "belfry_migrations" }) {
		var rows []map[string]any
		c.ok(c.stores.DB.Table(table).Find(&rows).Error)
		if text := fmt.Sprintf("%s", rows); strings.Contains(text, "hunter2") {
			t.Errorf("the secret is in %s: %s", table, text)
		}
	}
}

func TestSystemJobBelongsToItsCodeButForSwitchAndRetries(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop, noop.SystemJob("nightly", job.Cron("0 2 * * *", "UTC"), none{}, job.AllowOverlap()),
		noop.SystemJob("dormant", job.Manual(), none{}, job.Disabled()))
	j := n.named("nightly")
	same(c, "enabled", fmt.Sprint(j.Enabled, j.System, n.named("dormant").Enabled), "true true false")
	c.refused(n.DeleteJob(c.ctx, j.ID), problem.Conflict, "declares this system job")
	moved := j.Definition
	moved.Schedule = cron("0 3 * * *", "")
	_, err := n.UpdateJob(c.ctx, j.ID, 0, moved)
	c.refused(err, problem.Invalid, "schedule.cron: belongs to the code")
	j.MaxRetries = 4
	j, err = n.UpdateJob(c.ctx, j.ID, j.Version, j.Definition)
	c.ok(err)
	same(c, "overlap", j.Overlap, scheduler.Forbid)
	n.disable(j.ID)
	same(c, "a manual run", n.outcome(n.runNow(j.ID).ID).Status, scheduler.Success)

	n.stop()
	n = c.start(defaults, noop, noop.SystemJob("nightly", job.Cron("0 4 * * *", "UTC"), none{}, job.Retry(1, time.Second)))
	j = n.job(j.ID)
	same(c, "after a deploy", fmt.Sprint(j.Schedule.Cron, " ", j.Enabled, j.MaxRetries), "0 4 * * * false 4")
	c.ok(n.DeleteJob(c.ctx, n.named("dormant").ID))
}

func TestOldAndNewCodeCoexistAndARollbackStartsAfresh(t *testing.T) {
	c := newCluster(t)
	var oldCalls, newCalls calls
	version := func(called *calls, expression string) []job.Definition {
		h := called.handler("tick")
		return []job.Definition{h, h.SystemJob("ticker", job.Cron(expression, "UTC"), none{}, job.AllowOverlap())}
	}
	old := c.start(defaults, version(&oldCalls, "* * * * * *")...)
	fresh := c.start(defaults, version(&newCalls, "*/2 * * * * *")...)
	j := old.named("ticker")
	same(c, "stored schedule", j.Schedule.Cron, "*/2 * * * * *")
	c.eventually("the old node still fires its own due times", func() bool {
		return slices.ContainsFunc(oldCalls.all(), func(r job.Run) bool {
			return r.ScheduledAt.After(j.UpdatedAt.Add(2*time.Second)) && r.ScheduledAt.Second()%2 == 1
		})
	})
	fresh.stop()
	c.eventually("the old schedule is back", func() bool { return old.job(j.ID).Schedule.Cron == "* * * * * *" })
	seen := map[time.Time]bool{}
	for _, run := range append(oldCalls.all(), newCalls.all()...) {
		same(c, "ran before", seen[run.ScheduledAt], false)
		seen[run.ScheduledAt] = true
	}
}
