// Package shellword reads a command line that is still being typed, for completion. It expands nothing.
package shellword

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unfinished is the word at the cursor.
type Unfinished struct {
	Text  string // Without its quotes and escapes.
	quote rune   // The one that is still open.
	kept  int    // How much of the text bash leaves in place.
}

// bashBreaks are the characters within a word after which bash completes afresh.
const bashBreaks = ":="

// Split gives the finished words of a line, and the last.
func Split(line string) (words []string, last Unfinished) {
	var begun, escaped bool
	var keptOutsideQuote int
	for _, r := range line {
		switch {
		case escaped:
			if last.quote == '"' && !strings.ContainsRune("\"\\$`", r) {
				last.Text += `\`
			}
			last.Text, escaped = last.Text+string(r), false
		case r == '\\' && last.quote != '\'':
			escaped = true
		case last.quote != 0 && r == last.quote:
			last.quote, last.kept = 0, keptOutsideQuote
		case last.quote != 0:
			last.Text += string(r)
		case r == '"' || r == '\'':
			keptOutsideQuote, last.quote, last.kept = last.kept, r, len(last.Text)
		case r == ' ' || r == '\t' || r == '\n':
			if begun {
				words = append(words, last.Text)
			}
			last, begun = Unfinished{}, false
			continue
		default:
			last.Text += string(r)
			if strings.ContainsRune(bashBreaks, r) {
				last.kept = len(last.Text)
			}
		}
		begun = true
	}
	return words, last
}

// ForBash gives what bash must put in the line to make the word a choice that begins with its text.
// Bash puts it there as it is, so anything that it would obey is quoted.
func (u Unfinished) ForBash(choice string) string {
	rest := choice[u.kept:]
	switch u.quote {
	case '\'':
		return strings.ReplaceAll(rest, `'`, `'\''`)
	case '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`", "!", `"\!"`).Replace(rest)
	}
	var quoted strings.Builder
	for _, r := range rest {
		if r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/-_.,+%", r) {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(r)
	}
	return quoted.String()
}
