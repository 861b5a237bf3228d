package transfer_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/transfer"
)

var plain = transfer.Options{}

const exported = `version: 2
jobs:
- name: "no"
  group: Billing
  description: |-
    Two lines
    - the second like an item
  handler: test.send
  params:
    count: 9007199254740993
    headers:
      X-Key: "007"
    loud: true
    url: https://a.example
  secrets:
    - token
  schedule:
    kind: cron
    cron: 0 9 * * MON
    dialect: unix
    zone: Europe/Paris
  misfire: fire_once
  takeover: false
  max_retries: 3
  retry_interval: 0s
  backoff: exponential
  timeout: 90s
  expected_duration: 30s
  enabled: true
`

var withToken = strings.Replace(exported, "  params:\n", "  params:\n    token: hunter2\n", 1)

func TestAnExportHasNoSecretAndChangesNothing(t *testing.T) {
	s := newSite(t)
	s.equal(s.export(true), "version: 2\njobs: []")
	s.equal(s.apply(s.export(true), plain), "0 created, 0 updated, 0 unchanged, 0 left out")
	enable := transfer.Options{Enable: true}
	s.holds(s.text(s.plan(exported, enable)), "the secret token is not in the file", `"enabled":false`)
	if text := s.text(s.plan(withToken, plain)) + s.text(s.with().plan(withToken, plain)); strings.Contains(text, "hunter2") {
		t.Fatal(text)
	}
	s.apply(withToken, enable)
	s.equal(s.export(true), exported)
	s.equal(s.export(false), strings.Replace(exported, `"007"`, `'********'`, 1))
	s.holds(s.text(s.plan(s.export(false), plain)), "blocked", "holds a mask")

	const unchanged = "0 created, 0 updated, 1 unchanged, 0 left out"
	s.equal(s.apply(exported, plain), unchanged)
	s.equal(s.apply(withToken, plain), unchanged)
	s.equal(s.with().apply(s.with().export(true), plain), unchanged) // With its handler missing.
	s.equal(fmt.Sprint(s.named("no").Version), "1")
}

func TestAFinishedJobIsUnchanged(t *testing.T) {
	s := newSite(t)
	var at time.Time
	testserver.Eventually(t, "the job is stored before its time", func() bool {
		at = time.Now().Add(time.Second)
		file := strings.Replace(jobs("name: once"), "kind: manual", "kind: once, at: "+at.Format(time.RFC3339Nano), 1)
		_, err := s.plan(file, plain).Apply(t.Context(), transfer.Choices{})
		return err == nil
	})
	testserver.Eventually(t, "its time has passed", func() bool { return s.Now().After(at) })
	s.equal(s.apply(s.export(true), plain), "0 created, 0 updated, 1 unchanged, 0 left out")
}

func TestAnUpdateKeepsTheSwitchAndTheSecret(t *testing.T) {
	s := newSite(t)
	s.apply(withToken, transfer.Options{Enable: true})
	edited := strings.NewReplacer("0 9 *", "0 10 *", "enabled: true", "enabled: false").Replace(exported)
	s.holds(s.text(s.plan(edited, plain)), `schedule.cron: "0 9 * * MON" -> "0 10 * * MON"`, "never enables or disables")
	s.equal(s.apply(edited, plain), "0 created, 1 updated, 0 unchanged, 0 left out")
	j := s.named("no")
	s.equal(fmt.Sprint(j.Enabled, j.Secrets, j.NextDueAt.Equal(j.Times.Upcoming(s.Now(), 1)[0])), "true [token] true")
	s.holds(s.text(s.plan(strings.Replace(edited, "a.example", "b.example", 1), plain)), "blocked", "params.token: must be entered again")

	trail, err := audit.List(t.Context(), s.stores.DB, audit.Filter{Limit: 10})
	s.ok(err)
	var actions []string
	for _, event := range trail.Items {
		actions = append(actions, event.Action)
	}
	s.equal(strings.Join(actions, " "), "job.import job.edit job.import job.create")
}

func TestApplyingIsAllOrNothing(t *testing.T) {
	s := newSite(t)
	s.apply(jobs("name: kept"), plain)
	before := s.export(true)
	var entries []string
	for i := range 600 { // More than one batch.
		entries = append(entries, fmt.Sprint("name: new-", i))
	}
	_, err := s.plan(jobs(append(entries, "name: bad, max_retries: 101")...), plain).Apply(t.Context(), transfer.Choices{})
	s.refused(err, problem.Invalid, "line 603: max_retries")
	s.equal(s.export(true), before)

	file := jobs(append(entries, "name: kept, description: mine")...)
	stale := s.plan(file, plain)
	s.apply(jobs("name: kept, description: theirs"), plain)
	before = s.export(true)
	_, err = stale.Apply(t.Context(), transfer.Choices{})
	s.refused(err, problem.Conflict, `someone has changed "kept"`)
	_, err = s.plan(file, plain).Apply(t.Context(), transfer.Choices{Seen: stale.Fingerprint()})
	s.refused(err, problem.Conflict, "look at the plan again")
	s.equal(s.export(true), before)

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err = s.plan(file, transfer.Options{Progress: func(stage transfer.Stage, _, _ int) {
		if stage == transfer.Saving {
			interrupt()
		}
	}}).Apply(ctx, transfer.Choices{})
	s.equal(fmt.Sprint(err != nil), "true")
	s.equal(s.export(true), before)

	taken := s.plan(file, plain)
	s.apply(jobs("name: NEW-599"), plain)
	_, err = taken.Apply(t.Context(), transfer.Choices{})
	s.refused(err, problem.Conflict, `someone has changed "new-599"`)

	outcome, err := s.plan(file, plain).Apply(t.Context(), transfer.Choices{Seen: s.plan(file, plain).Fingerprint(), LeaveOut: map[int]bool{0: true}})
	s.ok(err)
	s.equal(outcome.Phrase().String(), "598 created, 2 updated, 0 unchanged, 1 left out")
	s.equal(fmt.Sprint(strings.Count(s.export(true), "\n- name:")), "600")
	s.equal(fmt.Sprint(strings.Count(s.export(true, s.named("kept").ID.String()), "\n- name:")), "1")
}

func TestAnImportNeedsTheFormsPermissions(t *testing.T) {
	s := newSite(t)
	s.apply(jobs("name: old", "name: hidden, params: {token: hunter2}"), plain)
	for file, says := range map[string]string{
		jobs("name: old, timeout: 1s"):                 "may not edit",
		jobs("name: hidden, params: {token: hunter2}"): "may not edit", // A right guess looks like a wrong one.
		jobs("name: new"):                              "may not enable",
	} {
		ctx := authority.With(t.Context(), authority.Authority{Reach: authority.AllGroups(), AddJobs: authority.AllGroups()})
		plan, err := transfer.NewPlan(ctx, s.Scheduler, strings.NewReader(file), transfer.Options{Enable: true})
		s.ok(err)
		_, err = plan.Apply(ctx, transfer.Choices{})
		s.refused(err, problem.Forbidden, says)
	}
}

func TestARunningNodeFiresWhatIsImported(t *testing.T) {
	s := newSite(t)
	ended := make(chan error)
	go func() { ended <- s.Scheduler.Run(t.Context()) }()
	t.Cleanup(func() { s.ok(<-ended) })
	<-s.Ready()
	s.with().apply(strings.Replace(jobs("name: tick"), "kind: manual", "kind: rate, every: 1s", 1), transfer.Options{Enable: true})
	testserver.Eventually(t, "the job has run", func() bool {
		found, err := s.Executions(t.Context(), scheduler.ExecutionFilter{JobID: s.named("tick").ID})
		s.ok(err)
		return len(found.Items) > 0 && found.Items[0].Status == scheduler.Success
	})
}
