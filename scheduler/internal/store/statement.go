package store

import (
	"strconv"
	"strings"
)

// statement is the text of a long statement, and its bound values. Texts are always bound. Whole numbers
// are written into the statement, since the driver would copy each bound one three times on its way there.
type statement struct {
	text []byte
	args []any
}

func (st *statement) write(text string) { st.text = append(st.text, text...) }

// writeValue writes a whole number itself, and a placeholder for anything else.
func (st *statement) writeValue(value any) {
	if number, isNumber := value.(int64); isNumber {
		st.text = strconv.AppendInt(st.text, number, 10)
		return
	}
	st.text, st.args = append(st.text, '?'), append(st.args, value)
}

// writeTuple writes at least one value, in parentheses.
func (st *statement) writeTuple(values []any) {
	opener := "("
	for _, value := range values {
		st.write(opener)
		st.writeValue(value)
		opener = ","
	}
	st.write(")")
}

// list writes at least one whole number in parentheses, for an IN.
func list(numbers []int64) string {
	const mostDigits = 20
	text := make([]byte, 0, (mostDigits+1)*len(numbers)+1)
	for _, number := range numbers {
		text = strconv.AppendInt(append(text, ','), number, 10)
	}
	text[0] = '('
	return string(append(text, ')'))
}

// placeholders is a list of n of them, in parentheses.
func placeholders(n int) string { return "(" + strings.Repeat("?,", n-1) + "?)" }
