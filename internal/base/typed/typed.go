// Package typed checks and compares the names and texts that people type. Limits count characters.
package typed

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/belfry/belfry/internal/base/problem"
)

// NameLimit bounds the name of anything.
const NameLimit = 128

var folder = cases.Fold()

// Fold makes names that differ only in letter case equal, alike on every database.
func Fold(name string) string {
	return folder.String(norm.NFC.String(strings.ToValidUTF8(name, "\uFFFD")))
}

// Name checks a required name, and gives it without the spaces around it.
func Name(wrong *problem.Fields, field, name string) string {
	before := len(*wrong)
	name = Required(wrong, field, name, NameLimit)
	if len(*wrong) == before { // The fold is stored too, and can be longer.
		Text(wrong, field, Fold(name), NameLimit)
	}
	return name
}

// Required checks a Line that cannot be blank, and gives it without the spaces around it.
func Required(wrong *problem.Fields, field, line string, limit int) string {
	line = strings.TrimSpace(line)
	if line == "" {
		wrong.Add(field, "is required")
	}
	Line(wrong, field, line, limit)
	return line
}

// Line checks Text that has no line break, nor anything that would reorder the words around it.
func Line(wrong *problem.Fields, field, line string, limit int) {
	if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
		wrong.Add(field, "must be one line, with no control characters")
		return
	}
	Text(wrong, field, line, limit)
}

// Text checks that every database can store the text as it is.
func Text(wrong *problem.Fields, field, text string, limit int) {
	switch {
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		wrong.Add(field, "must be UTF-8 text")
	case utf8.RuneCountInString(text) > limit:
		wrong.Add(field, "must be at most %d characters", limit)
	}
}

// Choice reads one of some words in any letter case, or gives the fallback for a blank.
func Choice[T ~string](wrong *problem.Fields, field string, given, fallback T, options ...T) T {
	word := strings.TrimSpace(string(given))
	if word == "" {
		return fallback
	}
	words := make([]string, len(options))
	for i, option := range options {
		words[i] = string(option)
		if strings.EqualFold(word, words[i]) {
			return option
		}
	}
	wrong.Add(field, "must be one of: %s", strings.Join(words, ", "))
	return fallback
}
