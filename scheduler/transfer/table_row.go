package transfer

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/scheduler"
)

// row is a record being made into an entry.
type row struct {
	*entry
	columns map[string]int
	words   map[string]map[string]string
	cells   []string
	exact   bool
	taken   []bool // The cells that the entry has used. The plan names the rest.
}

func clean(cell string) string {
	cell = strings.TrimSpace(cell)
	if strings.EqualFold(cell, "NULL") || strings.EqualFold(cell, "(NULL)") || cell == `\N` {
		return ""
	}
	return cell
}

func allBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return clean(cell) != "" })
}

func (r row) has(column string) bool {
	_, ok := r.columns[column]
	return ok
}

// peek gives a column's value without counting it as carried over.
func (r row) peek(column string) string {
	if i, ok := r.columns[column]; ok && i < len(r.cells) {
		return clean(r.cells[i])
	}
	return ""
}

// text takes the first of the columns that has a value.
func (r row) text(columns ...string) string {
	for _, column := range columns {
		if value := r.peek(column); value != "" {
			r.taken[r.columns[column]] = true
			return lineEnds.Replace(value)
		}
	}
	return ""
}

// verbatim is text for a value whose every byte counts. Only a database can tell the word NULL from no value.
func (r row) verbatim(column string) string {
	i, ok := r.columns[column]
	if !ok || i >= len(r.cells) || !r.exact && clean(r.cells[i]) == "" {
		return ""
	}
	r.taken[i] = true
	return r.cells[i]
}

// setGroup keeps an entry out of the group of system jobs.
func (r row) setGroup(group, format string) {
	r.Group = group
	if strings.EqualFold(group, scheduler.SystemGroup) {
		r.Group = format + "-system"
		r.note("the group SYSTEM is kept for jobs that are declared in code, so this one goes to %s", r.Group)
	}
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
	text = cmp.Or(r.words[column][text], text)
	if !slices.Contains(options, text) {
		allowed := slices.Concat(slices.Sorted(slices.Values(options)), slices.Sorted(maps.Keys(r.words[column])))
		r.fault("%s: %.40q must be one of: %s", column, r.text(column), strings.Join(allowed, ", "))
		return options[0]
	}
	return text
}
