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
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/transfer"
)

// teamFile is a file of jobs in the group billing. Each is the rest of a flow mapping, and hourly by default.
func teamFile(entries ...string) string {
	text := "version: 2\nx-usual: &usual {group: billing, handler: test.send, schedule: {kind: cron, cron: 0 * * * *}}\njobs:\n"
	for _, entry := range entries {
		text += "- {<<: *usual, " + entry + "}\n"
	}
	return text
}

func syncOf(files ...string) transfer.SyncRequest {
	request := transfer.SyncRequest{Groups: []string{"billing"}}
	for i, content := range files {
		request.Files = append(request.Files, transfer.File{Name: fmt.Sprintf("%c.yaml", 'a'+i), Content: content})
	}
	return request
}

func pruning(files ...string) transfer.SyncRequest {
	request := syncOf(files...)
	request.Prune = true
	return request
}

func (s site) as(name string) context.Context {
	return audit.WithActor(s.Context(), audit.Actor{Name: name, Via: audit.CLI})
}

func (s site) words(report transfer.SyncReport) string {
	s.Helper()
	var out strings.Builder
	s.ok(report.WriteText(&out))
	return out.String()
}

func (s site) check(ctx context.Context, request transfer.SyncRequest) transfer.SyncReport {
	s.Helper()
	request.DryRun = true
	report, err := transfer.Sync(ctx, s.Scheduler, request)
	s.ok(err)
	return report
}

// sync applies files, and makes sure that doing so again writes nothing. It gives the first plan.
func (s site) sync(request transfer.SyncRequest) string {
	s.Helper()
	report, err := transfer.Sync(s.as("ci"), s.Scheduler, request)
	s.ok(err)
	before := s.written()
	again, err := transfer.Sync(s.as("ci"), s.Scheduler, request)
	s.ok(err)
	if again.HasChanges() || s.written() != before {
		s.Fatalf("the second time wrote something:\n%s", s.words(again))
	}
	return s.words(report)
}

// blocked wants a plan that says some things, and is refused with nothing written.
func (s site) blocked(ctx context.Context, request transfer.SyncRequest, says ...string) {
	s.Helper()
	before := s.written()
	s.holds(s.words(s.check(ctx, request)), says...)
	if _, err := transfer.Sync(ctx, s.Scheduler, request); err == nil || !strings.Contains(err.Error(), "blocked") || s.written() != before {
		s.Fatalf("a blocked plan gave %v, and left %s of %s", err, s.written(), before)
	}
}

func (s site) written() (counts string) {
	s.Helper()
	s.ok(s.stores.DB.Raw(`SELECT CONCAT((SELECT revision FROM belfry_job_revision), ' ',
		(SELECT COUNT(*) FROM belfry_job_versions), ' ', (SELECT COUNT(*) FROM belfry_audit_events))`).Scan(&counts).Error)
	return counts
}

// switches lists every dynamic job, with a star after each that is enabled.
func (s site) switches() string {
	s.Helper()
	var names []string
	s.ok(s.EachDynamicJob(s.Context(), nil, func(j scheduler.Portable) error {
		names = append(names, j.Name+map[bool]string{true: "*"}[j.Enabled])
		return nil
	}))
	return strings.Join(names, " ")
}

func TestSyncPlansAndMakesEveryKindOfChange(t *testing.T) {
	s := newSite(t)
	s.apply(jobs("name: theirs, group: ops"), transfer.Options{})
	s.sync(syncOf(teamFile("name: same", "name: edited, enabled: true", "name: old, enabled: true", "name: gone, enabled: true")))
	renamed, gone := s.named("old"), s.named("gone")
	request := pruning(
		teamFile("name: same", "name: edited, timeout: 5m, enabled: false", "name: step, pool: db, enabled: true, schedule: {kind: after, jobs: [fresh]}"),
		teamFile("name: fresh, renamed_from: old, enabled: true", "name: idle"),
		"version: 2\npools: [{name: db, limit: 2}, {name: spare, limit: 1}]",
	)
	fingerprint := s.check(s.Context(), request).Fingerprint
	s.equal(s.sync(request), `Plan for billing: 3 to create, 2 to update, 1 to delete, 1 unchanged.

+ create pool db (c.yaml)
    limit: (none) -> "2"

! update billing/edited (a.yaml:5)
    timeout: "0s" -> "5m"
    enabled: "true" -> "false"

+ create billing/step (a.yaml:6)
    test.send: After fresh succeeds
    it arrives enabled

! update billing/fresh (b.yaml:4)
    name: "old" -> "fresh"
    it keeps its id, history and secrets

+ create billing/idle (b.yaml:5)
    test.send: Every hour (UTC)
    it arrives disabled, since its file does not say enabled: true

- delete billing/gone
    it is enabled

Deleting a job cancels its unfinished executions. It can be undeleted.

No job in the files uses the pool "spare", so it is left alone.

Fingerprint: `+fingerprint)
	s.equal(s.switches(), "edited fresh* idle same step* theirs")
	s.equal(s.named("fresh").ID.String(), renamed.ID.String())
	_, err := s.UndeleteJob(s.Context(), gone.ID, "")
	s.ok(err)
	s.equal(s.switches(), "edited fresh* gone idle same step* theirs")
}

func TestWithoutPruningBothCopiesOfARenamedJobStay(t *testing.T) {
	s := newSite(t)
	s.sync(syncOf(teamFile("name: old, enabled: true")))
	file := teamFile("name: new, enabled: true")
	s.holds(s.sync(syncOf(file)), "stay without --prune", "? billing/old: it is enabled")
	s.equal(s.switches(), "new* old*")
	s.equal(fmt.Sprint(s.check(s.Context(), syncOf(file)).Differs, s.check(s.Context(), pruning(file)).Differs), "false true")
	s.blocked(s.Context(), syncOf(teamFile("name: old", "name: other, renamed_from: old")), "another entry also stands for")
	s.blocked(s.Context(), syncOf(teamFile("name: other, renamed_from: {group: ops, name: old}")), `former group "ops"`)

	moving := pruning(teamFile("name: new", "name: moved, group: ops, renamed_from: {group: billing, name: old}"))
	moving.Groups = append(moving.Groups, "OPS")
	s.holds(s.sync(moving), `group: "billing" -> "ops"`)
	s.equal(s.switches(), "new* moved*")
}

func TestSyncLiftsOnlyItsOwnPauses(t *testing.T) {
	s := newSite(t)
	all := func(switched string) transfer.SyncRequest {
		return syncOf(teamFile("name: added"+switched, "name: bare"+switched, "name: own"+switched, "name: timed"+switched))
	}
	pause := func(name string, pause scheduler.Pause) {
		_, err := s.DisableJob(s.as("alice"), s.named(name).ID, pause)
		s.ok(err)
	}
	s.sync(all(""))
	s.equal(s.switches(), "added bare own timed")
	s.sync(all(", enabled: true"))
	s.sync(all(""))
	s.equal(s.switches(), "added* bare* own* timed*")

	pause("bare", scheduler.Pause{})
	pause("timed", scheduler.Pause{Until: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)})
	s.holds(s.sync(all(", enabled: true")), "2 held disabled", "= held billing/bare", "alice paused it until 2999-01-01T00:00:00Z")
	if !s.check(s.Context(), all(", enabled: true")).Differs {
		t.Error("a paused job passes for being as its file says")
	}

	s.holds(s.sync(all(", enabled: false")), "its pause no longer ends by itself")
	s.equal(fmt.Sprint(s.switches(), " ", s.named("timed").DisabledUntil.IsZero()), "added bare own timed true")
	pause("added", scheduler.Pause{Reason: "the bank is down"})
	s.holds(s.sync(all(", enabled: true, timeout: 1m")), "the bank is down")
	s.equal(s.switches(), "added bare own* timed")
}

func TestSyncBlocksWhatItMayNotTouch(t *testing.T) {
	s := newSite(t)
	s.sync(syncOf(teamFile("name: a", "name: b")))
	s.blocked(s.Context(), pruning(teamFile("name: a, timeout: soon", "name: c", "name: d, group: ops"), teamFile("name: C")),
		"1 to create, 1 to delete, 3 blocked", "timeout: must be", `its group "ops" is not among`, "the job at a.yaml:5 has the same")

	_, err := transfer.Sync(s.Context(), s.Scheduler, pruning(teamFile()))
	s.refused(err, problem.Invalid, "hold no jobs")
	_, err = transfer.Sync(s.Context(), s.Scheduler, pruning(teamFile("name: a"), ""))
	s.refused(err, problem.Invalid, "b.yaml: line 1")
	_, err = transfer.Sync(s.Context(), s.Scheduler, syncOf("version: 2\npools: [{name: db, limit: 1}]", "version: 2\npools: [{name: DB, limit: 2}]"))
	s.refused(err, problem.Invalid, "differs from that in a.yaml")
	elsewhere := pruning(teamFile("name: a, group: ops"))
	elsewhere.Groups = append(elsewhere.Groups, "ops")
	s.blocked(s.Context(), elsewhere, "the files hold no job of its group")

	s.ok(s.stores.DB.Exec("UPDATE belfry_jobs SET declaration = 'code' WHERE name = 'b'").Error)
	s.blocked(s.Context(), syncOf(teamFile("name: b")), "this is a system job")
	s.blocked(s.Context(), syncOf(teamFile("name: c, renamed_from: b")), "this is a system job")
	s.holds(s.sync(pruning(teamFile("name: a"))), "no changes, 1 unchanged.")
}

func TestSyncJudgesWorkflowsAsTheyWillBe(t *testing.T) {
	s := newSite(t)
	after := func(names string) string { return ", schedule: {kind: after, jobs: [" + names + "]}" }
	s.sync(syncOf(teamFile("name: join"+after("left, right"), "name: left"+after("root")), teamFile("name: right"+after("root"), "name: root")))
	s.blocked(s.Context(), pruning(teamFile("name: left"+after("root"))), "x blocked billing/root", "other jobs run after this one")

	// The join would have two roots, were it not pruned in the same change.
	s.sync(pruning(teamFile("name: left"+after("first"), "name: right", "name: first, renamed_from: root")))
	s.equal(s.switches(), "first left right")
	s.apply("version: 2\njobs: [{name: theirs, group: ops, handler: test.send"+after("billing/left")+"}]", transfer.Options{})
	s.blocked(s.Context(), pruning(teamFile("name: right")), "ops/theirs")
	s.ok(s.DeleteJob(s.Context(), s.named("theirs").ID))
	s.sync(pruning(teamFile("name: right")))
	s.equal(s.switches(), "right")
}

func TestSyncKeepsSecretsAndNeverPrintsThem(t *testing.T) {
	s := newSite(t)
	exported := syncOf(teamFile("name: a, enabled: true, secrets: [token], params: {url: https://a.example/}"))
	s.holds(s.sync(exported), "it stays disabled until it has its secrets", "the secret token is not in the file")
	j := s.named("a")
	j.Params["token"] = "hunter2"
	_, err := s.UpdateJob(s.as("alice"), j.ID, j.Version, j.Definition)
	s.ok(err)
	s.holds(s.sync(exported), `enabled: "false" -> "true"`)

	plans := s.sync(syncOf(teamFile("name: b, renamed_from: a, timeout: 1m, params: {url: https://a.example/}")))
	s.equal(fmt.Sprint(s.named("b").Secrets), "[token]")
	s.blocked(s.Context(), syncOf(teamFile("name: b, params: {url: https://b.example/}")), "params.token")
	plans += s.sync(syncOf(teamFile("name: b, params: {url: https://a.example/, token: hunter3, headers: {X-Key: hunter4}}")))
	plans += s.sync(syncOf(teamFile("name: b, params: {url: https://a.example/, headers: {X-Key: hunter5}}")))
	if s.holds(plans, "secrets: a masked value changes", "params.headers: a masked value changes"); strings.Contains(plans, "hunter") {
		t.Errorf("a plan shows a secret:\n%s", plans)
	}
	s.holds(s.sync(syncOf(s.export(true))), "no changes")
}

func TestSyncAsksForThePermissionsThatItsPlanNeeds(t *testing.T) {
	s := newSite(t)
	settings := func(limit int, day string) string {
		return fmt.Sprintf("version: 2\npools: [{name: db, limit: %d}]\ncalendars: [{name: work, days_off: [%s]}]", limit, day)
	}
	const user = "name: user, pool: db, enabled: true, schedule: {kind: cron, cron: 0 9 * * *, calendar: work}"
	s.sync(syncOf(teamFile(user, "name: edited", "name: off", "name: on, enabled: true", "name: gone"), settings(1, "2090-01-02")))
	file := teamFile(user, "name: edited, owner: me", "name: off, enabled: true", "name: on, enabled: false", "name: new",
		"name: step, schedule: {kind: after, jobs: [user]}", "name: tail, schedule: {kind: after, jobs: [step]}")
	billing := authority.GroupsNamed("billing")
	lacking := func(take func(*authority.Authority)) context.Context {
		may := authority.Reader(billing)
		may.AddJobs, may.EditJobs, may.EnableJobs, may.RemoveJobs = billing, billing, billing, billing
		take(&may)
		return authority.With(s.as("ci"), may)
	}
	request, none := pruning(file, settings(1, "2090-01-02")), authority.Groups{}
	s.blocked(lacking(func(may *authority.Authority) { may.AddJobs = none }), request, "3 blocked", "may not add")
	s.blocked(lacking(func(may *authority.Authority) { may.EditJobs = none }), request, "1 blocked", "may not edit")
	s.blocked(lacking(func(may *authority.Authority) { may.EnableJobs = none }), request, "2 blocked", "may not enable", "may not disable")
	s.blocked(lacking(func(may *authority.Authority) { may.RemoveJobs = none }), request, "1 blocked", "may not delete")
	team, otherSettings := lacking(func(*authority.Authority) {}), pruning(file, settings(2, "2090-01-03"))
	s.blocked(team, otherSettings, "2 blocked", "may not create or change pools", "may not create or change calendars")
	_, err := transfer.Sync(team, s.Scheduler, transfer.SyncRequest{Files: request.Files, Groups: []string{"ops"}})
	s.refused(err, problem.Forbidden, "must be a group in which your role allows this: billing")

	_, err = transfer.Sync(team, s.Scheduler, request)
	s.ok(err)
	s.equal(s.switches(), "edited new off* on step tail user*")
	s.holds(s.words(s.check(authority.With(s.Context(), authority.Reader(billing)), request)), "no changes")
	otherSettings.Files[0].Content = strings.Replace(file, "pool: db", "pool: db, owner: me", 1)
	s.holds(s.sync(otherSettings), `limit: "1" -> "2"`, `days_off: (none) -> "2090-01-03"`, "3 to update")
}

func TestAColleaguesChangeAfterThePlanStopsASync(t *testing.T) {
	s := newSite(t)
	s.sync(syncOf(teamFile("name: a")))
	request := pruning(teamFile("name: a, enabled: true", "name: b"))
	request.Fingerprint = s.check(s.Context(), request).Fingerprint
	wanted := s.named("a").Definition
	plan, err := s.PlanAlignment(s.Context(), scheduler.Goal{
		Groups: authority.GroupsNamed("billing"), Jobs: []scheduler.Filed{{Wanted: scheduler.Wanted{Definition: wanted}, Switch: new(true)}},
	})
	s.ok(err)
	_, err = s.DisableJob(s.as("alice"), s.named("a").ID, scheduler.Pause{Reason: "not yet"})
	s.ok(err)
	s.refused(s.Align(s.Context(), plan, audit.Entry{}), problem.Conflict, `someone has changed "a"`)
	_, err = transfer.Sync(s.Context(), s.Scheduler, request)
	s.refused(err, problem.Conflict, "look at the plan again")
	s.equal(s.switches(), "a")
}

func TestAJobKnowsItsFileAndWhoHasChangedItSince(t *testing.T) {
	s := newSite(t)
	file := teamFile("name: a, enabled: false")
	source := func() string {
		found, err := s.SourceOf(s.Context(), s.named("a"))
		switch s.ok(err); {
		case found == nil:
			return "none"
		case found.Edit != nil:
			return found.File + " edited by " + found.Edit.By
		}
		return fmt.Sprint(found.File, " ", found.AppliedBy, " ", found.Switched)
	}
	own := func(owner string) {
		j := s.named("a")
		j.Owner = owner
		_, err := s.UpdateJob(s.as("alice"), j.ID, j.Version, j.Definition)
		s.ok(err)
	}
	s.apply(file, transfer.Options{})
	s.equal(source(), "none")
	s.holds(s.sync(syncOf(file)), "no changes")
	s.equal(fmt.Sprint(source(), " ", s.named("a").LastChange), "a.yaml ci false 1")
	own("alice")
	s.equal(source(), "a.yaml edited by alice")
	own("")
	_, err := s.EnableJob(s.as("alice"), s.named("a").ID)
	s.ok(err)
	s.equal(source(), "a.yaml ci true")
	own("alice")
	s.sync(syncOf(teamFile(), file))
	s.equal(source(), "b.yaml ci false")
}

func TestASyncOfSeveralBatchesIsWholeAndWatchesDeadlines(t *testing.T) {
	s := newSite(t)
	entries := make([]string, 510)
	for i := range entries {
		entries[i] = fmt.Sprintf("name: j%d, enabled: true, deadline: 1h", i)
	}
	count := func(table string) string {
		var rows int64
		s.ok(s.stores.DB.Table(table).Count(&rows).Error)
		return fmt.Sprint(rows)
	}
	// Only the write can find out that a guard has changed its mind.
	judged := 0
	fickle, err := scheduler.New(s.stores, scheduler.Config{Grace: 1, Guards: guardOf("test.send", func() error {
		if judged++; judged == 4*len(entries) {
			return problem.New(problem.Conflict, "no more")
		}
		return nil
	})}, send)
	s.ok(err)
	_, err = transfer.Sync(s.Context(), fickle, syncOf(teamFile(entries...)))
	s.refused(err, problem.Conflict, `"j509" was refused: no more`)
	s.equal(s.switches()+count("belfry_job_sources"), "0")

	s.sync(syncOf(teamFile(entries...)))
	s.equal(count("belfry_deadline_watches"), "510")
	s.sync(pruning(teamFile(entries[0])))
	s.equal(s.switches()+" "+count("belfry_deadline_watches")+" "+count("belfry_job_sources"), "j0* 1 1")
}

func guardOf(handler string, judge func() error) map[string]scheduler.Guard {
	return map[string]scheduler.Guard{handler: func(context.Context, *store.Session) (func(scheduler.Proposal) error, error) {
		return func(scheduler.Proposal) error { return judge() }, nil
	}}
}

func TestWhoeverMayOnlyReadGetsThePlanAndNothingThatIsHidden(t *testing.T) {
	s := newSite(t)
	hidden := func(key string) string {
		return "name: hidden, params: {url: https://a.example/, headers: {X-Key: " + key + "}}"
	}
	s.sync(syncOf(teamFile("name: edited", "name: off", "name: gone", hidden("hunter2"))))
	withKey := func(key string) transfer.SyncRequest {
		return pruning(teamFile("name: edited, pool: db", "name: off, enabled: true", "name: new, enabled: true", hidden(key)),
			"version: 2\npools: [{name: db, limit: 1}]")
	}
	reader, before := authority.With(s.as("ci"), authority.Reader(authority.GroupsNamed("billing"))), s.written()
	plan := s.check(reader, withKey("hunter2"))
	s.holds(s.words(plan), "2 to create, 2 to update, 1 to delete, 1 not compared.", "? unknown billing/hidden", "may only read")
	s.equal(s.words(s.check(reader, withKey("guess"))), s.words(plan))
	s.equal(plan.Fingerprint, s.check(s.Context(), withKey("hunter2")).Fingerprint)
	s.holds(s.words(s.check(reader, syncOf(teamFile("name: new, timeout: soon")))), "1 blocked")

	_, err := transfer.Sync(reader, s.Scheduler, withKey("hunter2"))
	s.refused(err, problem.Forbidden, "blocked")
	alignment, err := s.PlanAlignment(reader, scheduler.Goal{
		Groups: authority.GroupsNamed("billing"), DryRun: true, Pools: []scheduler.PoolDefinition{{Name: "db", Limit: 1}},
	})
	s.ok(err)
	s.refused(s.Align(reader, alignment, audit.Entry{}), problem.Forbidden, "may not change")
	s.equal(s.written(), before)
}

func TestAPlanSaysWhenRenamedFromNamesNoJob(t *testing.T) {
	s := newSite(t)
	s.sync(syncOf(teamFile("name: old")))
	s.holds(s.words(s.check(s.Context(), pruning(teamFile("name: new, renamed_from: olde")))),
		`it is not a rename, since the group "billing" has no job named "olde"`)
}

func TestRenamedFromTakesAGroupAsUpstreamJobsDo(t *testing.T) {
	s := newSite(t)
	s.sync(syncOf(teamFile("name: old", "name: in/out")))
	plain, slashed := s.named("old").ID, s.named("in/out").ID
	s.blocked(s.Context(), pruning(teamFile("name: new, renamed_from: ops/old")), `its former group "ops" is not among those being applied`)
	s.sync(pruning(teamFile("name: new, renamed_from: billing/old", "name: both ways, renamed_from: billing/in/out")))
	s.equal(fmt.Sprint(s.named("new").ID, s.named("both ways").ID), fmt.Sprint(plain, slashed))
}

func TestFilesEraseNoSecretThatItsHandlerHasStoppedDeclaring(t *testing.T) {
	s := newSite(t)
	s.sync(syncOf(teamFile("name: a, params: {url: https://a.example/, token: hunter2}")))
	type tokenless struct {
		URL  string `json:"url"`
		Loud bool   `json:"loud"`
	}
	rolledBack := s.with(job.NewHandler("test.send", "Send", func(context.Context, tokenless) error { return nil }))
	file := syncOf(teamFile("name: a, params: {url: https://a.example/}"))
	rolledBack.blocked(s.Context(), file, "params.token", "no longer takes")
	s.equal(fmt.Sprint(s.named("a").Secrets), "[token]")

	j := rolledBack.named("a")
	_, err := rolledBack.UpdateJob(s.as("alice"), j.ID, j.Version, j.Definition)
	s.ok(err)
	s.holds(rolledBack.sync(file), "no changes")

	// The version from before that edit still has the secret.
	_, err = s.RestoreVersion(s.as("alice"), j.ID, j.Version, 0, nil)
	s.ok(err)
	s.equal(fmt.Sprint(s.named("a").Secrets), "[token]")
}
