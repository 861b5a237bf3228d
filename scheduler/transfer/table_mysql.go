package transfer

import (
	"errors"
	"strings"
)

// dialect is a way in which MySQL writes rows as text. None of them doubles a quote, as CSV does.
type dialect struct {
	// escapes gives what each character stands for after a backslash. With none, a backslash is text.
	escapes  map[byte]string
	enclosed bool // A cell may be in quotes.
}

// dialects lists the ways that the text could be in, the likeliest first.
func (d delimited) dialects() (dialects []dialect) {
	if strings.Contains(d.text, `\`) {
		// INTO OUTFILE puts a backslash before the character itself, and writes \N for NULL.
		outfile := map[byte]string{'\\': `\`, '0': "\x00", 'N': "", '"': `"`, '\n': "\n", '\r': "\r", d.separator: string(d.separator)}
		if d.separator == '\t' {
			batch := map[byte]string{'\\': `\`, '0': "\x00", 'n': "\n", 't': "\t"} // mysql --batch
			dialects = append(dialects, dialect{escapes: batch})
		}
		dialects = append(dialects, dialect{escapes: outfile, enclosed: true}, dialect{escapes: outfile})
	}
	if d.separator == '\t' {
		dialects = append(dialects, dialect{}) // mysql --batch --raw
	}
	return dialects
}

// errOtherDialect only rules a dialect out. Nobody is shown it.
var errOtherDialect = errors.New("the text is not in this dialect")

// rows marks those with escapes as doubtful if the text could as well be CSV.
func (m dialect) rows(d delimited, couldBeCSV bool) records {
	return func(yield func(record, error) bool) {
		r := record{line: d.firstLine}
		for rest := d.text; rest != ""; {
			cells, after, ok := m.cutRow(rest, d.separator, r.cells[:0])
			if !ok {
				yield(record{}, errOtherDialect)
				return
			}
			written := rest[:len(rest)-len(after)]
			r.cells = cells
			r.doubtful = couldBeCSV && m.escapes != nil && strings.Count(written, `\`) > strings.Count(written, `\N`)
			if !yield(r, nil) {
				return
			}
			r.line, rest = r.line+strings.Count(written, "\n"), after
		}
	}
}

func (m dialect) cutRow(text string, separator byte, cells []string) (_ []string, rest string, ok bool) {
	for rest = text; ; rest = rest[1:] {
		var cell string
		if cell, rest, ok = m.cutCell(rest, separator); !ok || len(text)-len(rest) > maxRowBytes {
			return nil, "", false
		}
		cells = append(cells, cell)
		rest = strings.TrimPrefix(rest, "\r")
		if rest == "" || rest[0] == '\n' {
			return cells, strings.TrimPrefix(rest, "\n"), true
		}
		if rest[0] != separator {
			return nil, "", false
		}
	}
}

func (m dialect) cutCell(text string, separator byte) (cell, rest string, ok bool) {
	quoted := m.enclosed && strings.HasPrefix(text, `"`)
	if quoted {
		text = text[1:]
	}
	var value strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && m.escapes != nil:
			if strings.HasPrefix(text[i+1:], "\r\n") { // The file's line ends were changed after MySQL wrote it.
				i++
			}
			i++
			if i == len(text) {
				return "", "", false
			}
			meaning, known := m.escapes[text[i]]
			// Only a whole cell is NULL.
			if !known || text[i] == 'N' && (quoted || i > 1 || !endsCell(text[i+1:], separator)) {
				return "", "", false
			}
			value.WriteString(meaning)
		case quoted && c == '"':
			return value.String(), text[i+1:], true
		case !quoted && endsCell(text[i:], separator):
			return value.String(), text[i:], true
		default:
			value.WriteByte(c)
		}
	}
	return value.String(), "", !quoted
}

func endsCell(rest string, separator byte) bool {
	return rest == "" || rest[0] == separator || rest[0] == '\n' || strings.HasPrefix(rest, "\r\n")
}
