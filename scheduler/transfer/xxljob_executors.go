package transfer

import (
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// executorCall is what a row of xxl-job has its executors run.
type executorCall struct {
	app          string // It is empty if the table does not say.
	hasAppColumn bool
	param        string // Exactly as it is stored.
}

// leaveOnExecutor has an entry run where it always has, and reports whether it can.
func (b *binder) leaveOnExecutor(e *entry) bool {
	_, available := b.handlers[templated.ExecutorHandler]
	switch {
	case e.call == nil || e.Handler == "":
		return false
	case e.call.app == "" && e.call.hasAppColumn:
		e.note("it cannot stay on its executors, because its app_name is empty: its executor may have been deleted in xxl-job")
		return false
	case e.call.app == "":
		e.note("to leave it on its executors, import from xxl-job's database, or add the column app_name")
		return false
	case !available:
		e.note("to leave it on its executors, give the nodes a token for xxl-job's executors")
		return false
	}
	e.Params = params.Values{"app": e.call.app, "handler": e.Handler}
	if e.call.param != "" {
		e.Params["param"] = e.call.param
	}
	e.Handler, e.freeText = templated.ExecutorHandler, ""
	return true
}
