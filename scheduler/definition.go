package scheduler

import (
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/definition"
)

// The words of a job's definition, for the packages that cannot import the one that has them.
type (
	// Definition is all that an author says about a job. Params may bring secrets in, and none ever comes out.
	Definition = definition.Definition
	// Field is one field of a Definition.
	Field = definition.Field
	// Difference is one field that differs between two definitions.
	Difference = definition.Difference
	// Overlap says what becomes of a due time while the job has an unfinished execution.
	Overlap = definition.Overlap
	// Misfire says what becomes of missed due times.
	Misfire = definition.Misfire
	// Backoff says how the wait between retries grows.
	Backoff = definition.Backoff
)

// The policies.
const (
	Forbid      = definition.Forbid
	Allow       = definition.Allow
	Queue       = definition.Queue
	Replace     = definition.Replace
	FireAll     = definition.FireAll
	Skip        = definition.Skip
	FireOnce    = definition.FireOnce
	Fixed       = definition.Fixed
	Exponential = definition.Exponential
)

// Overlaps and Misfires list the policies.
var (
	Overlaps = definition.Overlaps
	Misfires = definition.Misfires
)

// The defaults and limits of a definition.
const (
	DefaultGroup     = definition.DefaultGroup
	SystemGroup      = definition.SystemGroup
	NameLimit        = typed.NameLimit
	DescriptionLimit = definition.DescriptionLimit
	WaitingLimit     = definition.WaitingLimit
	RetryLimit       = definition.RetryLimit
)

// NewDefinition has the defaults.
func NewDefinition() Definition { return definition.New() }

// Fields lists the fields of a Definition.
func Fields() []Field { return definition.Fields() }

// FieldNamed finds a field of a Definition by its name in the API, ignoring case.
func FieldNamed(name string) (Field, bool) { return definition.FieldNamed(name) }

// Diff compares definitions field by field.
func Diff(before, after Definition) []Difference { return definition.Diff(before, after) }
