package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// deploy starts and stops a node whose code has one system job, and returns that job.
func (c *cluster) deploy(when job.Schedule, options ...job.Option) (node, scheduler.Job) {
	c.Helper()
	n := c.start(defaults, noop, noop.SystemJob("nightly", when, none{}, options...))
	n.stop()
	return c.idle(defaults, noop), n.named("nightly")
}

func (n node) editRetries(j scheduler.Job, count int) scheduler.Job {
	n.Helper()
	j.MaxRetries = count
	edited, err := n.UpdateJob(n.ctx, j.ID, 0, j.Definition)
	n.ok(err)
	return edited
}

func retriesOf(j scheduler.Job) string {
	if j.InCode == nil {
		return fmt.Sprintf("%d %s", j.MaxRetries, j.Overlap)
	}
	return fmt.Sprintf("%d %s, in code %d %s", j.MaxRetries, j.Overlap, j.InCode.MaxRetries, j.InCode.Overlap)
}

func TestRetriesFollowTheCodeUntilAPersonChangesThem(t *testing.T) {
	c := newCluster(t)
	c.deploy(job.Manual(), job.Retry(3, time.Minute))
	n, j := c.deploy(job.Manual(), job.AllowOverlap())
	same(c, "after the code changed", retriesOf(j), "0 allow")
	same(c, "after a save that changes nothing", retriesOf(n.editRetries(j, 0)), "0 allow")
	j = n.editRetries(j, 4)
	same(c, "after an edit", retriesOf(j), "4 forbid, in code 0 allow")
	same(c, "with the retries taken off", retriesOf(n.editRetries(j, 0)), "0 allow, in code 0 allow")

	n, j = c.deploy(job.Manual(), job.Retry(5, time.Minute))
	same(c, "after the next deploy", retriesOf(j), "0 forbid, in code 5 forbid")
	j, err := n.ResetRetries(c.ctx, j.ID)
	c.ok(err)
	same(c, "after going back", retriesOf(j), "5 forbid")
	_, j = c.deploy(job.Manual(), job.Retry(6, time.Minute))
	same(c, "following the code again", retriesOf(j), "6 forbid")
}

func TestVersionsTellWhetherAPersonChangedRetriesInTheFirstRelease(t *testing.T) {
	for edited, want := range map[bool]string{false: "0 allow", true: "4 forbid, in code 0 allow"} {
		t.Run(want, func(t *testing.T) {
			c := newCluster(t)
			n, j := c.deploy(job.Manual(), job.Retry(3, time.Minute))
			if edited {
				j = n.editRetries(j, 4)
			}
			n.disable(j.ID)
			// The first release had a bare digest, and nothing in the policy about the code.
			policy := fmt.Sprintf(`{"max_retries":%d,"retry_interval":60000}`, j.MaxRetries)
			c.ok(c.stores.DB.Exec("UPDATE belfry_jobs SET declaration = 'abcdef', policy = ? WHERE id = ?", policy, j.ID).Error)
			_, j = c.deploy(job.Manual(), job.AllowOverlap())
			same(c, "after the upgrade", retriesOf(j), want)
		})
	}
}

func TestADeployThatChangesTheScheduleSettlesWhatCameDue(t *testing.T) {
	c := newCluster(t)
	n, j := c.deploy(job.FixedRate(time.Hour), job.FireOnce())
	// Moving the job back in time makes its first due time one that came while no node was up.
	const back = 90 * 60 * 1000
	c.ok(c.stores.DB.Exec("UPDATE belfry_jobs SET anchor_at = anchor_at - ? WHERE id = ?", back, j.ID).Error)
	c.ok(c.stores.DB.Exec("UPDATE belfry_marks SET next_due_at = next_due_at - ?, last_due_at = last_due_at - ? WHERE job_id = ?", back, back, j.ID).Error)
	due := n.job(j.ID).NextDueAt

	n, _ = c.deploy(job.FixedRate(2*time.Hour), job.FireOnce())
	history := n.history(j.ID)
	same(c, "rows", len(history), 1)
	same(c, "its outcome", fmt.Sprint(history[0].ScheduledAt, history[0].Status), fmt.Sprint(due, scheduler.Missed))
}

func TestCodeLeavesASystemJobFromANewerVersionAloneUntilThatIsRolledBack(t *testing.T) {
	c := newCluster(t)
	newer := c.start(defaults, noop, noop.SystemJob("nightly", job.Manual(), none{}))
	j := newer.named("nightly")
	newer.sql(`UPDATE belfry_jobs SET policy = '{"colour":"green"}' WHERE id = ?`, j.ID)
	older := c.start(defaults, noop, noop.SystemJob("nightly", job.Manual(), none{}, job.Timeout(time.Minute)))
	same(c, "its version", older.job(j.ID).Version, j.Version)
	c.refused(older.job(j.ID).Newer, problem.Conflict, `unknown field "colour"`)

	newer.stop()
	c.eventually("the older code declares it", func() bool { return older.job(j.ID).Timeout == time.Minute })
	same(c, "its run", older.outcome(older.runNow(j.ID).ID).Status, scheduler.Success)
}

func TestCodeAndThePortalAreRefusedInTheSameWords(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, noop)
	long := strings.Repeat("x", scheduler.DescriptionLimit+1)
	for _, mistake := range []struct {
		option job.Option
		edit   func(*scheduler.Definition)
	}{
		{job.AllowOverlap(), allowOverlap},
		{job.Timeout(30), func(d *scheduler.Definition) { d.Timeout = 30 }},
		{job.ExpectedDuration(1000 * time.Hour), func(d *scheduler.Definition) { d.ExpectedDuration = 1000 * time.Hour }},
		{job.LateLimit(-time.Second), func(d *scheduler.Definition) { d.LateLimit = -time.Second }},
		{job.Retry(3, 10), retries(3, 10)},
		{job.Description(long), func(d *scheduler.Definition) { d.Description = long }},
	} {
		_, err := n.CreateJob(c.ctx, define("job", "noop", schedule.Spec{Kind: schedule.Delay, Every: time.Minute}, mistake.edit))
		c.refused(err, problem.Invalid, ": must be")
		inCode := scheduler.Check(noop, noop.SystemJob("job", job.FixedDelay(time.Minute), none{}, mistake.option))
		same(c, "the refusal", fmt.Sprint(inCode), `system job "job": `+err.Error())
	}
}
