package scheduler

import (
	"cmp"
	"encoding/json"
	"reflect"
	"time"

	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// encode gives the stored form of a valid definition whose params hold no secret. inCode is what a
// system job's code says, if a person has changed its retry settings, and is nil otherwise.
func encode(d Definition, inCode *Definition) (store.Definition, error) {
	if d.Params == nil {
		d.Params = params.Values{}
	}
	values, err := json.Marshal(d.Params)
	if err != nil {
		return store.Definition{}, err
	}
	spec, err := json.Marshal(d.Schedule)
	if err != nil {
		return store.Definition{}, err
	}
	rules := rulesOf(d)
	if inCode != nil {
		rules.InCode = &store.CodeRules{
			MaxRetries: inCode.MaxRetries, RetryInterval: inCode.RetryInterval.Milliseconds(),
			Exponential: inCode.Backoff == Exponential, AllowOverlap: inCode.Overlap == Allow,
		}
	}
	stored := store.Definition{
		Name: d.Name, Group: d.Group, Description: d.Description, Handler: d.Handler, Params: string(values), Schedule: string(spec),
		Overlap: string(d.Overlap), Misfire: string(d.Misfire), Policy: rules.Policy(),
	}
	if templated.HasSyntax(d.Handler, d.Params) {
		stored.Params, stored.Policy = asTemplates(stored.Params, stored.Policy)
	}
	return stored, nil
}

func rulesOf(d Definition) store.Rules {
	rules := store.Rules{Exponential: d.Backoff == Exponential, NoTakeover: !d.Takeover}
	if d.Schedule.Zone != time.UTC.String() {
		rules.Zone = d.Schedule.Zone
	}
	eachRule(&d, &rules, func(field, rule reflect.Value) {
		if length, ok := reflect.TypeAssert[time.Duration](field); ok {
			rule.SetInt(length.Milliseconds())
		} else {
			rule.Set(field.Convert(rule.Type()))
		}
	})
	if d.Overlap != Queue {
		rules.MaxWaiting = 0 // It would keep older nodes from reading the job.
	}
	return rules
}

func setRules(d *Definition, rules store.Rules) {
	d.Takeover, d.Backoff = !rules.NoTakeover, backoff(rules.Exponential)
	eachRule(d, &rules, func(field, rule reflect.Value) {
		if field.Type() == reflect.TypeFor[time.Duration]() {
			field.SetInt(int64(span(rule.Int())))
		} else {
			field.Set(rule.Convert(field.Type()))
		}
	})
	d.MaxWaiting = cmp.Or(d.MaxWaiting, definition.DefaultMaxWaiting)
}

// namesakes pairs the index of each field of Definition with that of the rule that has its Go name.
var namesakes = func() (pairs [][2]int) {
	for _, field := range Fields() {
		if rule, ok := reflect.TypeFor[store.Rules]().FieldByName(field.Struct.Name); ok {
			pairs = append(pairs, [2]int{field.Struct.Index[0], rule.Index[0]})
		}
	}
	return pairs
}()

func eachRule(d *Definition, rules *store.Rules, visit func(field, rule reflect.Value)) {
	for _, pair := range namesakes {
		visit(reflect.ValueOf(d).Elem().Field(pair[0]), reflect.ValueOf(rules).Elem().Field(pair[1]))
	}
}

func backoff(exponential bool) Backoff {
	if exponential {
		return Exponential
	}
	return Fixed
}

// anyHandler is the schema that knows no params, and so finds only the credentials in texts.
var anyHandler *params.Schema

// decoded is a stored definition, as far as this version can read it.
type decoded struct {
	Definition
	// inCode is the definition as a system job's code has it, if a person has changed its retry settings.
	inCode *Definition
	// newer is set if a newer version stored it. It is then fit only for showing.
	newer error
}

func (s *Scheduler) decode(stored store.Definition) (decoded, error) {
	d := Definition{
		Name: stored.Name, Group: stored.Group, Description: stored.Description, Handler: stored.Handler,
		Overlap: Overlap(stored.Overlap), Misfire: Misfire(stored.Misfire),
	}
	var err error
	d.Params, err = s.values(stored.Handler, stored.Params, "")
	if err != nil {
		return decoded{}, err
	}
	d.Params = anyHandler.Public(d.Params) // A credential waits in the clear until there is a key to seal it.
	// Each of these two reads the keys that it knows, and readable reports the others.
	rules, _ := stored.Policy.Rules()
	_ = d.Schedule.UnmarshalJSON([]byte(store.WithWorkingDays(stored.Schedule, nil)))
	setRules(&d, rules)
	if d.Overlap == Allow && d.NeedsLock() {
		d.Overlap = Forbid // The first release stored allow with a fixed delay, and ran it as forbid.
	}

	result := decoded{Definition: d, newer: s.readable(stored)}
	if code := rules.InCode; code != nil {
		d.MaxRetries, d.RetryInterval, d.Backoff = code.MaxRetries, span(code.RetryInterval), backoff(code.Exponential)
		if code.AllowOverlap {
			d.Overlap = Allow
		}
		result.inCode = &d
	}
	return result, nil
}

// definition reads a stored definition in order to act on it, so it refuses one that it cannot read whole.
func (s *Scheduler) definition(stored store.Definition) (Definition, error) {
	read, err := s.decode(stored)
	return read.Definition, cmp.Or(err, read.newer)
}

// readable gives an error that matches store.ErrNewerFormat if any part of a definition is unknown.
func (s *Scheduler) readable(stored store.Definition) error {
	_, policyErr := stored.Policy.Rules()
	_, scheduleErr := s.schedules.Parse(stored.Schedule, 0)
	return cmp.Or(policyErr, scheduleErr, stored.Readable())
}

// ErrNewerFormat refuses to run or change a job that a newer version of Belfry stored.
var ErrNewerFormat = store.ErrNewerFormat
