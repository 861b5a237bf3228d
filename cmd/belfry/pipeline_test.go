//go:build integration

package main

import (
	"strings"
	"testing"
)

const billingJobs = `version: 2
jobs:
- name: export
  group: billing
  handler: demo.log
  params: {lines: 3, per_second: 0, text: exported}
  schedule: {kind: manual}
  enabled: true
- name: reconcile
  group: billing
  handler: demo.fail
  params: {message: the totals differ}
  schedule: {kind: manual}
`

// TestATeamsPipeline has only what a team's CI has: its files, the binary, a URL and a token for one group.
func TestATeamsPipeline(t *testing.T) {
	site := newTerminalSite(newShell(t))
	othersJob := site.add("payroll", "export", "demo.noop", "")
	site.host.run("", "user", "add", "ci", "--service-account", "--role", "editor")
	ci := site.over("BELFRY_TOKEN=" + site.host.run("", "token", "create", "ci", "--group", "billing"))
	apply := func(status int, flags ...string) string {
		t.Helper()
		plan, _ := ci.ends(status, append([]string{"apply", "jobs.yaml", "--group", "billing"}, flags...)...)
		return plan
	}

	// A pull request is checked, and then merged.
	ci.write("jobs.yaml", billingJobs)
	ci.wants(apply(2, "--check"), "create billing/export", "create billing/reconcile")
	ci.refusesInALine("no such job", "run", "billing/export")
	apply(0)
	apply(0, "--check", "--prune")

	// The name alone will do, since the token cannot see the other team's job.
	ci.hasOnce(ci.run("", "run", "export", "--follow"), "exported line=1", "exported line=2", "exported line=3")
	_, outcome := ci.ends(3, "run", "billing/reconcile", "--follow")
	ci.wants(outcome, "billing/reconcile failed: the totals differ")

	// The next one renames a job, which keeps its history, and drops the other.
	renamed, _, _ := strings.Cut(strings.Replace(billingJobs, "name: export", "name: export orders\n  renamed_from: export", 1), "- name: reconcile")
	ci.write("jobs.yaml", renamed)
	ci.wants(apply(2, "--check", "--prune"), "update billing/export orders", "delete billing/reconcile")
	ci.wants(ci.run("", "jobs"), "billing/export ", "billing/reconcile")
	apply(0, "--prune")
	apply(0, "--check", "--prune")
	if jobs := ci.run("", "jobs"); strings.Count(jobs, "\n") != 2 || !strings.Contains(jobs, "billing/export orders  enabled") {
		t.Errorf("the jobs are\n%s", jobs)
	}
	ci.wants(ci.run("", "logs", "billing/export orders"), "exported line=3")
	ci.wants(ci.run("", "run", "billing/export orders", "--follow"), "exported line=3")
	ci.wants(ci.run("", "why", "billing/reconcile"), "deleted by ci")

	// Someone's pause outlasts the next merge.
	site.run("", "disable", "billing/export orders", "--reason", "an incident")
	apply(0, "--prune")
	ci.wants(apply(2, "--check"), "an incident")

	// The other team's group is out of reach.
	ci.refusesInALine("no such job", "run", "payroll/export")
	ci.refusesInALine("no such job", "run", othersJob)
	ci.write("jobs.yaml", strings.ReplaceAll(billingJobs, "billing", "payroll"))
	apply(1, "--check")
	ci.ends(1, "apply", "jobs.yaml", "--group", "payroll", "--prune")
	if jobs := site.run("", "jobs", "--group", "payroll"); strings.Count(jobs, "\n") != 2 || !strings.Contains(jobs, "demo.noop") || len(site.executionsOf(othersJob)) > 0 {
		t.Errorf("the other team's jobs are\n%s", jobs)
	}
}
