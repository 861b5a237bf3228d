package job

import (
	"context"
	"reflect"
	"time"

	"github.com/belfry/belfry/scheduler/params"
)

// Task is a call of a handler to enqueue. It becomes an execution that has no job.
//
// Make one with [Handler.Task]. For a handler that is not in your program, such as a worker's,
// fill in the fields yourself.
type Task struct {
	// Handler is the handler's key.
	Handler string
	// Params are a map or a struct, or nil for none. Unless they come from [Handler.Task] they are
	// written as by encoding/json, except that a [Secret] is revealed and a duration is a text such as "90s".
	Params any
	TaskOptions

	paramsType reflect.Type // It is set by Handler.Task.
}

// TaskOptions say when and how a task runs. With the zero value it runs now, once, with no time limit.
type TaskOptions struct {
	// At is when the task starts. The zero time, or one in the past, is now.
	At time.Time
	// Group says who may see the task, and which limits apply to it. The default is "default".
	Group string
	// Placeholders has Belfry fill in those in the params, such as ${secret:NAME}. Leave it off for
	// params that hold what your users typed.
	Placeholders bool

	// Key makes the task the only one of its group and handler with that key. While the key is held,
	// enqueueing again adds nothing.
	Key string
	// Replace has this task take the place of the one that holds the key, if that has not started.
	Replace bool
	// KeyHold is how long the key stays held after the task has ended. The default is 24 hours.
	KeyHold time.Duration

	// MaxRetries is how many more attempts may follow a failed one, at most 100.
	MaxRetries int
	// RetryInterval is the wait before each retry. The default is 10 s.
	RetryInterval time.Duration
	// ExponentialBackoff doubles that wait after each failed attempt.
	ExponentialBackoff bool
	// Timeout ends each attempt's context, with the cause [ErrTimeout].
	Timeout time.Duration
	// Pool names a pool, which must exist, and which bounds how many attempts run at once in the cluster.
	Pool string
}

// Task makes a task of the handler. Zeros in params mean what they mean to [Handler.SystemJob].
// Nothing is checked until it is enqueued.
func (h *Handler[P]) Task(params P, options TaskOptions) Task {
	return Task{Handler: h.Key(), Params: params, TaskOptions: options, paramsType: reflect.TypeFor[P]()}
}

// Values gives the params as they are enqueued: in their JSON form, and with secrets revealed.
func (t Task) Values() (map[string]any, error) {
	if t.paramsType != nil && t.paramsType == reflect.TypeOf(t.Params) {
		return params.FromStruct(t.Params)
	}
	return params.FromJSON(t.Params)
}

// TaskKey names the task that holds a key. An empty Group is "default".
type TaskKey struct{ Group, Handler, Key string }

// TaskKey names the handler's task that holds a key in the group "default".
func (h *Handler[P]) TaskKey(key string) TaskKey { return TaskKey{Handler: h.Key(), Key: key} }

// Enqueued is what became of a task that was enqueued.
type Enqueued struct {
	Execution
	// Existed reports that a task held the key already. The execution is that one, kept or replaced.
	Existed bool
}

// Enqueuer is the part of belfry.Client that deals in tasks, where its methods are described. Have
// your code take one, and a test can give it a jobtest.Client.
type Enqueuer interface {
	Enqueue(ctx context.Context, task Task) (Enqueued, error)
	EnqueueMany(ctx context.Context, tasks []Task) ([]Enqueued, error)
	EnqueueTx(ctx context.Context, tx any, tasks ...Task) (ids []string, err error)
	Task(ctx context.Context, key TaskKey) (Execution, error)
	CancelTask(ctx context.Context, key TaskKey) (Execution, error)
	RescheduleTask(ctx context.Context, key TaskKey, at time.Time) (Execution, error)
}
