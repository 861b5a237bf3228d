// Package duration reads lengths of time as people type them, and writes them one way.
package duration

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/problem"
)

const day = 24 * time.Hour

var term = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+)\s*(\pL*)\s*(?:,\s+)?`)

var units = func() map[string]time.Duration {
	bySpelling := map[string]time.Duration{}
	for unit, spellings := range map[time.Duration]string{
		time.Nanosecond:  "ns",
		time.Microsecond: "us µs μs",
		time.Millisecond: "ms millisecond milliseconds 毫秒",
		time.Second:      "s sec secs second seconds 秒 秒钟",
		time.Minute:      "m min mins minute minutes 分 分钟",
		time.Hour:        "h hr hrs hour hours 时 小时",
		day:              "d day days 天",
		7 * day:          "w week weeks 周",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			bySpelling[spelling] = unit
		}
	}
	return bySpelling
}()

// Parse reads text such as "90s", "1h 30m", "1.5 hours" or "2天". A day is 24 hours. Every number
// but a lone 0 needs a unit. The error's message is worded to follow the name of a field.
func Parse(text string) (time.Duration, error) {
	rest := strings.Join(strings.Fields(strings.ToLower(width.Fold.String(text))), " ")
	switch {
	case rest == "0":
		return 0, nil
	case strings.HasPrefix(rest, "-"):
		return 0, problem.New(problem.Invalid, "must not be negative")
	}
	var total time.Duration
	for {
		match := term.FindStringSubmatch(rest)
		if match == nil || units[match[2]] == 0 {
			return 0, problem.New(problem.Invalid, "must be a number with a unit, such as 30s, 5m, 1h30m or 2d")
		}
		length, ok := multiply(match[1], units[match[2]])
		if !ok || length > math.MaxInt64-total {
			return 0, problem.New(problem.Invalid, "must be at most 292 years")
		}
		total += length
		rest = rest[len(match[0]):]
		if rest == "" {
			return total, nil
		}
	}
}

// multiply keeps the whole part out of floating point, which is inexact past 104 days.
func multiply(number string, unit time.Duration) (time.Duration, bool) {
	wholeDigits, fractionDigits, _ := strings.Cut(number, ".")
	whole, wholeErr := strconv.ParseInt("0"+wholeDigits, 10, 64)
	fraction, fractionErr := strconv.ParseFloat("0."+fractionDigits, 64)
	part := time.Duration(math.Round(fraction * float64(unit)))
	if wholeErr != nil || fractionErr != nil || time.Duration(whole) > (math.MaxInt64-part)/unit {
		return 0, false
	}
	return time.Duration(whole)*unit + part, true
}

// Format writes d in the largest unit that holds it exactly: "90s", "5m", "48h". It stops at
// hours, so that clients can read the result with Go's own time.ParseDuration.
func Format(d time.Duration) string {
	if d != 0 {
		for _, name := range []string{"h", "m", "s", "ms"} {
			if unit := units[name]; d%unit == 0 {
				return strconv.FormatInt(int64(d/unit), 10) + name
			}
		}
	}
	return d.String()
}
