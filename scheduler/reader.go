package scheduler

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/redact"
	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// reader turns stored rows into what one caller may see. Every job, version, execution and log line
// leaves this package through one, so no page, call or download has to remember what to hide.
//
// Those who can edit a job see everything but secrets. Anyone else gets the closed view of params,
// and of any text that a run wrote with them.
type reader struct {
	*Scheduler
	closed bool
	// editors is the reader for the groups in which a caller who is shown the closed view can edit jobs, or nil if there are none.
	editors *reader
	session *store.Session
	groups  map[ID]string // The group of each job whose executions have been read.
	// schemaOf is nil for a handler that no live node has, of which the closed view shows nothing.
	schemaOf func(handler string) *params.Schema

	// The executions in a list mostly share their params, so the last filter is kept.
	filterFor [2]string
	filter    func(string) string
}

func (s *Scheduler) readerFor(ctx context.Context) *reader {
	all := sync.OnceValue(func() handlerSet {
		handlers, _ := s.Handlers(ctx) // Without them, more is hidden and not less.
		return handlers
	})
	may := authority.Of(ctx)
	r := &reader{Scheduler: s, session: s.store.Session(ctx), groups: map[ID]string{}, closed: !may.EditJobs.All(), schemaOf: func(key string) *params.Schema {
		handler, local := handlerSet(s.handlers).find(key)
		if !local {
			handler, _ = all().find(key)
		}
		return handler.Params
	}}
	if r.closed && may.EditJobs.Any() {
		r.editors = &reader{Scheduler: s, schemaOf: r.schemaOf}
	}
	return r
}

// in gives the reader for the params of a group's jobs.
func (r *reader) in(group string) *reader {
	if r.editors != nil && r.session.Authority().EditJobs.Has(group) {
		return r.editors
	}
	return r
}

// of is in for an execution. It is closed for one that learnGroups has not been given.
func (r *reader) of(row *store.Execution) *reader { return r.in(r.groups[row.JobID]) }

func (r *reader) groupOf(row *store.Execution) string {
	return cmp.Or(r.groups[row.JobID], row.JobGroup)
}

// learnGroups reads which groups some executions are in.
func (r *reader) learnGroups(rows []store.Execution) error {

	unknown := slices.DeleteFunc(store.IDsOf(rows, func(row store.Execution) ID { return row.JobID }), func(id ID) bool { return r.groups[id] != "" })
	groups, err := r.session.GroupsOfJobs(unknown...)
	maps.Copy(r.groups, groups)
	return err
}

func (r *reader) params(handler string, values params.Values) params.Values {
	switch {
	case len(values) == 0:
		return values
	case r.closed:
		return r.schemaOf(handler).Masked(values)
	}
	return r.schemaOf(handler).Public(values)
}

// show is decode for the caller.
func (r *reader) show(stored store.Definition) (decoded, error) {
	read, err := r.decode(stored)
	read.Params = r.params(read.Handler, read.Params)
	if read.inCode != nil {
		read.inCode.Params = read.Params
	}
	return read, err
}

// secretNames lists the params that hold secrets, whether they are sealed or wait for a key.
func (r *reader) secretNames(row *store.Job) []string {
	found := names(row.SecretNames)
	if values, _ := r.values(row.Handler, row.Params, ""); len(values) > 0 { // Params that cannot be read are reported by show.
		_, unsealed := r.schemaOf(row.Handler).Split(values)
		found = slices.AppendSeq(found, maps.Keys(unsealed))
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// textFilter gives what to pass the error, result and log of a run through, or nil if they can be
// shown as they are. Secrets were removed when these were stored, but the first release missed
// some forms of them, and those that it did not seal can still be found in the run's params.
func (r *reader) textFilter(handler, storedParams string) func(string) string {
	if r.filterFor == [2]string{handler, storedParams} {
		return r.filter
	}
	r.filterFor, r.filter = [2]string{handler, storedParams}, nil
	values, err := r.values(handler, cmp.Or(storedParams, "{}"), "")
	switch {
	case err != nil:
		r.filter = func(string) string { return params.Mask }
	case len(values) == 0:
	case r.closed:
		r.filter = r.schemaOf(handler).Concealer(values)
	default:
		if secrets := redact.NewSecrets(r.schemaOf(handler).Secrets(values)); secrets != nil {
			r.filter = func(text string) string { return secrets.Replace(text, params.Mask) }
		}
	}
	return r.filter
}

// filterOf is textFilter for an execution, which may also repeat the params of upstream steps, or
// those that it had before it was resumed.
func (r *reader) filterOf(row *store.Execution) func(string) string {
	if row.Inherited == "" {
		return r.of(row).textFilter(row.Handler, row.Params)
	}
	var filters []func(string) string
	// What it has inherited may be from any group, so only those who edit in all of them see that.
	for _, source := range row.Inherited.List() {
		filters = append(filters, r.textFilter(source.Handler, source.Params))
	}
	filters = append(filters, r.of(row).textFilter(row.Handler, row.Params))
	filters = slices.DeleteFunc(filters, func(filter func(string) string) bool { return filter == nil })
	if len(filters) == 0 {
		return nil
	}
	return func(text string) string {
		for _, filter := range filters {
			text = filter(text)
		}
		return text
	}
}

// text is a message about some params, as the caller may see it. It has no colour codes.
func (r *reader) text(handler, storedParams, text string) string {
	return r.errorOf(&store.Execution{Handler: handler, Params: storedParams}, text)
}

// errorOf is an error that an execution wrote, as the caller may see it. It has no colour codes.
func (r *reader) errorOf(row *store.Execution, text string) string {
	return r.output(row, terminal.Plain(text))
}

// output is a run's result as the caller may see it. Programs read results, so one with nothing to hide stays as it is.
func (r *reader) output(row *store.Execution, text string) string {
	if text == "" {
		return ""
	}
	filter := r.filterOf(row)
	if filter == nil {
		return text
	}
	// The line ends of a result such as a CSV file are no terminal's codes.
	if !terminal.HasCodes(strings.ReplaceAll(text, "\r\n", "\n")) {
		return filter(text)
	}
	return terminal.Filter(text, filter)
}

// ClosedErrors gives the function that words an execution's error for those who are not signed in
// at all, such as the receivers of alerts. That function makes no query.
func (s *Scheduler) ClosedErrors(ctx context.Context) (func(*store.Execution) string, error) {
	handlers, err := s.Handlers(ctx)
	r := &reader{Scheduler: s, closed: true, schemaOf: func(key string) *params.Schema {
		handler, _ := handlerSet(handlers).find(key)
		return handler.Params
	}}
	return func(row *store.Execution) string { return r.errorOf(row, row.Summary) }, err
}
