// Package problem is how a service refuses a request. Pages, the JSON API and the command line
// each present the same refusal in their own way.
package problem

import (
	"errors"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
)

// Kind says what sort of refusal a problem is.
type Kind int

// The kinds of refusal.
const (
	Invalid Kind = iota + 1
	Unauthenticated
	Forbidden
	NotFound
	Conflict
	TooLarge
	TooMany
	Unavailable
)

// Error is a refusal whose wording is safe to show to whoever asked.
type Error struct {
	Kind    Kind
	Message phrase.Phrase // May be zero when Fields say it all.
	Fields  Fields
	Cause   error // For the process log only.
}

// Field blames one input, named by its path in the JSON API, such as "schedule.cron".
type Field struct {
	Name    string
	Message phrase.Phrase
}

// New returns a refusal that blames no field.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: phrase.New(format, args...)}
}

// InField returns a refusal that blames one field.
func InField(kind Kind, name, format string, args ...any) *Error {
	return &Error{Kind: kind, Fields: Fields{{name, phrase.New(format, args...)}}}
}

// ReadOnly returns the refusal of a change on a read-only node.
func ReadOnly() *Error {
	return &Error{Kind: Forbidden, Message: phrase.New("this node is read-only: make changes on another node")}
}

// Split tells a refusal of one item, after which work on others can go on, from a failure, which
// includes an outage. At most one of the two is not nil.
func Split(err error) (refusal *Error, failure error) {
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Kind != Unavailable {
		return refusal, nil
	}
	return nil, err
}

// Is reports whether err is a refusal of that kind.
func Is(err error, kind Kind) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Kind == kind
}

func (e *Error) Error() string { return e.In(nil) }

func (e *Error) Unwrap() error { return e.Cause }

// In gives the whole refusal on one line, translated with a catalogue.
func (e *Error) In(catalogue map[string]string) string {
	var parts []string
	if !e.Message.IsZero() {
		parts = append(parts, e.Message.In(catalogue))
	}
	for _, field := range e.Fields {
		parts = append(parts, field.Name+": "+field.Message.In(catalogue))
	}
	return strings.Join(parts, "; ")
}

// Fields gathers everything that is wrong with an input, so that it is all reported at once.
type Fields []Field

// Add blames a field.
func (f *Fields) Add(name, format string, args ...any) {
	*f = append(*f, Field{name, phrase.New(format, args...)})
}

// Nest takes over what err says about the part of the input called name. A nil err adds nothing.
func (f *Fields) Nest(name string, err error) {
	if err == nil {
		return
	}
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		*f = append(*f, Field{name, phrase.Verbatim(err.Error())})
		return
	}
	if !refusal.Message.IsZero() {
		*f = append(*f, Field{name, refusal.Message})
	}
	for _, field := range refusal.Fields {
		*f = append(*f, Field{name + "." + field.Name, field.Message})
	}
}

// AddRest takes over the fields that err blames, but for those that are blamed already, in whole
// or in part: what could not be read has been judged as if it were empty.
func (f *Fields) AddRest(err error) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return
	}
	whole := func(field Field) string {
		name, _, _ := strings.Cut(field.Name, ".")
		return name
	}
	earlier := *f
	for _, field := range refusal.Fields {
		if !slices.ContainsFunc(earlier, func(blamed Field) bool { return whole(blamed) == whole(field) }) {
			*f = append(*f, field)
		}
	}
}

// Err is nil when no field was blamed.
func (f Fields) Err() error {
	if len(f) == 0 {
		return nil
	}
	return &Error{Kind: Invalid, Fields: f}
}
