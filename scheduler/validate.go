package scheduler

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// checked is a definition fit to store.
type checked struct {
	store.Definition
	secrets params.Values
	schema  *params.Schema // Nil if the params stay as they are.
	// keepsSecrets is set when the secrets are the stored ones, which then need no sealing again.
	keepsSecrets bool
}

// check reports all that is wrong with a dynamic job at once. To the rules for every job it adds
// those that depend on the cluster and on the stored job, which is nil for a new one.
func (s *Scheduler) check(d Definition, old *store.Job, handlers handlerSet, guards guards, now time.Time) (checked, error) {
	var wrong problem.Fields
	var previous Definition
	if old != nil {
		var err error
		if previous, err = s.definition(old.Definition); err != nil {
			return checked{}, err
		}
	}
	parsed := d.Validate(&wrong)
	// This comes first, since any other fault could tell of the group's jobs or its limits.
	if err := requireTarget(guards.session, d.Group); err != nil {
		return checked{}, err
	}
	parsed, err := checkCalendar(&wrong, &d.Schedule, parsed, guards)
	if err != nil {
		return checked{}, err
	}
	if typed.Fold(d.Group) == SystemGroup {
		wrong.Add("group", "%q is kept for jobs that are declared in code", SystemGroup)
	}

	if err := checkPool(&wrong, &d, guards); err != nil {
		return checked{}, err
	}

	var result checked
	switch handler, known := handlers.find(d.Handler); {
	case d.Handler == "":
		wrong.Add("handler", "is required")
	case known:
		var err error
		if result, err = s.checkParams(&wrong, &d, handler, old, guards); err != nil {
			return checked{}, err
		}
	case old != nil && d.Handler == old.Handler:
		// Nothing can check its params, so they stay as they are.
		if len(d.Params) > 0 && !sameValues(anyHandler.Public(d.Params), previous.Params) || len(anyHandler.Secrets(d.Params)) > 0 {
			wrong.Add("params", "cannot be changed while no live node has the handler %q", d.Handler)
		}
		var err error
		if d.Params, err = s.values(old.Handler, old.Params, ""); err != nil {
			return checked{}, err
		}
		result.keepsSecrets = true
	default:
		wrong.Nest("handler", handlers.unknown(d.Handler))
	}
	if err := s.checkLimit(&wrong, d, result, old, handlers, guards); err != nil {
		return checked{}, err
	}

	if parsed != nil && (old == nil || d.Schedule != previous.Schedule) {
		checkTimeLeft(&wrong, parsed, now)
	}
	slices.SortStableFunc(wrong, func(a, b problem.Field) int { return cmp.Compare(placeOf(a), placeOf(b)) })
	if err := wrong.Err(); err != nil {
		return checked{}, err
	}
	result.Definition, err = encode(d, nil)
	result.markSecrets(old)
	return result, err
}

// placeOf is the place in a definition of the field that is blamed.
func placeOf(blamed problem.Field) int {
	name, _, _ := strings.Cut(blamed.Name, ".")
	return slices.IndexFunc(Fields(), func(f Field) bool { return f.Name == name })
}

// checkParams leaves d with its public params, and returns its secrets.
func (s *Scheduler) checkParams(wrong *problem.Fields, d *Definition, handler Handler, old *store.Job, guards guards) (result checked, err error) {
	var stored, before params.Values // Nil for a job that is new to the handler.
	if old != nil && slices.Contains(handler.Keys(), old.Handler) {
		if stored, err = s.storedValues(old, d.Params); err != nil {
			return result, err
		}
		before = handler.Params.Public(stored)
	}
	values, err := handler.Params.Resolve(d.Params, stored)
	if err != nil {
		wrong.Nest("params", err)
		return result, nil
	}
	d.Handler, result.schema = handler.Key, handler.Params
	d.Params, result.secrets = s.split(handler.Params, values)
	result.keepsSecrets = stored != nil && old.Secrets != "" && s.isSealedIn(old, result.secrets)
	if !result.keepsSecrets {
		for _, name := range slices.Sorted(maps.Keys(result.secrets)) {
			wrong.Nest("params."+name, s.stores.Sealer.Ready())
		}
	}
	err = guards.judge(handler.Key, Proposal{Group: d.Group, Params: d.Params, Before: before, job: handler.templated(d.Group, values)})
	if refusal, ok := errors.AsType[*problem.Error](err); ok && refusal.Kind == problem.Invalid {
		*wrong, err = append(*wrong, refusal.Fields...), nil
	}
	return result, err
}

// split parts the values to store as they are from those to seal. Without a key, a text with a
// credential in it is stored as it is, and sealLeftovers sees to it once there is one.
func (s *Scheduler) split(schema *params.Schema, values params.Values) (public, secrets params.Values) {
	public, secrets = schema.Split(values)
	if s.stores.Sealer.Ready() == nil {
		return public, secrets
	}
	for name, value := range secrets {
		if field, _ := schema.Field(name); field.Type != params.TypeSecret && !field.Credentials {
			public[name] = value
			delete(secrets, name)
		}
	}
	return public, secrets
}

// isSealedIn reports whether these are exactly the job's sealed values.
func (s *Scheduler) isSealedIn(row *store.Job, secrets params.Values) bool {
	sealed, err := s.node.Catalog.Values("{}", row.Secrets)
	return err == nil && sameValues(sealed, secrets)
}

// storedValues are a job's params with its secrets. Secrets that this node cannot open are no
// obstacle when all of them are given again.
func (s *Scheduler) storedValues(old *store.Job, given params.Values) (params.Values, error) {
	values, err := s.values(old.Handler, old.Params, old.Secrets)
	left := func(name string) bool {
		_, again := given[name]
		return !again
	}
	if err != nil && !slices.ContainsFunc(names(old.SecretNames), left) {
		return s.values(old.Handler, old.Params, "")
	}
	return values, err
}

func sameValues(a, b params.Values) bool {
	return maps.EqualFunc(a, b, func(x, y any) bool {
		one, _ := json.Marshal(x) // What does not encode is refused when it is resolved.
		other, _ := json.Marshal(y)
		return string(one) == string(other)
	})
}

func names(joined string) []string {
	return strings.FieldsFunc(joined, func(r rune) bool { return r == ',' })
}

func joinNames(values params.Values) string {
	return strings.Join(slices.Sorted(maps.Keys(values)), ",")
}

func checkTimeLeft(wrong *problem.Fields, parsed *schedule.Schedule, now time.Time) {
	if _, left := parsed.Next(now); left || blamePeriodOrCalendar(wrong, parsed, now) {
		return
	}
	switch parsed.Spec().Kind {
	case schedule.Cron:
		wrong.Add("schedule.cron", "never fires: no date from now on matches it")
	case schedule.Once:
		wrong.Add("schedule.at", "has passed: choose a time in the future")
	default:
	}
}
