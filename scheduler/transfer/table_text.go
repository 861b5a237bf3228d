package transfer

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
)

// delimited is the text below a header.
type delimited struct {
	text      string
	firstLine int
	separator byte
}

// readText reads a table that was saved as CSV, or written by MySQL.
func (t table) readText(text string) (contents, error) {
	if !strings.Contains(text, "\n") {
		text = lineEnds.Replace(text) // Anywhere else, a carriage return may be part of a value.
	}
	h, body, found := t.findHeader(text)
	if !found {
		return contents{}, t.noHeader()
	}
	reader := t.newReader()
	if err := reader.take(h, body.rows(h)); err != nil {
		return contents{}, err
	}
	return reader.finish(), nil
}

func (t table) findHeader(text string) (header, delimited, bool) {
	for number, looked := 1, 0; text != "" && looked < maxTitleLines; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if strings.Trim(line, ",;|\t\r ") == "" || len(line) > maxRowBytes {
			continue
		}
		looked++
		for _, separator := range []byte(",;\t|") {
			headings, _ := newCSV(strings.NewReader(line), separator).Read() // A title need not be CSV.
			if h, ok := t.headerOf(number, headings); ok {
				return h, delimited{text, number + 1, separator}, true
			}
		}
	}
	return header{}, delimited{}, false
}

// rows reads the text as CSV, unless it reads better in one of MySQL's ways. Nothing in a file says
// which program wrote it, but the wrong way meets a quote or backslash that it cannot explain, or
// puts cells under the wrong headings.
func (d delimited) rows(h header) records {
	others := d.dialects()
	if len(others) == 0 {
		return d.asCSV
	}
	asCSV := measure(h, d.asCSV)
	chosen, best := records(d.asCSV), asCSV
	// A tie with CSV goes to MySQL, whose way has explained every backslash. Chance seldom does that.
	tieWins := !asCSV.failed
	for _, dialect := range others {
		got := measure(h, dialect.rows(d, false))
		if got.betterThan(best) || tieWins && got == asCSV && (dialect.enclosed || !d.hasQuotedCells()) {
			chosen, best, tieWins = dialect.rows(d, got == asCSV), got, false
		}
	}
	return chosen
}

// fit is how well one way of reading suits a text.
type fit struct {
	failed        bool
	misfits, rows int
}

func measure(h header, rows records) (f fit) {
	for r, err := range rows {
		switch {
		case err != nil:
			return fit{failed: true}
		case allBlank(r.cells):
		case h.fits(r.cells):
			f.rows++
		default:
			f.misfits++
		}
	}
	return f
}

// betterThan counts more rows as better, because a stray quote joins rows and never splits one.
func (f fit) betterThan(other fit) bool {
	if f.failed || other.failed {
		return !f.failed
	}
	return f.misfits < other.misfits || f.misfits == other.misfits && f.rows > other.rows
}

// csvQuoting is a cell between tabs that is quoted because it holds a quote or a comma, or two quoted cells in a row.
var csvQuoting = regexp.MustCompile(`(?m)(?:^|\t)"(?:[^"\t\n]*(?:,|""|"\t(?:[^\n]*\t)?")[^\t\n]*)"\r?(?:\t|$)`)

// hasQuotedCells reports whether the quotes in a text that is valid CSV look like a writer's, and not like values.
func (d delimited) hasQuotedCells() bool {
	return strings.Contains(d.text, `"`) && (d.separator != '\t' || csvQuoting.MatchString(d.text))
}

func newCSV(text io.Reader, separator byte) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = rune(separator), -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

func (d delimited) asCSV(yield func(record, error) bool) {
	source := &io.LimitedReader{R: strings.NewReader(d.text)}
	reader := newCSV(source, d.separator)
	for {
		source.N = maxRowBytes
		start := reader.InputOffset()
		cells, err := reader.Read()
		syntax, malformed := errors.AsType[*csv.ParseError](err)
		switch {
		case source.N == 0:
			line := d.firstLine + strings.Count(d.text[:start], "\n")
			yield(record{}, pastLimit(line, phrase.New("a row is larger than the limit of %d MiB, or a quote in it is never closed", maxRowBytes>>20)))
			return
		case malformed:
			yield(record{}, atLine(d.firstLine-1+syntax.StartLine, phrase.New("a quote is out of place: put a cell that has quotes inside quotes, and double its own")))
			return
		case err != nil:
			return
		}
		line, _ := reader.FieldPos(0)
		if !yield(record{line: d.firstLine - 1 + line, cells: cells}, nil) {
			return
		}
	}
}
