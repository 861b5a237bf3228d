package migrations_test

import (
	"testing"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
)

// fillChores notes a log whose last lines are late, and a job that is yet to be searched for credentials.
// A healthy node has such rows only for an instant, so they are inserted here.
func fillChores(t *testing.T, opened *stores.Stores) {
	must(t, opened.DB.Exec("INSERT INTO belfry_incomplete_logs (execution_id, attempt) SELECT id, 2 FROM belfry_executions WHERE job_name = 'archive'").Error)
	must(t, opened.DB.Exec("INSERT INTO belfry_unsealed (job_id, listing, listed_at, manual_id) SELECT id, 1, 0, 0 FROM belfry_jobs WHERE name = 'archive'").Error)
}

func checkChores(t *testing.T, p *portaltest.Portal) {
	failed := latestExecution(t, p, "archive")
	same(t, "a log that lacks lines", got(p.Scheduler.LogIncomplete(t.Context(), failed.ID, 2))(t), true)
	testserver.Eventually(t, "the job has been searched for credentials", func() bool {
		var left int64
		must(t, p.Stores.DB.Table("belfry_unsealed").Count(&left).Error)
		return left == 0
	})
}
