// Package label is the KEY=VALUE pairs that a node has, and that a job asks for. It is pure.
package label

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/problem"
)

// Limit is how many labels a node or a job can have.
const Limit = 20

// wordShape leaves the length to isWord, since a counted repeat of all letters compiles to over a megabyte.
var wordShape = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_./:-]*$`)

func isWord(text string) bool {
	return utf8.RuneCountInString(text) <= 63 && wordShape.MatchString(text)
}

// Set is labels by their keys.
type Set map[string]string

// Parse reads pairs as people type them. One text may hold several, on lines or between commas.
func Parse(texts ...string) (Set, error) {
	set := Set{}
	separates := func(r rune) bool { return r == ',' || r == '\n' }
	for pair := range strings.FieldsFuncSeq(width.Fold.String(strings.Join(texts, "\n")), separates) {
		key, value, isPair := strings.Cut(pair, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		earlier, repeated := set[key]
		switch {
		case !isPair && key == "":
		case !isPair:
			return nil, problem.New(problem.Invalid, "%.70q must be KEY=VALUE, such as region=cn", key)
		case repeated && earlier != value:
			return nil, problem.New(problem.Invalid, "%.70q has two values, and a label can have only one", key)
		default:
			set[key] = value
		}
	}
	return set.Tidy()
}

// Tidy checks the labels, and gives them without spaces around. It gives nil for none.
func (s Set) Tidy() (Set, error) {
	if len(s) > Limit {
		return nil, problem.New(problem.Invalid, "must be at most %d labels", Limit)
	}
	var tidy Set
	for _, typed := range slices.Sorted(maps.Keys(s)) {
		key, value := strings.TrimSpace(typed), strings.TrimSpace(s[typed])
		if !isWord(key) || !isWord(value) {
			return nil, problem.New(problem.Invalid,
				"%.70q: a label's key and value each start with a letter or digit, and have up to 63 letters, digits and _ . / : -", key+"="+value)
		}
		if _, repeated := tidy[key]; repeated {
			return nil, problem.New(problem.Invalid, "%.70q has two values, and a label can have only one", key)
		}
		if tidy == nil {
			tidy = Set{}
		}
		tidy[key] = value
	}
	return tidy, nil
}

// MetBy reports whether a node's labels include every one of these.
func (s Set) MetBy(node Set) bool {
	for key, value := range s {
		if node[key] != value {
			return false
		}
	}
	return true
}

// Pairs gives each label as KEY=VALUE, by key.
func (s Set) Pairs() []string {
	pairs := slices.Sorted(maps.Keys(s))
	for i, key := range pairs {
		pairs[i] = key + "=" + s[key]
	}
	return pairs
}

// String is a text that Parse reads.
func (s Set) String() string { return strings.Join(s.Pairs(), ", ") }

// MarshalJSON writes no labels as an empty object.
func (s Set) MarshalJSON() ([]byte, error) {
	if s == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]string(s))
}
