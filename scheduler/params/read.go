package params

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
)

// read turns a JSON value, or the text of a form, into the field's Go value: a string, bool,
// int64, float64, time.Duration, []string or map[string]string. Nil means that nothing was given.
func (f Field) read(given any) (any, error) {
	if given == nil {
		return nil, nil
	}
	if text, _ := given.(string); (f.Masked || f.Type == TypeSecret) && HoldsMask(given) || holdsMaskedCredential(text) {
		return nil, problem.New(problem.Invalid, "holds a mask, not the real value: enter it again")
	}
	value, err := f.convert(given)
	if value == nil || err != nil {
		return nil, err
	}
	if f.refersToSecret(value) {
		return value, nil
	}
	return value, f.checkBounds(value)
}

func (f Field) convert(given any) (any, error) {
	switch f.Type {
	case TypeString, TypeText, TypeSecret:
		return readText(given, f.Type != TypeString)
	case TypeList:
		return readList(given)
	case TypeMap:
		return readMap(given)
	case TypeJSON:
		if _, unreadable := given.(notJSON); unreadable {
			return nil, problem.New(problem.Invalid, "must be JSON, in which text has double quotes around it")
		}
		return given, nil
	}
	word := strings.TrimSpace(fmt.Sprint(given))
	switch {
	case word == "":
		return nil, nil
	case f.Type == TypeBool:
		return readBool(word)
	case f.Type == TypeInteger:
		return readInteger(word)
	case f.Type == TypeNumber:
		return readNumber(word)
	case f.Type == TypeDuration:
		return duration.Parse(word)
	}
	return f.readChoice(word)
}

func readText(given any, multiline bool) (string, error) {
	text, ok := given.(string)
	switch {
	case !ok:
		return "", problem.New(problem.Invalid, "must be text")
	case !utf8.ValidString(text):
		return "", problem.New(problem.Invalid, "must be UTF-8 text")
	case !multiline && strings.ContainsAny(text, "\r\n"):
		return "", problem.New(problem.Invalid, "must not contain a line break")
	}
	return text, nil
}

func readBool(word string) (bool, error) {
	switch strings.ToLower(word) {
	case "true", "on":
		return true, nil
	case "false", "off":
		return false, nil
	}
	return false, problem.New(problem.Invalid, "must be true or false")
}

func readInteger(word string) (int64, error) {
	if n, err := strconv.ParseInt(word, 10, 64); err == nil {
		return n, nil
	}
	// 30.0 and 1e3 are whole numbers too, as far as a float64 holds them exactly.
	n, err := readNumber(word)
	switch {
	case err != nil || n != math.Trunc(n):
		return 0, problem.New(problem.Invalid, "must be a whole number")
	case math.Abs(n) >= 1<<53:
		return 0, outOfRange()
	}
	return int64(n), nil
}

func readNumber(word string) (float64, error) {
	n, err := strconv.ParseFloat(word, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, problem.New(problem.Invalid, "must be a number")
	}
	return n, nil
}

func outOfRange() error { return problem.New(problem.Invalid, "is out of range") }

func (f Field) readChoice(word string) (string, error) {
	var alike []string
	for _, option := range f.Options {
		if option == word {
			return option, nil
		}
		if strings.EqualFold(option, word) {
			alike = append(alike, option)
		}
	}
	if len(alike) != 1 {
		return "", problem.New(problem.Invalid, "must be one of %s", strings.Join(f.Options, ", "))
	}
	return alike[0], nil
}

// bound reads the min or max tag, in the unit that size measures.
func (f Field) bound(tag string) (float64, error) {
	switch f.Type {
	case TypeDuration:
		d, err := duration.Parse(tag)
		return float64(d), err
	case TypeNumber:
		return readNumber(tag)
	}
	n, err := readInteger(tag)
	return float64(n), err
}

func (f Field) checkBounds(value any) error {
	if f.Min == "" && f.Max == "" || isEmpty(value) {
		return nil
	}
	if f.Min != "" {
		if least, _ := f.bound(f.Min); size(value) < least {
			return f.tooSmall()
		}
	}
	if f.Max != "" {
		if most, _ := f.bound(f.Max); size(value) > most {
			return f.tooBig()
		}
	}
	return nil
}

func (f Field) tooSmall() error {
	switch f.Type {
	case TypeString, TypeText, TypeSecret:
		return problem.New(problem.Invalid, "must be at least %s characters", f.Min)
	case TypeList, TypeMap:
		return problem.New(problem.Invalid, "must have at least %s entries", f.Min)
	}
	return problem.New(problem.Invalid, "must be at least %s", f.Min)
}

func (f Field) tooBig() error {
	switch f.Type {
	case TypeString, TypeText, TypeSecret:
		return problem.New(problem.Invalid, "must be at most %s characters", f.Max)
	case TypeList, TypeMap:
		return problem.New(problem.Invalid, "must have at most %s entries", f.Max)
	}
	return problem.New(problem.Invalid, "must be at most %s", f.Max)
}

func size(value any) float64 {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case float64:
		return value
	case time.Duration:
		return float64(value)
	case string:
		return float64(utf8.RuneCountInString(value))
	case []string:
		return float64(len(value))
	case map[string]string:
		return float64(len(value))
	}
	return 0
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case string:
		return value == ""
	case []string, map[string]string:
		return size(value) == 0
	}
	return value == nil
}

// jsonValue is the inverse of read.
func jsonValue(value any) any {
	switch value := value.(type) {
	case int64:
		return json.Number(strconv.FormatInt(value, 10))
	case float64:
		return json.Number(strconv.FormatFloat(value, 'f', -1, 64))
	case time.Duration:
		return duration.Format(value)
	case []string:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = item
		}
		return items
	case map[string]string:
		entries := make(map[string]any, len(value))
		for name, entry := range value {
			entries[name] = entry
		}
		return entries
	}
	return value
}
