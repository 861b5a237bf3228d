// Package phrase carries wording to its reader untranslated, so that code with no idea of the
// reader's language can still say things. The English format is the key of the catalogue.
package phrase

import "fmt"

// Phrase is an English format and its arguments.
type Phrase struct {
	format string
	args   []any
}

// New takes a string literal: the catalogue's test finds wording by reading these calls.
func New(format string, args ...any) Phrase {
	return Phrase{format: format, args: args}
}

// Count picks the singular or the plural format by n, which it does not add to args.
func Count[N int | int64](n N, one, other string, args ...any) Phrase {
	if n == 1 {
		return Phrase{format: one, args: args}
	}
	return Phrase{format: other, args: args}
}

// Verbatim is text that has no translation, such as an error from a handler's own code.
func Verbatim(text string) Phrase {
	return Phrase{format: "%s", args: []any{text}}
}

// IsZero reports whether there is nothing to say.
func (p Phrase) IsZero() bool { return p.format == "" }

// String gives the English.
func (p Phrase) String() string { return p.In(nil) }

// In translates the phrase, and any phrases among its arguments, with a catalogue of formats.
func (p Phrase) In(catalogue map[string]string) string {
	format, ok := catalogue[p.format]
	if !ok {
		format = p.format
	}
	args := make([]any, len(p.args))
	for i, arg := range p.args {
		if inner, ok := arg.(Phrase); ok {
			arg = inner.In(catalogue)
		}
		args[i] = arg
	}
	return fmt.Sprintf(format, args...)
}
