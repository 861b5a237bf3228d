package transfer

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/phrase"
)

// table is another scheduler's table of jobs, saved as CSV.
type table struct {
	name string
	id   string // The column that tells jobs of one name apart.
	// needs are the columns that a file must have, each under any one of its names.
	needs [][]string
	// optional are the other columns that fill reads. A row may end before those in mayEnd.
	optional, mayEnd []string
	fill             func(row)
}

// row is a record being made into an entry.
type row struct {
	*entry
	columns map[string]int
	cells   []string
}

const (
	maxTitleLines = 50
	maxRowBytes   = 1 << 20
)

func newCSV(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	// Database clients write tabs with no quoting, so there a quote may be part of a value.
	reader.LazyQuotes, reader.TrimLeadingSpace = separator == '\t', separator != '\t'
	return reader
}

func columnName(heading string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool { return strings.ContainsRune(" \u00a0\t_-`", r) }), "_")
}

// header is the line that names the columns.
type header struct {
	line      int
	separator rune
	width     int
	columns   map[string]int
	rest      string // The text below it.
}

func (t table) findHeader(text string) (header, error) {
	known := slices.Concat(append(slices.Clone(t.needs), t.optional, t.mayEnd, []string{t.id})...)
	for number, looked := 1, 0; text != "" && looked < maxTitleLines; number++ {
		var line string
		if line, text, _ = strings.Cut(text, "\n"); strings.Trim(line, ",;|\t ") == "" || len(line) > maxRowBytes {
			continue
		}
		looked++
		for _, separator := range ",;\t|" {
			headings, _ := newCSV(strings.NewReader(line), separator).Read() // A title need not be CSV.
			h, repeated := header{number, separator, len(headings), map[string]int{}, text}, ""
			for i, heading := range headings {
				if name := columnName(heading); slices.Contains(known, name) {
					if _, seen := h.columns[name]; seen {
						repeated = name
					}
					h.columns[name] = i
				}
			}
			if len(h.columns) > 1 {
				return h, t.checkHeader(h, repeated)
			}
		}
	}
	return header{}, atLine(1, phrase.New("no header row names the columns of %s, such as %s: check the format, and export the table with its column names", t.name, t.needs[0][0]))
}

func (t table) checkHeader(h header, repeated string) error {
	if repeated != "" {
		return atLine(h.line, phrase.New("the header has the column %s twice", repeated))
	}
	for _, names := range t.needs {
		if !slices.ContainsFunc(names, row{columns: h.columns}.has) {
			return atLine(h.line, phrase.New("the header of %s needs the column %s", t.name, strings.Join(names, " / ")))
		}
	}
	return nil
}

func (t table) read(text string) (entries []entry, err error) {
	h, err := t.findHeader(text)
	if err != nil {
		return nil, err
	}
	least := 0
	for name, i := range h.columns {
		if !slices.Contains(t.mayEnd, name) {
			least = max(least, i+1)
		}
	}
	var ids []string
	source := &io.LimitedReader{R: strings.NewReader(h.rest)}
	reader := newCSV(source, h.separator)
	for {
		source.N = maxRowBytes
		start := reader.InputOffset()
		cells, err := reader.Read()
		syntax, malformed := errors.AsType[*csv.ParseError](err)
		switch {
		case source.N == 0:
			return nil, pastLimit(h.line+1+strings.Count(h.rest[:start], "\n"), phrase.New("a row is larger than the limit of %d MiB, or a quote in it is never closed", maxRowBytes>>20))
		case malformed:
			return nil, atLine(h.line+syntax.StartLine, phrase.New("a quote is out of place: put a cell that has quotes inside quotes, and double its own"))
		case err != nil:
			tellApart(entries, ids)
			return entries, nil
		}
		r := row{columns: h.columns, cells: cells}
		if allBlank(cells) || r.isHeader() {
			continue
		}
		line, _ := reader.FieldPos(0)
		r.entry = &entry{Definition: foreignDefinition(), line: h.line + line}
		if t.fill(r); len(cells) < least || !allBlank(cells[min(len(cells), h.width):]) {
			r.faults, r.notes = nil, nil // They are about cells in the wrong columns.
			r.fault("the row has %d cells and the header %d: put a cell that holds the separator in quotes", len(cells), h.width)
		}
		if entries, err = add(entries, *r.entry); err != nil {
			return nil, err
		}
		ids = append(ids, plainCode(r.text(t.id)))
	}
}

func clean(cell string) string {
	if cell = strings.TrimSpace(cell); strings.EqualFold(cell, "NULL") || strings.EqualFold(cell, "(NULL)") || cell == `\N` {
		return ""
	}
	return cell
}

func allBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return clean(cell) != "" })
}

// isHeader spots the header coming again, as where two exports were joined.
func (r row) isHeader() bool {
	for name := range r.columns {
		if columnName(r.text(name)) != name {
			return false
		}
	}
	return true
}

func (r row) has(column string) bool {
	_, ok := r.columns[column]
	return ok
}

// text is the first of the columns that has a value.
func (r row) text(columns ...string) string {
	for _, column := range columns {
		if i, ok := r.columns[column]; ok && i < len(r.cells) && clean(r.cells[i]) != "" {
			return clean(r.cells[i])
		}
	}
	return ""
}

// wholeNumber takes the zero decimals that a spreadsheet adds. 1.000 may be a thousand, so not three.
func wholeNumber(text string) (int, bool) {
	for _, decimals := range []string{".0", ".00", ",0", ",00"} {
		if whole, ok := strings.CutSuffix(text, decimals); ok {
			text = whole
			break
		}
	}
	n, err := strconv.Atoi(width.Narrow.String(text))
	return n, err == nil && n >= 0 && n <= math.MaxInt32
}

func (r row) number(column string) int {
	n, ok := wholeNumber(cmp.Or(r.text(column), "0"))
	if !ok {
		r.fault("%s: %.40q must be a whole number, in digits alone", column, r.text(column))
		return 0
	}
	return n
}

// plainCode gives a number or a keyword in its one spelling.
func plainCode(text string) string {
	if n, ok := wholeNumber(text); ok {
		return strconv.Itoa(n)
	}
	return strings.ToUpper(width.Narrow.String(text))
}

// choice reads one of some words or codes. An empty cell is the first, as is a wrong one, which blocks the entry.
func (r row) choice(column string, options ...string) string {
	text := plainCode(cmp.Or(r.text(column), options[0]))
	if !slices.Contains(options, text) {
		r.fault("%s: %.40q must be one of: %s", column, r.text(column), strings.Join(slices.Sorted(slices.Values(options)), ", "))
		return options[0]
	}
	return text
}

// tellApart adds their ids to jobs that share a name. The oldest keeps it, whatever the order of the
// rows, so that a later import finds the same jobs.
func tellApart(entries []entry, ids []string) {
	sharing := map[string][]int{}
	for i := range entries {
		if key := entries[i].Key(); entries[i].Name != "" && ids[i] != "" {
			sharing[key] = append(sharing[key], i)
		}
	}
	for group := range maps.Values(sharing) {
		oldest := slices.MinFunc(group, func(a, b int) int { return cmp.Or(cmp.Compare(len(ids[a]), len(ids[b])), cmp.Compare(ids[a], ids[b])) })
		for _, i := range group {
			if e := &entries[i]; ids[i] != ids[oldest] {
				e.Name += " #" + ids[i]
				e.note("the job on line %d has the same name, so this one has its id added", entries[oldest].line)
			}
		}
	}
}
