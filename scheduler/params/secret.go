package params

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
)

// Mask stands in for a value that the reader may not see.
const Mask = "********"

// Secret is a param that prints, logs and marshals as a mask.
type Secret string

// Reveal returns the secret itself.
func (s Secret) Reveal() string { return string(s) }

// String returns the mask.
func (Secret) String() string { return Mask }

// Format writes the mask, whatever the verb.
func (Secret) Format(w fmt.State, _ rune) { _, _ = io.WriteString(w, Mask) }

// LogValue returns the mask.
func (Secret) LogValue() slog.Value { return slog.StringValue(Mask) }

// MarshalText returns the mask, for JSON, YAML and the like.
func (Secret) MarshalText() ([]byte, error) { return []byte(Mask), nil }

// Split parts the values that must be sealed from those that may be stored and shown.
func (s *Schema) Split(values Values) (public, secret Values) {
	public, secret = Values{}, Values{}
	for name, value := range values {
		field, _ := s.Field(name)
		switch credentials := field.credentials(value); {
		case field.Type == TypeSecret:
			secret[name] = value
		case len(credentials) > 0:
			shown := maps.Clone(value.(map[string]any))
			for entry := range credentials {
				shown[entry] = Mask
			}
			public[name], secret[name] = shown, value
		default:
			public[name] = value
		}
	}
	return public, secret
}

// Secrets lists the texts among values that must be kept out of logs, results and errors.
func (s *Schema) Secrets(values Values) []string {
	var texts []string
	for _, field := range s.Fields {
		if text, _ := values[field.Name].(string); text != "" && field.Type == TypeSecret {
			texts = append(texts, text)
		}
		if text, isText := values[field.Name].(string); isText {
			texts = append(texts, CredentialsIn(text)...)
		}
		for _, entry := range field.credentials(values[field.Name]) {
			texts = append(texts, entry.(string))
		}
	}
	return texts
}

// Masked returns the values as those who cannot edit jobs may see them. A map keeps its names, and
// an ordinary text loses only what it names as a credential, such as a token in a URL's query.
// What the schema does not know may once have been masked, so it is too; a nil schema, that of a
// missing handler, knows nothing.
func (s *Schema) Masked(public Values) Values {
	shown := make(Values, len(public))
	for name, value := range public {
		if s != nil {
			if field, ok := s.Field(name); ok && !field.Masked && field.Type != TypeSecret {
				if text, isText := value.(string); isText {
					value = replaceCredentials(text, func(string) string { return Mask })
				}
				shown[name] = value
				continue
			}
		}
		shown[name] = mask(value)
	}
	return shown
}

func mask(value any) any {
	entries, ok := value.(map[string]any)
	if !ok {
		return Mask
	}
	masked := make(map[string]any, len(entries))
	for name := range entries {
		masked[name] = Mask
	}
	return masked
}

// HoldsMask spots a masked copy being saved over the real thing.
func HoldsMask(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, entry := range value {
			if entry == Mask {
				return true
			}
		}
	case []any:
		return len(value) == 1 && value[0] == Mask
	case string:
		return value == Mask || holdsMaskedCredential(value)
	}
	return false
}

func holdsMaskedCredential(text string) bool {
	return strings.Contains(text, Mask) && slices.Contains(CredentialsIn(text), Mask)
}
