package registry

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/redact"
	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

var validKey = regexp.MustCompile(`^[A-Za-z0-9._-]{1,128}$`)

// IsKey reports whether a text can be a handler's key.
func IsKey(text string) bool { return validKey.MatchString(text) }

// Sink receives an attempt's progress and result.
type Sink = job.Sink

// Handler is a registered handler.
type Handler struct {
	Key, Description string
	Function         string // The Go function's name.
	Formerly         []string
	Params           *params.Schema
	Tool             bool                 // Agents may be given it.
	Markdown         bool                 // Its result is Markdown.
	Command          declared.Fingerprint // Of the declared command that it runs.
	// Everywhere, if set, gives the items of a fan-out to everywhere, which are then not the nodes.
	Everywhere func(ctx context.Context, params map[string]any) []string

	call func(ctx context.Context, params any) error // Within its middleware.
}

func newHandler(d *declared.Handler, shared []declared.Middleware) (*Handler, []error) {
	handler := &Handler{
		Key: d.Key, Description: d.Description, Formerly: d.Formerly,
		Tool: d.Tool, Markdown: d.Markdown, Command: d.Command, Everywhere: d.Everywhere, call: d.Call,
	}
	var mistakes []error
	if function := reflect.ValueOf(d.Function); function.IsNil() {
		mistakes = append(mistakes, errors.New("its function is nil"))
	} else {
		// The compiler marks a method value with "-fm".
		handler.Function = strings.TrimSuffix(runtime.FuncForPC(function.Pointer()).Name(), "-fm")
	}
	for _, wrap := range slices.Backward(slices.Concat(shared, d.Middleware)) {
		if wrap == nil {
			mistakes = append(mistakes, errors.New("a middleware is nil"))
		}
		inner := handler.call
		handler.call = func(ctx context.Context, params any) error {
			return wrap(ctx, func(ctx context.Context) error { return inner(ctx, params) })
		}
	}
	var checks []func(any) error
	for _, check := range d.Checks {
		if check.ParamsType != d.ParamsType {
			mistakes = append(mistakes, fmt.Errorf("its Check takes %s, but its params are %s", check.ParamsType, d.ParamsType))
			continue
		}
		checks = append(checks, check.Call)
	}
	schema, tagMistakes := params.Of(d.ParamsType, checks...)
	handler.Params = schema
	return handler, append(mistakes, tagMistakes...)
}

// Call makes one attempt, with values that include the secrets. Params that are no longer valid
// and panics are permanent errors. No secret is left in the error's text.
func (h *Handler) Call(ctx context.Context, run *job.Run, sink Sink, values params.Values) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = h.failure(job.Permanent(fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())), values)
		}
	}()
	decoded, err := h.Params.Decode(values)
	if err != nil {
		return h.failure(job.Permanent(fmt.Errorf("invalid params: %w", err)), values)
	}
	attempt := *run
	attempt.Handler = h.Key
	return h.failure(h.call(job.NewContext(ctx, attempt, sink), decoded), values)
}

// failure reads the error while a panic can still be recovered: it may be a nil pointer. It hides
// secrets because errors such as net/http's quote the URL that a token was put in.
func (h *Handler) failure(err error, values params.Values) error {
	if err == nil {
		return nil
	}
	secrets := redact.NewSecrets(h.Params.Secrets(values))
	if skip := declared.OnlySkip(err); skip != nil {
		return &attemptError{text: secrets.Replace(skip.Reason, params.Mask), cause: err, skipped: true}
	}
	return &attemptError{text: secrets.Replace(err.Error(), params.Mask), cause: err, permanent: errors.Is(err, job.ErrPermanent)}
}

type attemptError struct {
	text      string
	cause     error
	permanent bool
	skipped   bool
}

func (f *attemptError) Error() string { return f.text }

func (f *attemptError) Unwrap() error { return f.cause }

// IsPermanent reports whether an error from Call rules out a retry.
func IsPermanent(err error) bool {
	failed, ok := errors.AsType[*attemptError](err)
	return ok && failed.permanent
}

// IsSkip reports whether an error from Call says that the handler had nothing to do. Its text is then the reason.
func IsSkip(err error) bool {
	ended, ok := errors.AsType[*attemptError](err)
	return ok && ended.skipped
}
