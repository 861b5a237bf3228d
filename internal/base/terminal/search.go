package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Search finds words in what a text shows, in any letter case of any alphabet.
type Search struct{ folded string }

// NewSearch of no words matches every text, and marks nothing.
func NewSearch(words string) Search { return Search{fold(words)} }

// fold keeps the number of characters. Going through upper case joins letters such as σ and ς.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// Matches reports whether a text shows the words.
func (s Search) Matches(text string) bool {
	return s.folded == "" || strings.Contains(fold(Plain(text)), s.folded)
}

// mostMarks keeps a search for one letter from making thousands of pieces of a line.
const mostMarks = 20

// Mark is Read, with the first matches in pieces of their own.
func (s Search) Mark(text string) []Piece {
	pieces := Read(text)
	if s.folded == "" {
		return pieces
	}
	var found []bool // For each character.
	for i, between := range strings.SplitN(fold(textOf(pieces)), s.folded, mostMarks+1) {
		if i > 0 {
			for range utf8.RuneCountInString(s.folded) {
				found = append(found, true)
			}
		}
		found = append(found, make([]bool, utf8.RuneCountInString(between))...)
	}
	var marked []Piece
	for _, piece := range pieces {
		for letters := []rune(piece.Text); len(letters) > 0 && len(found) > 0; {
			length := 1
			for length < min(len(letters), len(found)) && found[length] == found[0] {
				length++
			}
			marked = append(marked, Piece{Text: string(letters[:length]), Style: piece.Style, Found: found[0]})
			letters, found = letters[length:], found[length:]
		}
	}
	return marked
}
