package transfer

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
)

// table is another scheduler's table of jobs. It may come as text, as a workbook or from its database.
type table struct {
	name  string
	id    string // The column that tells jobs of one name apart.
	query string // Reads it from its database, oldest first.
	// needs are the columns that it must have, each under any one of its names.
	needs [][]string
	// optional are the other columns that fill reads. A row may end before those in mayEnd.
	optional, mayEnd []string
	// headings and words are what the scheduler's own export writes for the names of columns, and for their codes.
	headings map[string]string
	words    map[string]map[string]string
	fill     func(row)
}

var tables = map[string]table{XXLJob: xxlJobTable, RuoYi: ruoYiTable}

// record is a row as its source gives it. The source may use its cells again for the next.
type record struct {
	line  int
	cells []string
	// doubtful is set if backslashes were read as escapes, and could also have been text.
	doubtful bool
	// exact is set if the cells are the values themselves, and not how some export wrote them.
	exact bool
}

// records ends at its first error.
type records = iter.Seq2[record, error]

const (
	maxTitleLines = 50
	maxRowBytes   = 1 << 20
)

// header is the row that names the columns.
type header struct {
	line     int
	headings []string       // Of every column.
	columns  map[string]int // Those that the table knows.
	least    int            // How many cells a row must have.
	repeated string
}

func (t table) columnName(heading string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool { return strings.ContainsRune(" \u00a0\t\r_-`", r) }), "_")
	return cmp.Or(t.headings[name], name)
}

// headerOf reports false for a row that is no header, such as a title.
func (t table) headerOf(line int, headings []string) (header, bool) {
	known := slices.Concat(append(slices.Clone(t.needs), t.optional, t.mayEnd, []string{t.id})...)
	h := header{line: line, headings: slices.Clone(headings), columns: map[string]int{}}
	for i, heading := range headings {
		name := t.columnName(heading)
		if !slices.Contains(known, name) {
			continue
		}
		if _, seen := h.columns[name]; seen {
			h.repeated = name
		}
		h.columns[name] = i
		if !slices.Contains(t.mayEnd, name) {
			h.least = i + 1
		}
	}
	return h, len(h.columns) > 1
}

func (t table) noHeader() error {
	return atLine(1, phrase.New("no header row names the columns of %s, such as %s: check the format, and export the table with its column names", t.name, t.needs[0][0]))
}

func (t table) checkHeader(h header) error {
	if h.repeated != "" {
		return atLine(h.line, phrase.New("the header has the column %s twice", h.repeated))
	}
	for _, names := range t.needs {
		if !slices.ContainsFunc(names, row{columns: h.columns}.has) {
			return atLine(h.line, phrase.New("the header of %s needs the column %s", t.name, strings.Join(names, " / ")))
		}
	}
	return nil
}

// fits reports whether a row's cells are under their headings.
func (h header) fits(cells []string) bool {
	return len(cells) >= h.least && allBlank(cells[min(len(cells), len(h.headings)):])
}

// isRepeated spots the header coming again, as where two exports were joined.
func (t table) isRepeated(h header, cells []string) bool {
	for name, i := range h.columns {
		if i >= len(cells) || t.columnName(cells[i]) != name {
			return false
		}
	}
	return true
}

// tableReader gathers the entries of a table, which may come in several parts.
type tableReader struct {
	table
	contents
	unread map[string]int // By heading, how many rows have a value that no entry took.
}

func (t table) newReader() *tableReader { return &tableReader{table: t, unread: map[string]int{}} }

// take makes an entry of each row that holds anything.
func (t *tableReader) take(h header, rows records) error {
	if err := t.checkHeader(h); err != nil {
		return err
	}
	for given, err := range rows {
		if err != nil {
			return err
		}
		if allBlank(given.cells) || t.isRepeated(h, given.cells) {
			continue
		}
		r := row{
			entry:   &entry{Definition: foreignDefinition(), line: given.line},
			columns: h.columns, words: t.words, cells: given.cells, exact: given.exact, taken: make([]bool, len(given.cells)),
		}
		r.id = plainCode(r.peek(t.id))
		t.fill(r)
		if given.doubtful {
			r.note(`its backslashes were read as MySQL writes them, where \\ is one and \n ends a line`)
		}
		if h.fits(given.cells) {
			t.countUnread(h, r)
		} else {
			r.faults, r.notes = nil, nil // They are about cells in the wrong columns.
			r.fault("the row has %d cells and the header %d: put a cell that holds the separator in quotes", len(given.cells), len(h.headings))
		}
		if t.entries, err = add(t.entries, *r.entry); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableReader) countUnread(h header, r row) {
	for i, cell := range r.cells {
		if !r.taken[i] && clean(cell) != "" {
			t.unread[cmp.Or(strings.TrimSpace(h.headings[i]), fmt.Sprint("#", i+1))]++
		}
	}
}

func (t *tableReader) finish() contents {
	tellApart(t.entries)
	var unread []string
	for _, heading := range slices.Sorted(maps.Keys(t.unread)) {
		unread = append(unread, fmt.Sprintf("%.64s (%d)", heading, t.unread[heading]))
	}
	if len(unread) > 0 {
		t.notes = append(t.notes, phrase.New("these columns do not carry over, in this many rows: %.4000s", strings.Join(unread, ", ")))
	}
	return t.contents
}

// compareIDs puts the ids of older rows first.
func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// tellApart adds their ids to jobs that share a name. The oldest keeps it, whatever the order of the
// rows, so that a later import finds the same jobs.
func tellApart(entries []entry) {
	sharing := map[string][]int{}
	for i := range entries {
		if key := entries[i].Key(); entries[i].Name != "" && entries[i].id != "" {
			sharing[key] = append(sharing[key], i)
		}
	}
	for group := range maps.Values(sharing) {
		oldest := slices.MinFunc(group, func(a, b int) int { return compareIDs(entries[a].id, entries[b].id) })
		for _, i := range group {
			if e := &entries[i]; e.id != entries[oldest].id {
				e.Name += " #" + e.id
				e.note("the job on line %d has the same name, so this one has its id added", entries[oldest].line)
			}
		}
	}
}
