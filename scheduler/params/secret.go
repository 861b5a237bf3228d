package params

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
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

// Public returns the values without their secrets: no secret params, and a mask for each credential.
// A nil schema finds the credentials in texts.
func (s *Schema) Public(values Values) Values {
	return s.rewrite(values, func(found content) string {
		switch {
		case !found.secret:
			return found.value
		case found.Part == "":
			return ""
		}
		return Mask
	})
}

// Split parts the values that must be sealed from those that may be stored and shown.
func (s *Schema) Split(values Values) (public, secret Values) {
	secret = Values{}
	for slot := range s.SecretsBySlot(values) {
		secret[slot.Param] = values[slot.Param]
	}
	return s.Public(values), secret
}

// Secrets lists the texts among values that must be kept out of logs, results and errors.
func (s *Schema) Secrets(values Values) []string {
	return slices.Collect(maps.Values(s.SecretsBySlot(values)))
}
