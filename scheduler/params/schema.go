// Package params turns a handler's params struct into its form, its validation and its JSON
// Schema. Authors of handlers need not import it: package job documents the tags.
package params

import "reflect"

// Values are params by name, as JSON has them: string, bool, json.Number, []any, map[string]any.
type Values map[string]any

// Type says what a param holds, and so which control the form shows for it.
type Type string

// The types of param.
const (
	TypeString   Type = "string"
	TypeText     Type = "text" // Several lines.
	TypeBool     Type = "bool"
	TypeInteger  Type = "integer"
	TypeNumber   Type = "number"
	TypeDuration Type = "duration"
	TypeChoice   Type = "choice"
	TypeList     Type = "list" // In a form, one item a line.
	TypeMap      Type = "map"  // In a form, one "name: value" a line.
	TypeSecret   Type = "secret"
	TypeJSON     Type = "json" // Any other value that a worker's schema asks for.
)

// Field describes one param. Its label and help are English, and are keys of the catalogue for
// the stock handlers.
type Field struct {
	Name     string   `json:"name"`
	Label    string   `json:"label"`
	Help     string   `json:"help,omitempty"`
	Type     Type     `json:"type"`
	Required bool     `json:"required,omitempty"`
	Default  string   `json:"default,omitempty"` // As it would be typed in the form.
	Options  []string `json:"options,omitempty"`
	Min      string   `json:"min,omitempty"` // Bounds a number or duration, else a length.
	Max      string   `json:"max,omitempty"`
	Masked   bool     `json:"masked,omitempty"`  // Only those who can edit jobs see the value.
	SentTo   []string `json:"sent_to,omitempty"` // The params that say where this secret goes.

	Credentials bool `json:"credentials,omitempty"` // Those of the map's entries that look like one are secrets.
	ShowsHost   bool `json:"shows_host,omitempty"`  // It is a masked URL, whose scheme and host everyone sees.
}

// Schema describes a handler's params. It survives a trip through JSON, so a node can show and
// check the params of a handler that only other nodes have; only the rules written in Go are lost.
type Schema struct {
	Fields []Field `json:"fields"`

	structType reflect.Type
	indexes    [][]int // Where each field lies in the struct.
	checks     []func(params any) error
	announced  *announced // Set for a worker's handler.
}

// Field finds a param by name. A nil schema has none.
func (s *Schema) Field(name string) (Field, bool) {
	if s == nil {
		return Field{}, false
	}
	for _, field := range s.Fields {
		if field.Name == name {
			return field, true
		}
	}
	return Field{}, false
}

func (s *Schema) names() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}
