package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Format is the newest format of a stored job that this version understands. A policy that names
// none is in format 1. Format 2 added the late limit, and the retry settings in code. Format 3 made
// params templates, in which ${…} can be a placeholder. Format 4 added pools, labels and fan-outs.
//
// A new key or value is noticed by older nodes without a new format. Raise the format when a key
// that they know comes to mean something else.
const Format = 4

// ErrNewerFormat says that a job holds something that this version does not understand. A node
// must neither run nor rewrite such a job, because it would do so without the part that it cannot read.
var ErrNewerFormat error = problem.New(problem.Conflict, "a newer version of Belfry stored this job, so this node neither runs nor changes it: use a node of that version")

// formattedRules is the JSON of a policy. The format is kept in it so that it travels with every
// copy, into versions and queued work.
type formattedRules struct {
	Format int `json:"format,omitempty"`
	Rules
}

// Policy encodes the rules, under the oldest format that can hold them.
func (r Rules) Policy() Policy {
	formatted := formattedRules{Rules: r}
	switch {
	case r.Pool != "", len(r.Labels) > 0, !r.FanOut.IsZero():
		formatted.Format = 4
	case r.Templates:
		formatted.Format = 3
	case r.LateLimit != 0 || r.InCode != nil:
		formatted.Format = 2
	}
	encoded, _ := json.Marshal(formatted) // Its fields always encode.
	return Policy(encoded)
}

// WithTemplates gives a readable policy for a job whose params are templates.
func (p Policy) WithTemplates() Policy {
	rules, _ := p.Rules()
	rules.Templates = true
	return rules.Policy()
}

// Rules decodes the policy. Its error matches ErrNewerFormat, and comes with those of the rules
// that could be read, which are fit only for showing.
func (p Policy) Rules() (Rules, error) {
	var formatted formattedRules
	decoder := json.NewDecoder(strings.NewReader(string(p)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&formatted)
	switch {
	case formatted.Format > Format:
		err = fmt.Errorf("%w: it needs format %d, and this node knows format %d", ErrNewerFormat, formatted.Format, Format)
	case err != nil:
		err = fmt.Errorf("%w: its policy: %s", ErrNewerFormat, err.Error())
	}
	return formatted.Rules, err
}

// ReadSchedule parses a stored schedule. Only valid schedules are stored, so every error matches
// ErrNewerFormat.
func ReadSchedule(text string) (*schedule.Schedule, error) {
	parsed, err := readScheduleOnCalendar(text)
	if err != nil {
		return nil, fmt.Errorf("%w: its schedule: %s", ErrNewerFormat, err.Error())
	}
	return parsed, nil
}

func readWholeSchedule(text []byte) (*schedule.Schedule, error) {
	var spec schedule.Spec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, err
	}
	parsed, err := schedule.Parse(spec)
	if err != nil {
		return nil, err
	}
	// Parsing drops a key that belongs to another kind of schedule, but a newer version may have
	// given it a meaning for this kind too.
	rewritten, err := json.Marshal(parsed.Spec())
	if err != nil {
		return nil, err
	}
	var stored, kept map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(text, &stored), json.Unmarshal(rewritten, &kept)); err != nil {
		return nil, err
	}
	for key := range stored {
		if kept[key] == nil {
			return nil, fmt.Errorf("%.40q is not part of a %s schedule", key, parsed.Spec().Kind)
		}
	}
	return parsed, nil
}

// Readable checks the overlap and misfire policies, as Policy.Rules and ReadSchedule check the rest
// of a definition. Its error matches ErrNewerFormat.
func (d *Definition) Readable() error {
	switch {
	case !slices.Contains(definition.Overlaps, definition.Overlap(d.Overlap)):
		return fmt.Errorf("%w: its overlap policy is %q", ErrNewerFormat, d.Overlap)
	case !slices.Contains(definition.Misfires, definition.Misfire(d.Misfire)):
		return fmt.Errorf("%w: its misfire policy is %q", ErrNewerFormat, d.Misfire)
	}
	return nil
}
