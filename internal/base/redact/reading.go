// Package redact takes values out of a text that may quote them, such as a receiver's reply. A quote
// is seldom exact, so texts are compared in any letter case and with their escapes undone.
package redact

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// span is a range of bytes.
type span struct{ start, end int }

// reading is a text with some rounds of escapes undone.
type reading struct {
	text string
	// origins has, for each byte and for the end, its offset in the first text. It is nil if nothing has moved.
	origins []int32
}

func (r reading) origin(offset int) int {
	if r.origins == nil {
		return offset
	}
	return int(r.origins[offset])
}

// source gives the part of the first text that a part of the reading came from.
func (r reading) source(s span) span { return span{r.origin(s.start), r.origin(s.end)} }

// deepestEscape allows for a URL inside JSON inside a quoted log attribute.
const deepestEscape = 3

// readings gives the text itself, and then the text after each round of undoing escapes. Every one
// is searched, because what looks like an escape may be the start of a value.
func readings(text string) []reading {
	all := []reading{{text: text}}
	for range deepestEscape {
		next, changed := all[len(all)-1].unescaped()
		if !changed {
			break
		}
		all = append(all, next)
	}
	return all
}

const escapeStarts = `%\&`

func (r reading) unescaped() (next reading, changed bool) {
	if !strings.ContainsAny(r.text, escapeStarts) {
		return r, false
	}
	var text strings.Builder
	origins := make([]int32, 0, len(r.text)+1)
	for at := 0; at < len(r.text); {
		plain, length := unescape(r.text[at:])
		changed = changed || length > 1
		text.WriteString(plain)
		for range len(plain) {
			origins = append(origins, int32(r.origin(at)))
		}
		at += length
	}
	return reading{text.String(), append(origins, int32(r.origin(len(r.text))))}, changed
}

var (
	entity        = regexp.MustCompile(`^&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});`)
	surrogatePair = regexp.MustCompile(`^\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})`)
)

// unescape reads the escape that a text starts with, or else its first byte.
func unescape(text string) (plain string, length int) {
	switch {
	case len(text) < 2:
	case text[0] == '%' && len(text) >= 3:
		if code, err := strconv.ParseUint(text[1:3], 16, 8); err == nil {
			return string([]byte{byte(code)}), 3
		}
	case text[0] == '&':
		if name := entity.FindString(text); name != "" && html.UnescapeString(name) != name {
			return html.UnescapeString(name), len(name)
		}
	case text[0] == '\\':
		return unescapeBackslash(text)
	}
	return text[:1], 1
}

func unescapeBackslash(text string) (plain string, length int) {
	if strings.IndexByte(`/'"`, text[1]) >= 0 {
		return text[1:2], 2
	}
	if halves := surrogatePair.FindStringSubmatch(text); halves != nil {
		high, _ := strconv.ParseUint(halves[1], 16, 16) // The pattern has checked both.
		low, _ := strconv.ParseUint(halves[2], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low))), len(halves[0])
	}
	char, multibyte, rest, err := strconv.UnquoteChar(text, '"')
	switch {
	case err != nil:
		return text[:1], 1
	case multibyte:
		return string(char), len(text) - len(rest)
	}
	return string([]byte{byte(char)}), len(text) - len(rest)
}

// fold makes the spellings of a text alike, and keeps every byte in its place. A form writes a
// space as a plus sign, so those two are alike too.
func fold(text string) string {
	folded := []byte(text)
	for at := 0; at < len(folded); at++ {
		switch char := folded[at]; {
		case 'A' <= char && char <= 'Z':
			folded[at] += 'a' - 'A'
		case char == '+':
			folded[at] = ' '
		case char >= utf8.RuneSelf:
			letter, size := utf8.DecodeRune(folded[at:])
			if lower := unicode.ToLower(letter); lower != letter && utf8.RuneLen(lower) == size {
				utf8.EncodeRune(folded[at:], lower)
			}
			at += size - 1
		}
	}
	return string(folded)
}

// replace puts one mark in place of each stretch of spans. joins says whether the text between two spans goes with them.
func replace(text string, spans []span, mark string, joins func(between string) bool) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done && !joins(text[done:s.start]) {
			out.WriteString(text[done:s.start])
			out.WriteString(mark)
		}
		done = max(done, s.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
