package params

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/redact"
)

// This file is the closed view: what those who cannot edit jobs see. What the schema does not know
// may once have been masked, so it is too. A nil schema, that of a missing handler, knows nothing.

// webAddress parts a URL into its scheme, any user name and password, its host, and the rest.
var webAddress = regexp.MustCompile(`(?is)^\s*(https?://)([^/?#]*@)?([^/?#\s]*)(.*)$`)

func (s *Schema) closes(name string) bool {
	field, known := s.Field(name)
	return !known || field.Masked || field.Type == TypeSecret
}

// originOf parts a param with the tag masked:"url" into what everyone may see, and the rest.
func (s *Schema) originOf(name string, value any) (origin, rest string, isURL bool) {
	field, _ := s.Field(name)
	text, _ := value.(string)
	parts := webAddress.FindStringSubmatch(text)
	if !field.ShowsHost || parts == nil {
		return "", "", false
	}
	return parts[1] + parts[3], parts[2] + strings.TrimSpace(parts[4]), true
}

// Masked returns the closed view of values. A map keeps its names, and a URL its scheme and host.
func (s *Schema) Masked(values Values) Values {
	shown := s.Public(values)
	for name, value := range shown {
		switch origin, rest, isURL := s.originOf(name, value); {
		case isURL && (rest == "" || rest == "/"):
		case isURL:
			shown[name] = origin + "/" + Mask
		case s.closes(name):
			shown[name] = mask(value)
		}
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

// Concealer gives the function that makes the closed view of an error, a result or a log line of a
// run with these values. It is nil if they hide nothing.
func (s *Schema) Concealer(values Values) func(text string) string {
	var hidden, open []string
	for name, value := range values {
		field, _ := s.Field(name)
		switch origin, rest, isURL := s.originOf(name, value); {
		case isURL:
			_, host, _ := strings.Cut(origin, "://")
			hidden, open = append(hidden, rest), append(open, origin, host)
		case s.closes(name):
			hidden = append(hidden, textsOf(value)...)
		case field.Type == TypeChoice:
			open = append(open, Text(value))
		}
	}
	words, secrets := redact.NewWords(hidden, open), redact.NewSecrets(s.Secrets(values))
	if words == nil && secrets == nil {
		return nil
	}
	return func(text string) string { return words.Replace(secrets.Replace(text, Mask), Mask) }
}

// Conceal is the closed view of one text.
func (s *Schema) Conceal(values Values, text string) string {
	if text == "" {
		return ""
	}
	if conceal := s.Concealer(values); conceal != nil {
		return conceal(text)
	}
	return text
}

// textsOf leaves out a map's names, which everyone sees.
func textsOf(value any) (texts []string) {
	entries, isMap := value.(map[string]any)
	if !isMap {
		return []string{Text(value)}
	}
	for _, entry := range entries {
		texts = append(texts, fmt.Sprint(entry))
	}
	return texts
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
		parts := webAddress.FindStringSubmatch(value)
		return value == Mask || parts != nil && parts[4] == "/"+Mask || holdsMaskedCredential(value)
	}
	return false
}

func holdsMaskedCredential(text string) bool {
	return strings.Contains(text, Mask) && slices.ContainsFunc(pairsIn(text), func(found pair) bool { return found.value == Mask })
}
