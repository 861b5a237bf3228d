package migrations_test

import (
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestOldAuditEventsGetTheIDsOfTheirUsersAndJobs(t *testing.T) {
	cfg, db := firstRelease(t)
	var ann, joined, archive int64
	var execution, ofArchive string
	must(t, db.QueryRowContext(t.Context(), "SELECT id, created_at FROM belfry_users WHERE name = 'ann'").Scan(&ann, &joined))
	must(t, db.QueryRowContext(t.Context(), "SELECT id, job_id, job_id FROM belfry_executions WHERE job_name = 'archive'").Scan(&execution, &archive, &ofArchive))

	cases := map[string]struct {
		at                                   int64
		actor, via, action, kind, id, detail string
		user, job                            int64
	}{
		"in the portal":       {joined, "ann", "portal", "role.delete", "role", "finance", "", ann, 0},
		"through the API":     {joined + 1, "ann", "api", "role.delete", "role", "finance", "", ann, 0},
		"an earlier namesake": {joined - 1, "ann", "portal", "role.delete", "role", "finance", "", 0, 0},
		"a shell's namesake":  {joined, "ann", "cli", "role.delete", "role", "finance", "", 0, 0},
		"a deleted user":      {joined, "bob", "portal", "role.delete", "role", "finance", "", 0, 0},
		"an execution":        {joined, "ann", "portal", "execution.cancel", "execution", execution, "", ann, archive},
		"a deleted execution": {joined, "ann", "portal", "execution.delete", "execution", "7", "", ann, 0},
		"a job's history":     {joined, "ann", "api", "execution.clear", "history", "", "job_id=" + ofArchive + "&to=2030-01-02T00:00:00Z", ann, archive},
		"a job's day": {
			joined, "ann", "api", "execution.clear", "history", "", "from=2030-01-01T00:00:00Z&job_id=" + ofArchive + "&to=2030-01-02T00:00:00Z", ann, archive,
		},
		"an oddly named node": {joined, "ann", "api", "execution.clear", "history", "", "node=job_id=5x&to=2030-01-02T00:00:00Z", ann, 0},
	}
	got(db.ExecContext(t.Context(), "DELETE FROM belfry_audit_events"))(t)
	for name, c := range cases {
		got(db.ExecContext(t.Context(), `INSERT INTO belfry_audit_events (happened_at, actor, via, address, action, subject_kind, subject_id, subject, detail)
			VALUES (?, ?, ?, '', ?, ?, ?, ?, ?)`, c.at, c.actor, c.via, c.action, c.kind, c.id, name, c.detail))(t)
	}
	got(db.ExecContext(t.Context(), "UPDATE belfry_nodes SET lease_until = 1"))(t)

	events := got(audit.List(t.Context(), testserver.Connect(t, cfg).DB, audit.Filter{}))(t).Items
	if len(events) != len(cases) {
		t.Fatalf("%d events are left of %d", len(events), len(cases))
	}
	for _, event := range events {
		if want := cases[event.Subject]; event.Actor.UserID != want.user || event.JobID != want.job {
			t.Errorf("%s: user %d and job %d, want %d and %d", event.Subject, event.Actor.UserID, event.JobID, want.user, want.job)
		}
	}
}
