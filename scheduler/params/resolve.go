package params

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/suggest"
)

const (
	maxBytes        = 64 << 10
	maxUnknownNamed = 10
)

// Resolve checks given, and returns it in its one stored form, with defaults filled in. Stored is
// what the job held before, secrets included, or nil for a new job. A secret that is left out or masked is
// kept, unless a param that says where it is sent has changed; null or "" clears it.
// The problem's fields are bare param names.
func (s *Schema) Resolve(given, stored Values) (Values, error) {
	if err := checkSize(given); err != nil {
		return nil, err
	}
	read, wrong := s.readAll(given, stored)
	if len(wrong) > 0 {
		return nil, wrong.Err()
	}
	if s.structType != nil {
		_, err := s.build(read)
		if err := s.exceptReferences(read, err); err != nil {
			return nil, err
		}
	}
	resolved := Values{}
	if s.IsOpen() {
		kept, _ := s.keep(given, stored) // A mask that is left in place is refused below.
		resolved = s.others(kept)
	}
	for i, field := range s.Fields {
		if read[i] != nil {
			resolved[field.Name] = jsonValue(read[i])
		}
	}
	if err := checkSize(resolved); err != nil {
		return nil, err
	}
	if err := s.checkAnnounced(resolved); err != nil {
		return nil, err
	}
	return resolved, nil
}

func checkSize(values Values) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(values); err != nil {
		return problem.New(problem.Invalid, "must hold only JSON values")
	}
	if encoded.Len()-len("\n") > maxBytes {
		return problem.New(problem.Invalid, "must be at most %d KiB in all", maxBytes>>10)
	}
	return nil
}

// readAll returns each field's Go value, in the order of the fields.
func (s *Schema) readAll(given, stored Values) ([]any, problem.Fields) {
	wrong := s.unknown(given)
	read := make([]any, len(s.Fields))
	given, unkept := s.keep(given, stored)
	for i, field := range s.Fields {
		err := unkept[field.Name]
		if err == nil {
			read[i], err = field.settle(given[field.Name])
		}
		wrong.Nest(field.Name, err)
	}
	return read, wrong
}

// settle applies the default. An empty text, list or map is a value only where it overrides one.
func (f Field) settle(given any) (any, error) {
	value, err := f.read(given)
	if value == nil && err == nil && f.Default != "" {
		value, err = f.read(f.fromText(f.Default))
	}
	text, isText := value.(string)
	switch {
	case err != nil:
		return nil, err
	case f.Required && (isEmpty(value) || isText && strings.TrimSpace(text) == ""):
		return nil, problem.New(problem.Invalid, "is required")
	case value == nil && f.Type == TypeBool:
		return false, nil
	case isEmpty(value) && f.Default == "":
		return nil, nil
	}
	return value, nil
}

func (s *Schema) unknown(given Values) problem.Fields {
	var wrong problem.Fields
	if s.IsOpen() {
		if _, unreadable := given[OtherParams.Name]; unreadable {
			wrong.Add(OtherParams.Name, "must be a JSON object of params that have no field of their own")
		}
		return wrong
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := s.Field(name); known || len(wrong) == maxUnknownNamed {
			continue
		}
		if meant, ok := suggest.Closest(name, s.names()); ok {
			wrong.Add(name, "is not a param of this handler; did you mean %s?", meant)
		} else {
			wrong.Add(name, "is not a param of this handler")
		}
	}
	return wrong
}
