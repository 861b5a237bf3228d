// Package registry checks a program's definitions, and is the untyped view of them that the
// scheduler runs. A registry never changes once made.
package registry

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/job"
)

// Registry holds the handlers and system jobs of one program.
type Registry struct {
	byKey      map[string]*Handler
	handlers   []*Handler
	systemJobs []*SystemJob
}

// New reports every mistake in the definitions at once, one a line.
func New(definitions ...job.Definition) (*Registry, error) {
	var set declared.Set
	var mistakes []error
	blame := func(subject string, errs []error) {
		for _, err := range errs {
			mistakes = append(mistakes, fmt.Errorf("%s: %w", subject, err))
		}
	}
	for i, definition := range definitions {
		if definition == nil || reflect.ValueOf(definition).IsZero() {
			mistakes = append(mistakes, fmt.Errorf("definition %d is nil", i+1))
			continue
		}
		definition.Declare(&set)
	}

	r := &Registry{byKey: map[string]*Handler{}}
	made := map[*declared.Handler]*Handler{}
	for _, declaration := range set.Handlers {
		handler, errs := newHandler(declaration, set.Middleware)
		made[declaration] = handler
		blame(fmt.Sprintf("handler %q", handler.Key), append(errs, r.add(handler)...))
	}
	slices.SortFunc(r.handlers, func(a, b *Handler) int { return strings.Compare(a.Key, b.Key) })

	named := map[[2]string]bool{}
	for _, declaration := range set.SystemJobs {
		systemJob, errs := newSystemJob(declaration, made[declaration.Handler])
		identity := [2]string{typed.Fold(systemJob.Group), typed.Fold(systemJob.Name)}
		if named[identity] {
			errs = append(errs, fmt.Errorf("group %q has another job of that name", systemJob.Group))
		}
		named[identity] = true
		r.systemJobs = append(r.systemJobs, systemJob)
		blame(fmt.Sprintf("system job %q", declaration.Definition.Name), errs)
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	return r, nil
}

func (r *Registry) add(handler *Handler) []error {
	var mistakes []error
	for _, key := range append([]string{handler.Key}, handler.Formerly...) {
		if !validKey.MatchString(key) {
			mistakes = append(mistakes, fmt.Errorf("key %q must be 1 to 128 letters, digits, dots, dashes and underscores", key))
		}
		if _, taken := r.byKey[key]; taken {
			mistakes = append(mistakes, fmt.Errorf("key %q is registered twice", key))
		}
		r.byKey[key] = handler
	}
	r.handlers = append(r.handlers, handler)
	return mistakes
}

// Handler finds a handler by its key, or by a former one.
func (r *Registry) Handler(key string) (*Handler, bool) {
	handler, ok := r.byKey[key]
	return handler, ok
}

// Handlers lists the handlers by key.
func (r *Registry) Handlers() []*Handler { return slices.Clone(r.handlers) }

// SystemJobs lists the system jobs in the order of their declaration.
func (r *Registry) SystemJobs() []*SystemJob { return slices.Clone(r.systemJobs) }
