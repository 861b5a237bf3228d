// Package terminal reads text that was written for a terminal: it has colour codes, and lines that
// were drawn again after a carriage return.
package terminal

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Piece is a stretch of text that has one style.
type Piece struct {
	Text string
	Style
	Found bool // It is part of a match. See Mark.
}

const controls = "\x1b\r\b\a"

// code matches the escape sequences of ECMA-48, whole or cut short, and the other controls. Its groups
// are the parameters and the last byte of a control sequence.
var code = regexp.MustCompile(`\x1b\[([0-?]*)[ -/]*([@-~]?)` + // Colours and cursor moves.
	`|\x1b[\]PX^_][^\a\x1b\n]*` + // Strings, such as a window's title or a link's address.
	`|\x1b[ -/]*[0-~]?|\r*\n|[\r\x08\a]`)

// HasCodes reports whether a text may show as something other than itself.
func HasCodes(text string) bool { return strings.ContainsAny(text, controls) }

// Read gives what a text shows. Of a line that was drawn several times, that is the last drawing that is not blank.
func Read(text string) []Piece {
	if !HasCodes(text) {
		return []Piece{{Text: text}}
	}
	var s screen
	from := 0
	for _, at := range code.FindAllStringSubmatchIndex(text, -1) {
		s.write(text[from:at[0]])
		from = at[1]
		switch found := text[at[0]:at[1]]; {
		case found == "\r", found == "\x1b[G", found == "\x1b[0G", found == "\x1b[1G":
			s.endDrawing()
		case found == "\b":
			s.backspace()
		case strings.HasSuffix(found, "\n"):
			s.endLine()
			s.shown = append(s.shown, Piece{Text: "\n"})
		case at[4] >= 0 && text[at[4]:at[5]] == "m":
			s.style.apply(text[at[2]:at[3]])
		}
	}
	s.write(text[from:])
	s.endLine()
	return s.shown
}

type screen struct {
	style Style
	// shown has the finished lines, line the last finished drawing of this one, and drawing the one under way.
	shown, line, drawing []Piece
}

func (s *screen) write(text string) {
	if text != "" {
		s.drawing = append(s.drawing, Piece{Text: text, Style: s.style})
	}
}

func (s *screen) backspace() {
	if len(s.drawing) == 0 {
		return
	}
	last := &s.drawing[len(s.drawing)-1]
	_, size := utf8.DecodeLastRuneInString(last.Text)
	last.Text = last.Text[:len(last.Text)-size]
	if last.Text == "" {
		s.drawing = s.drawing[:len(s.drawing)-1]
	}
}

func (s *screen) endDrawing() {
	if len(s.line) == 0 || strings.TrimSpace(textOf(s.drawing)) != "" {
		s.line = s.drawing
	}
	s.drawing = nil
}

func (s *screen) endLine() {
	s.endDrawing()
	s.shown, s.line = append(s.shown, s.line...), nil
}

func textOf(pieces []Piece) string {
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
	}
	return text.String()
}

// Plain gives what a text shows, without its colours.
func Plain(text string) string {
	if !HasCodes(text) {
		return text
	}
	return textOf(Read(text))
}

// Filter passes what a text shows through a function that hides things, so that no code can split
// a word to get it past. The result has nothing that did not show: no earlier drawing, and no code
// but its colours. If anything was hidden, the colours go too.
func Filter(text string, hide func(string) string) string {
	if !HasCodes(text) {
		return hide(text)
	}
	pieces := Read(text)
	plain := textOf(pieces)
	if hidden := hide(plain); hidden != plain {
		return hidden
	}
	var coloured strings.Builder
	for _, piece := range pieces {
		coloured.WriteString(piece.wrap(piece.Text))
	}
	return coloured.String()
}
