package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/transfer"
)

// applyJobs needs only what a plan with no changes does. The scheduler checks what each step needs.
var applyJobs = operation{"applyJobs", "POST /apply", "Make some groups what YAML files say, whole or not at all", rbac.JobList, http.StatusOK}

// applyBodyLimit leaves room for the escapes that JSON adds to the files.
const applyBodyLimit = 2 * transfer.MaxBytes

func (s *server) applyOperations() {
	serve(s, applyJobs, func(ctx context.Context, in struct{ Body transfer.SyncRequest }) (transfer.SyncReport, error) {
		return transfer.Sync(ctx, s.Scheduler, in.Body)
	})
}
