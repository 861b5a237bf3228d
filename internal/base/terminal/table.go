package terminal

import (
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Width is how many columns a line without codes takes.
func Width(line string) (columns int) {
	for _, r := range line {
		columns += widthOf(r)
	}
	return columns
}

func widthOf(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Shorten cuts a line without codes to some columns, and marks the cut.
func Shorten(line string, columns int) string {
	if Width(line) <= columns {
		return line
	}
	for at, r := range line {
		columns -= widthOf(r)
		if columns < 1 {
			return line[:at] + "…"
		}
	}
	return line
}

// WriteTable lines up rows of any text, which text/tabwriter cannot do for characters that are two columns wide.
func WriteTable(out io.Writer, rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], Width(Line(cell)))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line string
		for column, cell := range row {
			cell = Line(cell)
			line += cell + strings.Repeat(" ", widths[column]-Width(cell)+2)
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(out, table.String())
	return err
}
