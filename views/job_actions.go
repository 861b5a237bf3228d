package views

import (
	"context"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// The routes that act on one job.
var (
	EnableJobRoute         = post("/jobs/:id/enable", rbac.JobChangeStatus)
	DisableJobDialogRoute  = get("/jobs/:id/disable", rbac.JobChangeStatus)
	DisableJobRoute        = post("/jobs/:id/disable", rbac.JobChangeStatus)
	RunJobRoute            = post("/jobs/:id/run", rbac.JobRun)
	RunWithParamsFormRoute = get("/jobs/:id/run-with-params", rbac.JobRun, rbac.JobRunWithParams)
	RunWithParamsRoute     = post("/jobs/:id/run-with-params", rbac.JobRun, rbac.JobRunWithParams)
	RunDueTimeRoute        = post("/jobs/:id/run-due-time", rbac.JobRun)
	DeleteJobRoute         = post("/jobs/:id/delete", rbac.JobRemove)
	UndeleteJobRoute       = post("/jobs/:id/undelete", rbac.JobAdd)
	ResetRetriesRoute      = post("/jobs/:id/reset-retries", rbac.JobEdit)
	PauseDialogRoute       = get("/jobs/:id/pause", rbac.JobChangeStatus)
	ChangePauseRoute       = post("/jobs/:id/pause", rbac.JobChangeStatus)
)

func newJob(ctx context.Context) Act {
	return Act{To: NewJobRoute.To(), Label: t(ctx, "New job"), Icon: "icon-plus", Look: Primary}
}

func runNow(ctx context.Context, j scheduler.Job) Act {
	return Act{To: RunJobRoute.To(j.ID).In(j.Group), Label: t(ctx, "Run now"), Icon: "icon-play", Blocked: unrunnable(ctx, j)}
}

func unrunnable(ctx context.Context, j scheduler.Job) string {
	if j.OnWorkers {
		return "" // A run waits for a worker.
	}
	if j.NoMatchingNode {
		return t(ctx, "No live node has this job's labels")
	}
	if j.Refusal != "" {
		return t(ctx, "No live node has settings that let it run this job")
	}
	if j.HandlerMissing {
		return t(ctx, "No live node has this job's handler")
	}
	return unchangeable(ctx, j)
}

func unchangeable(ctx context.Context, j scheduler.Job) string {
	if j.Newer != nil {
		return t(ctx, "A newer version of Belfry stored this job")
	}
	return ""
}

func resetRetries(ctx context.Context, j scheduler.Job) Act {
	return Act{To: ResetRetriesRoute.To(j.ID).In(j.Group), Label: t(ctx, "Follow the code"), Icon: "icon-undo-2", Blocked: unchangeable(ctx, j)}
}

func editJob(ctx context.Context, j scheduler.Job) Act {
	return Act{To: EditJobRoute.To(j.ID).In(j.Group), Label: t(ctx, "Edit"), Icon: "icon-pencil", Blocked: unchangeable(ctx, j)}
}

// MendJob is the way on from a refusal that an edit of the job would put right.
func MendJob(ctx context.Context, id scheduler.ID) Act {
	return Act{To: EditJobRoute.To(id), Label: t(ctx, "Edit the job"), Icon: "icon-pencil"}
}

func enableJob(ctx context.Context, j scheduler.Job) Act {
	return Act{To: EnableJobRoute.To(j.ID).In(j.Group), Label: t(ctx, "Enable"), Icon: "icon-circle-play", Look: Primary, Blocked: unchangeable(ctx, j)}
}

// disableJob changes the pause of a job that is disabled already.
func disableJob(ctx context.Context, j scheduler.Job) Act {
	if !j.Enabled {
		return Act{To: PauseDialogRoute.To(j.ID).In(j.Group), Label: t(ctx, "Change the pause…"), Icon: "icon-circle-pause", Dialog: true, Blocked: unchangeable(ctx, j)}
	}
	return Act{To: DisableJobDialogRoute.To(j.ID).In(j.Group), Label: t(ctx, "Disable…"), Icon: "icon-circle-pause", Dialog: true, Blocked: unchangeable(ctx, j)}
}

func undeleteJob(ctx context.Context, j scheduler.Job) Act {
	return Act{To: UndeleteJobRoute.To(j.ID).In(j.Group), Label: t(ctx, "Undelete"), Icon: "icon-undo-2", Blocked: unchangeable(ctx, j)}
}

// moreJobActs are those that every menu of a job has.
func moreJobActs(ctx context.Context, j scheduler.Job) []Act {
	remove := Act{
		To: DeleteJobRoute.To(j.ID).In(j.Group), Label: t(ctx, "Delete"), Icon: "icon-trash", Danger: true, Blocked: unchangeable(ctx, j),
		Confirm: t(ctx, "Deleting “%s” cancels its unfinished executions. Its history is kept, and it can be undeleted.", j.Name),
	}
	if j.System && !j.HandlerMissing {
		remove.Blocked = t(ctx, "A node declares this system job in its code")
	}
	acts := []Act{
		{To: RunWithParamsFormRoute.To(j.ID).In(j.Group), Label: t(ctx, "Run with params…"), Icon: "icon-sliders-horizontal", Dialog: true, Blocked: unrunnable(ctx, j)},
		newBackfill(ctx, j),
		{To: NewJobRoute.To().With("copy", j.ID), Label: t(ctx, "Duplicate"), Icon: "icon-copy", Blocked: unchangeable(ctx, j)},
		{To: NewJobRoute.To().With("after", j.ID), Label: t(ctx, "Add a job after it"), Icon: "icon-workflow"},
		remove,
	}
	if j.RootID == j.ID {
		alone := Act{To: RunJobRoute.To(j.ID).In(j.Group).With("alone", true), Label: t(ctx, "Run without its followers"), Icon: "icon-play", Blocked: unrunnable(ctx, j)}
		return append([]Act{alone}, acts...)
	}
	return acts
}
