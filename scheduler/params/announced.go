package params

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/belfry/belfry/internal/base/problem"
)

// This file is the params of a handler that a worker has described in JSON Schema. The fields give
// the form and the first checks, and the whole schema then has the last word.

const (
	schemaLimit   = 64 << 10
	schemaAddress = "urn:belfry:params"
	// mostComplaints is how many of a schema's complaints are told at once.
	mostComplaints = 10
)

// announced is a worker's JSON Schema.
type announced struct {
	document map[string]any
	compiled *jsonschema.Schema
	open     bool // It accepts params that have no field.
	invites  bool // It is open on purpose, and not only because that is JSON Schema's default.
}

// FromJSONSchema reads a worker's schema. It opens no file and no URL. Nothing, null and true accept any params.
func FromJSONSchema(source json.RawMessage) (*Schema, error) {
	if len(source) > schemaLimit {
		return nil, problem.New(problem.Invalid, "must be at most %d KiB in all", schemaLimit>>10)
	}
	if slices.Contains([]string{"", "null", "true"}, string(bytes.TrimSpace(source))) {
		source = json.RawMessage("{}")
	}
	parsed, _ := jsonschema.UnmarshalJSON(bytes.NewReader(source)) // What cannot be parsed is no object either.
	document, isObject := parsed.(map[string]any)
	if !isObject {
		return nil, problem.New(problem.Invalid, "must be a JSON Schema, which is an object")
	}
	if err := checkReferences(document); err != nil {
		return nil, err
	}
	compiled, err := compile(document)
	if err != nil {
		return nil, err
	}
	root := flatten(document, document)
	if named, has := root["type"]; has && named != "object" {
		return nil, problem.New(problem.Invalid, "must describe an object, whose properties are the params")
	}
	fields, err := fieldsOf(document, placesOfNames(source))
	if err != nil {
		return nil, err
	}
	others, mentioned := root["additionalProperties"]
	open := others != false || root["patternProperties"] != nil
	invites := open && (mentioned || root["properties"] == nil && len(fields) == 0)
	return &Schema{Fields: fields, announced: &announced{document: document, compiled: compiled, open: open, invites: invites}}, nil
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.New("nothing is fetched for a schema") }

func compile(document map[string]any) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.DefaultDraft(jsonschema.Draft2020)
	if err := compiler.AddResource(schemaAddress, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaAddress)
	if err == nil {
		return compiled, nil
	}
	cause := err.Error()
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if complaint, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			first := leavesOf(complaint)[0]
			cause = fmt.Sprintf("/%s: %s", strings.Join(first.InstanceLocation, "/"), first.ErrorKind.LocalizedString(english))
		}
	}
	return nil, problem.New(problem.Invalid, "is not a valid JSON Schema: %.300s", cause)
}

var english = message.NewPrinter(language.English)

func leavesOf(complaint *jsonschema.ValidationError) (leaves []*jsonschema.ValidationError) {
	if len(complaint.Causes) == 0 {
		return []*jsonschema.ValidationError{complaint}
	}
	for _, cause := range complaint.Causes {
		leaves = append(leaves, leavesOf(cause)...)
	}
	return leaves
}

// IsOpen reports whether the handler also takes params that have no field.
func (s *Schema) IsOpen() bool { return s != nil && s.announced != nil && s.announced.open }

// others returns the params that have no field, if the handler takes such.
func (s *Schema) others(values Values) Values {
	others := Values{}
	for name, value := range values {
		if _, known := s.Field(name); !known && s.IsOpen() {
			others[name] = value
		}
	}
	return others
}

// checkAnnounced holds values that have passed their fields' checks to the whole of a worker's schema.
func (s *Schema) checkAnnounced(values Values) error {
	if s.announced == nil {
		return nil
	}
	var wrong problem.Fields
	for _, name := range slices.Sorted(maps.Keys(s.others(values))) {
		if HoldsMask(values[name]) {
			wrong.Add(name, "holds a mask, not the real value: enter it again")
		}
	}
	encoded, err := json.Marshal(values)
	if err != nil {
		return err
	}
	plain, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	if hasHugeExponent(plain) {
		return outOfRange()
	}
	complaint, refused := errors.AsType[*jsonschema.ValidationError](s.announced.compiled.Validate(plain))
	if !refused {
		return wrong.Err()
	}
	leaves := leavesOf(complaint)
	for _, leaf := range leaves[:min(len(leaves), mostComplaints)] {
		if err := s.blame(&wrong, leaf, values); err != nil {
			return err
		}
	}
	return wrong.Err()
}

// blame adds a complaint under its param, or returns it if it is about all of them together.
func (s *Schema) blame(wrong *problem.Fields, leaf *jsonschema.ValidationError, values Values) error {
	said := leaf.ErrorKind.LocalizedString(english)
	if len(leaf.InstanceLocation) == 0 {
		required, isMissing := leaf.ErrorKind.(*kind.Required)
		if !isMissing {
			return problem.New(problem.Invalid, "does not meet the handler's schema: %.300s", said)
		}
		for _, name := range required.Missing {
			wrong.Add(name, "is required")
		}
		return nil
	}
	name := leaf.InstanceLocation[0]
	field, _ := s.Field(name)
	switch {
	case field.refersToSecret(values[name]) || slices.ContainsFunc(*wrong, func(f problem.Field) bool { return f.Name == name }):
	case s.closes(name) || len(s.Secrets(Values{name: values[name]})) > 0: // The complaint may quote the value.
		wrong.Add(name, "does not meet the handler's schema: %.300s", strings.Join(leaf.ErrorKind.KeywordPath(), " "))
	case len(leaf.InstanceLocation) > 1:
		wrong.Add(name, "does not meet the handler's schema: %.300s", strings.Join(leaf.InstanceLocation[1:], "/")+": "+said)
	default:
		wrong.Add(name, "does not meet the handler's schema: %.300s", said)
	}
	return nil
}

// hasHugeExponent finds a number such as 1e999999, which the validator would work out digit by digit.
func hasHugeExponent(value any) bool {
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(strings.TrimLeft(exponent, "+-0")) > 3
	case []any:
		return slices.ContainsFunc(value, hasHugeExponent)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasHugeExponent)
	}
	return false
}

// Announcement is JSONSchema for a worker to send. It keeps the order of the fields, and what JSON Schema
// has no words for, so that the form is the same as if a node had the handler.
func (s *Schema) Announcement() (json.RawMessage, error) {
	var properties []string
	for _, field := range s.Fields {
		property := field.jsonSchema()
		property[fieldKeyword] = field
		encoded, err := json.Marshal(map[string]any{field.Name: property})
		if err != nil {
			return nil, err
		}
		properties = append(properties, string(encoded[1:len(encoded)-1]))
	}
	schema := s.JSONSchema()
	schema["properties"] = json.RawMessage("{" + strings.Join(properties, ",") + "}")
	return json.Marshal(schema)
}
