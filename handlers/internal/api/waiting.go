package api

import "github.com/belfry/belfry/scheduler"

// Wait is what an execution that is queued or retrying waits for.
type Wait struct {
	Cause       string `json:"cause" doc:"Such as lock, freeze, time, handler, pool, worker or node."`
	Text        string `json:"text" doc:"In words, to follow \"waiting for\"."`
	Until       Time   `json:"until" doc:"When the wait ends, if that is known."`
	ExecutionID string `json:"execution_id,omitempty" doc:"The execution that it waits for."`
	Pool        string `json:"pool,omitempty" doc:"The name of the pool."`
	FreezeID    string `json:"freeze_id,omitempty"`
}

func presentWait(w *scheduler.Wait) *Wait {
	if w == nil {
		return nil
	}
	wait := &Wait{Cause: string(w.Cause), Text: w.What.String(), Until: Time{w.Until}, ExecutionID: idText(w.ExecutionID)}
	if w.Pool != nil {
		wait.Pool = w.Pool.Name
	}
	if w.Freeze != nil {
		wait.FreezeID = w.Freeze.ID.String()
	}
	return wait
}
