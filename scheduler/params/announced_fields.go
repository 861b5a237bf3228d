package params

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/belfry/belfry/internal/base/problem"
)

const (
	// fieldKeyword holds a property's whole Field, in the schema of a worker that is written in Go.
	fieldKeyword = "x-belfry"
	mostFields   = 100
)

// fieldName leaves the length out, since a counted repeat of all letters compiles to over a megabyte.
var fieldName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]*$`)

var allTypes = []Type{TypeString, TypeText, TypeBool, TypeInteger, TypeNumber, TypeDuration, TypeChoice, TypeList, TypeMap, TypeSecret, TypeJSON}

// fieldsOf makes a field of each property, in the order in which they were written.
func fieldsOf(document map[string]any, places map[string]int) ([]Field, error) {
	properties, required := propertiesOf(document, document)
	if len(properties) > mostFields {
		return nil, problem.New(problem.Invalid, "must have at most %d properties", mostFields)
	}
	var fields []Field
	for _, name := range slices.SortedFunc(maps.Keys(properties), func(a, b string) int { return cmp.Or(places[a]-places[b], strings.Compare(a, b)) }) {
		field := fieldOf(document, flatten(document, properties[name]))
		field.Name, field.Label = name, cmp.Or(field.Label, name)
		field.Required = field.Required || slices.Contains(required, any(name))
		_, badDefault := field.read(field.fromText(field.Default))
		switch {
		case utf8.RuneCountInString(name) > 64 || !fieldName.MatchString(name):
			return nil, problem.New(problem.Invalid, "has the property %.70q, and a param's name has up to 64 letters, digits, dashes and underscores", name)
		case field.Type != TypeSecret && asksForSecret(document, properties[name]):
			return nil, problem.New(problem.Invalid, "has a secret in %q, and only a property of the type string at the top can be kept secret", name)
		case field.Type == TypeSecret && field.Default != "":
			return nil, problem.New(problem.Invalid, "gives the secret %q a default, which everyone could read", name)
		case field.Default != "" && badDefault != nil:
			return nil, problem.New(problem.Invalid, "gives %q a default that it does not accept", name)
		}
		fields = append(fields, field)
	}
	if hasUnsealedSecret(document, document, &Schema{Fields: fields}) {
		return nil, problem.New(problem.Invalid, "has a secret that is no param of its own, and only a property of the type string at the top can be kept secret")
	}
	return fields, nil
}

// propertiesOf gathers an object's own properties and those that it inherits, with the names of the required ones.
func propertiesOf(document map[string]any, schema any) (properties map[string]any, required []any) {
	own, _ := schema.(map[string]any)
	properties = map[string]any{}
	allOf, _ := own["allOf"].([]any)
	for _, base := range slices.Concat(standsFor(document, own), allOf) {
		inherited, alsoRequired := propertiesOf(document, base)
		maps.Copy(properties, inherited)
		required = append(required, alsoRequired...)
	}
	written, _ := own["properties"].(map[string]any)
	listed, _ := own["required"].([]any)
	maps.Copy(properties, written)
	return properties, append(required, listed...)
}

// placesOfNames numbers the names under the first "properties" at the top of a schema. It starts at 1, so inherited names come first.
func placesOfNames(source json.RawMessage) map[string]int {
	var top struct {
		Properties json.RawMessage `json:"properties"`
	}
	// The schema has been read once already, so nothing here can fail.
	_ = json.Unmarshal(source, &top)
	decoder, places := json.NewDecoder(bytes.NewReader(top.Properties)), map[string]int{}
	_, _ = decoder.Token()
	for decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		places[name] = len(places) + 1
		if decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
	}
	return places
}

func fieldOf(document, property map[string]any) Field {
	var field Field
	if whole, _ := json.Marshal(property[fieldKeyword]); json.Unmarshal(whole, &field) == nil && slices.Contains(allTypes, field.Type) {
		return field
	}
	field = Field{Type: propertyType(document, property), Masked: property["x-masked"] == true}
	field.Label, _ = property["title"].(string)
	field.Help, _ = property["description"].(string)
	if field.Type == TypeChoice {
		field.Options = optionsOf(property)
	}
	if bounds, has := boundKeywords[field.Type]; has {
		field.Min, field.Max = field.boundIn(property, bounds[0]), field.boundIn(property, bounds[1])
	}
	if text, _ := property["default"].(string); field.Type == TypeString && strings.ContainsAny(text, "\r\n") {
		field.Type = TypeText
	}
	field.Default = field.text(property["default"])
	return field
}

var boundKeywords = map[Type][2]string{
	TypeString: {"minLength", "maxLength"}, TypeText: {"minLength", "maxLength"}, TypeSecret: {"minLength", "maxLength"},
	TypeInteger: {"minimum", "maximum"}, TypeNumber: {"minimum", "maximum"},
	TypeList: {"minItems", "maxItems"}, TypeMap: {"minProperties", "maxProperties"},
}

// boundIn leaves a bound that the field cannot read, such as 0.5 for a whole number, to the schema.
func (f Field) boundIn(property map[string]any, keyword string) string {
	bound := Text(property[keyword])
	if _, err := f.bound(bound); err != nil {
		return ""
	}
	return bound
}

func propertyType(document, property map[string]any) Type {
	named, _ := property["type"].(string)
	holdsTexts := func(keyword string) bool { return flatten(document, property[keyword])["type"] == "string" }
	switch {
	case named == "string" && isSecret(property):
		return TypeSecret
	case optionsOf(property) != nil:
		return TypeChoice
	case named == "string" && property["format"] == "textarea":
		return TypeText
	case named == "string":
		return TypeString
	case named == "boolean":
		return TypeBool
	case named == "integer" || named == "number":
		return Type(named)
	case named == "array" && holdsTexts("items") && property["prefixItems"] == nil:
		return TypeList
	case named == "object" && holdsTexts("additionalProperties") && property["properties"] == nil:
		return TypeMap
	}
	return TypeJSON
}

// optionsOf is nil unless the property is a choice among texts.
func optionsOf(property map[string]any) (options []string) {
	listed, _ := property["enum"].([]any)
	for _, option := range listed {
		if text, isText := option.(string); isText && text != "" && text == strings.TrimSpace(text) {
			options = append(options, text)
		} else if option != nil {
			return nil
		}
	}
	return options
}

func isSecret(keywords map[string]any) bool {
	return keywords["writeOnly"] == true || keywords["format"] == "password"
}

// asksForSecret reports whether any part of a schema is marked as a secret.
func asksForSecret(document map[string]any, schema any) bool {
	inside, _ := schema.([]any)
	keywords, _ := schema.(map[string]any)
	inside = slices.AppendSeq(slices.Clone(inside), maps.Values(keywords))
	if reference, has := keywords["$ref"].(string); has {
		inside = append(inside, follow(document, reference))
	}
	return isSecret(keywords) || slices.ContainsFunc(inside, func(inner any) bool { return asksForSecret(document, inner) })
}

// hasUnsealedSecret reports whether a schema of all the params marks as a secret anything that no field seals.
func hasUnsealedSecret(document map[string]any, schema any, sealed *Schema) bool {
	inside := func(inner any) bool { return hasUnsealedSecret(document, inner, sealed) }
	keywords, _ := schema.(map[string]any)
	for keyword, value := range keywords {
		found := false
		switch keyword {
		case "$defs", "definitions": // They count where they are referred to.
		case "$ref":
			found = inside(follow(document, Text(value)))
		case "allOf", "anyOf", "oneOf":
			listed, _ := value.([]any)
			found = slices.ContainsFunc(listed, inside)
		case "if", "then", "else":
			found = inside(value)
		case "properties":
			properties, _ := value.(map[string]any)
			for name, property := range properties {
				field, _ := sealed.Field(name)
				found = found || field.Type != TypeSecret && asksForSecret(document, property)
			}
		default:
			found = asksForSecret(document, value)
		}
		if found {
			return true
		}
	}
	return false
}

// text writes a value as it would be typed in the field's control.
func (f Field) text(value any) string {
	if f.Type != TypeJSON || value == nil {
		return Text(value)
	}
	if typed, refused := value.(notJSON); refused {
		return string(typed)
	}
	return jsonText(value)
}

func jsonText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was read from JSON.
	return strings.TrimSpace(text.String())
}

// notJSON is what was typed for a JSON param and cannot be read. It is kept for Resolve to refuse.
type notJSON string

// fromText gives the value that a text in the field's control stands for.
func (f Field) fromText(text string) any {
	if f.Type != TypeJSON {
		return text
	}
	if strings.TrimSpace(text) == "" {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return notJSON(text)
	}
	return value
}

// OtherParams is the control in which the params that have no field are typed, as one JSON object.
var OtherParams = Field{Name: "*", Type: TypeJSON}

// InvitesOthers reports whether a form should offer OtherParams even when there are none.
func (s *Schema) InvitesOthers() bool { return s.IsOpen() && s.announced.invites }

// addOthers adds what was typed in the control OtherParams.
func (s *Schema) addOthers(values Values, text string) {
	typed := OtherParams.fromText(text)
	if others, isObject := typed.(map[string]any); isObject && len(s.others(others)) == len(others) {
		maps.Copy(values, others)
	} else if typed != nil && s.IsOpen() {
		values[OtherParams.Name] = notJSON(text)
	}
}
