package definition

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/params"
)

// Field is one field of a Definition.
type Field struct {
	Name     string // As the API, files, the form and refusals spell it.
	Required bool
	Retry    bool // It is one of the retry settings, which a person may change on a system job.
	Struct   reflect.StructField
}

var fields = func() (all []Field) {
	for field := range reflect.TypeFor[Definition]().Fields() {
		tag := field.Tag.Get
		all = append(all, Field{Name: tag("json"), Required: tag("required") == "true", Retry: tag("retry") == "true", Struct: field})
	}
	return all
}()

// Fields lists the fields in the order of the struct.
func Fields() []Field { return slices.Clone(fields) }

// FieldNamed finds a field, ignoring case.
func FieldNamed(name string) (Field, bool) {
	for _, field := range fields {
		if strings.EqualFold(field.Name, name) {
			return field, true
		}
	}
	return Field{}, false
}

func (f Field) in(d *Definition) reflect.Value {
	return reflect.ValueOf(d).Elem().FieldByIndex(f.Struct.Index)
}

// Pointer points to the field in a definition.
func (f Field) Pointer(d *Definition) any { return f.in(d).Addr().Interface() }

// Scalar reports whether the field is a single value, and not a list or a value with parts.
func (f Field) Scalar() bool {
	return !slices.Contains([]reflect.Kind{reflect.Map, reflect.Slice, reflect.Struct}, f.Struct.Type.Kind())
}

// Value gives the field as the API and files have it, in which a duration is text.
func (f Field) Value(d *Definition) any {
	value := f.in(d)
	switch typed := value.Interface().(type) {
	case time.Duration:
		if typed == NotGiven {
			return ""
		}
		return duration.Format(typed)
	case params.Values:
		if typed == nil {
			return params.Values{}
		}
	}
	if value.Kind() == reflect.String {
		return value.String()
	}
	return value.Interface()
}

// SetText reads a scalar field as a person types it.
func (f Field) SetText(d *Definition, text string) (err error) {
	switch target := f.Pointer(d).(type) {
	case *time.Duration:
		*target, err = duration.Parse(text)
	case *bool:
		*target, err = ParseBool(text)
	case *int:
		*target, err = strconv.Atoi(width.Narrow.String(strings.TrimSpace(text)))
		if err != nil {
			return problem.New(problem.Invalid, "must be a whole number")
		}
	default:
		f.in(d).SetString(text)
	}
	return err
}

// ParseBool reads the words that people write for true and false.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, problem.New(problem.Invalid, "must be true or false")
}

// Input gives a scalar field as the form shows it. A duration that is none is an empty input.
func (f Field) Input(d *Definition) string {
	usual := New()
	if length, ok := f.Pointer(d).(*time.Duration); ok && *length == 0 && f.in(&usual).Int() <= 0 {
		return ""
	}
	return text(f.Value(d))
}

// SetInput reads a scalar field from the form. An empty input is none, and so is a box that is not ticked.
func (f Field) SetInput(d *Definition, input string) error {
	if strings.TrimSpace(input) != "" {
		return f.SetText(d, strings.ReplaceAll(input, "\r\n", "\n"))
	}
	usual := New()
	f.in(d).SetZero()
	if length, ok := f.Pointer(&usual).(*time.Duration); ok && *length == NotGiven {
		f.in(d).SetInt(int64(NotGiven))
	}
	return nil
}

// text gives a string as it is, and anything else as JSON.
func text(value any) string {
	if plain, ok := value.(string); ok {
		return plain
	}
	encoded, _ := json.Marshal(value) // Every field encodes.
	return string(encoded)
}

// Stated lists the fields that a file must state to mean this valid definition. The rest are at their defaults.
func (d Definition) Stated() []Field {
	usual := New()
	usual.Group = "" // A job is found by its group, so a file always says it.
	usual.Schedule = d.Schedule
	usual.FillDefaults()
	if usual.Misfire != d.Misfire || usual.LateLimit != d.LateLimit {
		usual.Misfire, usual.LateLimit = "", 0 // Stating the policy makes no limit the default.
	}
	return slices.DeleteFunc(Fields(), func(f Field) bool { return !f.Required && reflect.DeepEqual(f.Value(&d), f.Value(&usual)) })
}

// WithRetriesOf gives the definition with the retry settings of another. Retries need the job's
// lock, so they switch Allow to Forbid.
func (d Definition) WithRetriesOf(other Definition) Definition {
	for _, field := range fields {
		if field.Retry {
			field.in(&d).Set(field.in(&other))
		}
	}
	if d.Overlap == Allow && d.NeedsLock() {
		d.Overlap = Forbid
	}
	return d
}

// SameRetries reports whether two definitions have the same retry settings.
func (d Definition) SameRetries(other Definition) bool {
	return !slices.ContainsFunc(fields, func(f Field) bool { return f.Retry && !f.in(&d).Equal(f.in(&other)) })
}
