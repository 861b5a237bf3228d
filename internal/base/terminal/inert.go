package terminal

import (
	"strings"
	"unicode"
)

// Inert gives what a text shows, with nothing left in it that a terminal would obey but line ends and tabs.
func Inert(text string) string { return strings.Map(disarm, Plain(text)) }

// Line is Inert on one line, for a name or a message.
func Line(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(Inert(text))
}

// Coloured is Inert, but keeps the text's colours.
func Coloured(text string) string {
	var coloured strings.Builder
	for _, piece := range Read(text) {
		coloured.WriteString(piece.wrap(strings.Map(disarm, piece.Text)))
	}
	return coloured.String()
}

// disarm also replaces the marks that turn text around, with which one name can pass for another.
func disarm(r rune) rune {
	if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
		return unicode.ReplacementChar
	}
	return r
}
