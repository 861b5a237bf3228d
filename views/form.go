package views

import (
	"context"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/agent"
)

// Form is what a form holds, as text, and why it was refused if it was. It is drawn by its
// methods: Post around the fields, and Submit last.
type Form struct {
	Values url.Values

	id      string
	refusal problem.Error
	agents  *[]agent.Agent  // Nil unless OfferAgents was called.
	shown   map[string]bool // Fields whose errors stand beside them; Submit lists the rest.
}

// NewForm returns a form that nobody has submitted yet. values may be nil.
func NewForm(values url.Values) *Form {
	return &Form{Values: values, shown: map[string]bool{}}
}

// RefusedForm returns a form as it was typed, with what is wrong with it.
func RefusedForm(typed url.Values, refusal *problem.Error) *Form {
	form := NewForm(typed)
	form.refusal = *refusal
	return form
}

// Field describes an input. Its name is the one that a refusal blames it by.
type Field struct {
	Name        string
	Label       string
	Hint        string
	Placeholder string
	Type        string // Of a text input: "password", "datetime-local" and so on.
	Required    bool
	Disabled    bool
	Mono        bool
	Attributes  templ.Attributes
}

// named gives the form the id that its fields' ids start with.
func (f *Form) named(id string) string {
	f.id = id
	return id
}

func (f *Form) inputID(field Field) string {
	return f.id + "-" + strings.ReplaceAll(field.Name, ".", "-")
}

// errors gives what is wrong with a field, or with any part of it.
func (f *Form) errors(ctx context.Context, name string) []string {
	var messages []string
	for _, blamed := range f.refusal.Fields {
		if part, isPart := strings.CutPrefix(blamed.Name, name+"."); isPart {
			messages = append(messages, part+": "+say(ctx, blamed.Message))
		} else if blamed.Name == name {
			messages = append(messages, sentence(say(ctx, blamed.Message)))
		} else {
			continue
		}
		f.shown[blamed.Name] = true
	}
	return messages
}

// unshown gives the part of the refusal that no field has shown.
func (f *Form) unshown(ctx context.Context) string {
	rest := problem.Error{Message: f.refusal.Message}
	for _, blamed := range f.refusal.Fields {
		if !f.shown[blamed.Name] {
			rest.Fields = append(rest.Fields, blamed)
		}
	}
	return InWords(ctx, &rest)
}

func (f *Form) attributes(ctx context.Context, field Field) templ.Attributes {
	id := f.inputID(field)
	attributes := templ.Attributes{
		"id": id, "name": field.Name, "aria-describedby": id + "-notes",
		"required": field.Required, "disabled": field.Disabled,
	}
	if field.Placeholder != "" {
		attributes["placeholder"] = field.Placeholder
	}
	if field.Mono {
		attributes["spellcheck"], attributes["autocapitalize"] = "false", "off"
	}
	if len(f.errors(ctx, field.Name)) > 0 {
		attributes["aria-invalid"] = "true"
	}
	for name, value := range field.Attributes {
		attributes[name] = value
	}
	return attributes
}
