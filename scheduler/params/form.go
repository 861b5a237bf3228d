package params

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/placeholder"
)

// InputName is the name of the param's form control. It is also the name under which a job's
// problem blames the param.
func (f Field) InputName() string { return "params." + f.Name }

// ClearName is the name of the checkbox that clears a stored secret.
func (f Field) ClearName() string { return f.InputName() + ".clear" }

// FromForm picks the params out of a submitted form. Text that is not a valid value is kept as it
// was typed, for Resolve to refuse and ToForm to show again. A blank secret is left out.
func (s *Schema) FromForm(form url.Values) Values {
	values := Values{}
	for _, field := range s.Fields {
		name := field.InputName()
		text := unixLines(form.Get(name))
		switch {
		case field.Type == TypeSecret && text == "":
			if form.Get(field.ClearName()) != "" {
				values[field.Name] = nil
			}
		case field.Type == TypeBool && text == "": // A browser omits an unticked box.
			values[field.Name] = false
		case form.Has(name):
			values[field.Name] = field.fromText(text)
			if value, err := field.read(values[field.Name]); err == nil {
				values[field.Name] = jsonValue(value)
			}
		}
	}
	s.addOthers(values, form.Get(OtherParams.InputName()))
	return values
}

// ToForm gives the text of each control by its input name: the default where values has nothing,
// "true" for a ticked box, and never a secret, only a reference to a named one.
func (s *Schema) ToForm(values Values) url.Values {
	form := url.Values{}
	for _, field := range s.Fields {
		switch value := values[field.Name]; {
		case field.Type == TypeSecret && !placeholder.Has(Text(value)):
		case value == nil:
			form.Set(field.InputName(), field.Default)
		default:
			form.Set(field.InputName(), field.text(value))
		}
	}
	if typed, refused := values[OtherParams.Name].(notJSON); refused {
		form.Set(OtherParams.InputName(), string(typed))
	} else if others := s.others(values); len(others) > 0 {
		form.Set(OtherParams.InputName(), OtherParams.text(map[string]any(others)))
	}
	return form
}

// Text writes a value as it would be typed in the form.
func Text(value any) string {
	var lines []string
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			lines = append(lines, innerText(item))
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, name+": "+innerText(value[name]))
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(lines, "\n")
}

// innerText writes an item of a list or a map. Only in a JSON param is that anything but text.
func innerText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return jsonText(value)
}
