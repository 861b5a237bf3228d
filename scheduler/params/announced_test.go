package params_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/belfry/belfry/scheduler/params"
)

// generated is a schema as the generators of other languages write it.
const generated = `{"type": "object", "required": ["month"], "$defs": {"Kind": {"type": "string", "enum": ["full", "delta"]}}, "properties": {
	"month": {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}$", "title": "Month"},
	"kind":  {"$ref": "#/$defs/Kind", "default": "full"},
	"limit": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}], "default": null},
	"to":    {"type": ["array", "null"], "items": {"type": "string"}},
	"ids":   {"type": "array", "items": {"type": "integer"}, "default": [1]},
	"key":   {"type": "string", "writeOnly": true, "pattern": "^k"}}}`

func announced(t *testing.T, source string) *params.Schema {
	t.Helper()
	schema, err := params.FromJSONSchema(json.RawMessage(source))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestAWorkersSchemaGivesFieldsInItsOwnOrder(t *testing.T) {
	var got []string
	for _, f := range announced(t, generated).Fields {
		got = append(got, strings.TrimSpace(fmt.Sprint(f.Label, " ", f.Type, " ", f.Default, f.Min)))
	}
	if want := "Month string, kind choice full, limit integer 1, to list, ids json [1], key secret"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInheritedPropertiesAreFieldsToo(t *testing.T) {
	const base = `"$defs": {"Base": {"required": ["key"], "properties": {"key": {"type": "string", "writeOnly": true}}}}`
	for _, source := range []string{
		`{` + base + `, "$ref": "#/$defs/Base", "properties": {"days": {"type": "integer"}}}`,
		`{` + base + `, "allOf": [{"$ref": "#/$defs/Base"}], "properties": {"days": {"type": "integer"}}}`,
		`{` + base + `, "allOf": [{"$ref": "#/$defs/Base"}, {"properties": {"days": {"type": "integer"}}}]}`,
	} {
		schema := announced(t, source)
		key, _ := schema.Field("key")
		days, _ := schema.Field("days")
		if key.Type != params.TypeSecret || !key.Required || days.Type != params.TypeInteger || days.Required {
			t.Errorf("%s gives %+v", source, schema.Fields)
		}
	}
}

func TestASecretThatNoFieldSealsIsRefused(t *testing.T) {
	const secret = `{"type": "string", "format": "password"}`
	for _, source := range []string{
		`{"oneOf": [{"properties": {"key": ` + secret + `}}, {"properties": {"user": {}}}]}`,
		`{"if": {"required": ["user"]}, "then": {"properties": {"key": ` + secret + `}}}`,
		`{"dependentSchemas": {"user": {"properties": {"key": ` + secret + `}}}}`,
		`{"allOf": [{"properties": {"key": ` + secret + `}}], "properties": {"key": {"type": "string"}}}`,
		`{"patternProperties": {"_key$": ` + secret + `}}`,
		`{"$defs": {"S": ` + secret + `}, "additionalProperties": {"$ref": "#/$defs/S"}}`,
	} {
		if _, err := params.FromJSONSchema(json.RawMessage(source)); !strings.Contains(fmt.Sprint(err), "has a secret that is no param of its own") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestAWorkersParamsSurviveTheForm(t *testing.T) {
	schema := announced(t, generated)
	typed := url.Values{"params.month": {"2027-01"}, "params.ids": {" [2, 9007199254740993] "}, "params.*": {`{"more": {"a": [null]}}`}}
	stored, err := schema.Resolve(schema.FromForm(typed), nil)
	encoded, _ := json.Marshal(stored)
	if want := `{"ids":[2,9007199254740993],"kind":"full","month":"2027-01","more":{"a":[null]}}`; err != nil || string(encoded) != want {
		t.Fatalf("got %s and %v, want %s", encoded, err, want)
	}
	if again, err := schema.Resolve(schema.FromForm(schema.ToForm(stored)), stored); err != nil || !reflect.DeepEqual(again, stored) {
		t.Errorf("saving again gave %v and %v", again, err)
	}
}

func TestParamsAreHeldToAWorkersWholeSchema(t *testing.T) {
	schema := announced(t, generated)
	for _, c := range [][3]string{
		{"month", "January", "month: does not meet the handler's schema: 'January' does not match"},
		{"ids", "[1,", "ids: must be JSON"},
		{"ids", `[1, "2"]`, "ids: does not meet the handler's schema: 1: got string, want integer"},
		{"ids", "[1e999999]", "is out of range"},
		{"key", "s3cret", "key: does not meet the handler's schema: pattern"},
		{"*", "[]", "must be a JSON object"},
		{"*", `{"kind": "delta"}`, "must be a JSON object"},
	} {
		typed := url.Values{"params.month": {"2027-01"}}
		typed.Set("params."+c[0], c[1])
		values := schema.FromForm(typed)
		if _, err := schema.Resolve(values, nil); !strings.Contains(fmt.Sprint(err), c[2]) || strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%s = %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
	if _, err := schema.Resolve(params.Values{"month": "2027-01", "key": "${secret:KEY}"}, nil); err != nil {
		t.Errorf("a named secret was judged by its name: %v", err)
	}
	closed := announced(t, `{"properties": {"month": {}}, "additionalProperties": false}`)
	if _, err := closed.Resolve(params.Values{"mnth": 1}, nil); !strings.Contains(fmt.Sprint(err), "did you mean month") {
		t.Errorf("got %v", err)
	}
}

func TestASchemaThatCannotBeKeptToIsRefused(t *testing.T) {
	doubling := `"d0": {}`
	for i := range 25 {
		doubling += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/$defs/d%[2]d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i+1, i)
	}
	for source, cause := range map[string]string{
		`{"$defs": {` + doubling + `}}`:                                         "too large",
		`{"properties": {"a": {"$ref": "#"}}}`:                                  "refers to itself",
		`{"properties": {"a": {"$ref": "other.json"}}}`:                         "Nothing is fetched",
		`{"properties": {"a": {"properties": {"b": {"writeOnly": true}}}}}`:     "has a secret in",
		`{"properties": {"a": {"type": "integer", "default": "many"}}}`:         "a default that it does not accept",
		`{"properties": {"a b": {}}}`:                                           "a param's name",
		`{"properties": {"a": {"type": "string", "pattern": "(?=lookahead)"}}}`: "not a valid JSON Schema",
	} {
		if _, err := params.FromJSONSchema(json.RawMessage(source)); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%.80s: got %v, want %q", source, err, cause)
		}
	}
}
