package job

import "errors"

// What a client's errors match with [errors.Is].
var (
	// ErrNotFound means that there is no such job or execution, or that no task holds the key.
	ErrNotFound = errors.New("not found")
	// ErrInvalid means that the call can never succeed as it is. [Refusal.Fields] says what is wrong.
	ErrInvalid = errors.New("invalid")
	// ErrUnknownHandler means that neither the client, a node nor a worker has a task's
	// handler. Such an error matches ErrInvalid too.
	ErrUnknownHandler = errors.New("unknown handler")
	// ErrConflict means that the state of things rules the call out, as when a task has started or ended.
	ErrConflict = errors.New("conflict")
	// ErrForbidden means that the call is not allowed here, as on a read-only node.
	ErrForbidden = errors.New("forbidden")
	// ErrUnavailable means that a store is down, a node is at a limit, or the client is closed. A
	// change may have been stored all the same, so give a task a key if you will try again.
	ErrUnavailable = errors.New("unavailable")
	// ErrUnsuccessful means that an execution that was waited for ended other than in success.
	ErrUnsuccessful = errors.New("the execution did not succeed")
)

// Refusal is the error with which a client refuses a call.
type Refusal struct {
	// Message is the whole refusal on one line. It holds no secret.
	Message string
	// Fields says what is wrong with each input, by a name such as "key" or "params.days", or
	// "tasks[3].key" in a batch.
	Fields map[string]string
	// Causes are what the error matches: one or two of the errors above, and any error of the database.
	Causes []error
}

// Error returns the message.
func (r *Refusal) Error() string { return r.Message }

// Unwrap returns the causes.
func (r *Refusal) Unwrap() []error { return r.Causes }
