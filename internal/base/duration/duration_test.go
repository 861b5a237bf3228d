package duration

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

func TestParseReadsWhatPeopleType(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "0s": 0, "90s": 90 * time.Second, " 5 M ": 5 * time.Minute, "500ms": 500 * time.Millisecond,
		"1h30m": 90 * time.Minute, "1 hour, 30 minutes": 90 * time.Minute, "1.5h": 90 * time.Minute,
		".5d": 12 * time.Hour, "1.001s": 1001 * time.Millisecond, "2d\t3h": 51 * time.Hour, "1 week": 7 * day,
		"３０ｓ": 30 * time.Second, "1小时30分钟": 90 * time.Minute, "2 天": 2 * day,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for cause, texts := range map[string][]string{
		"with a unit": {"", "30", "s", "1h30", "1,5h", "1 month", "1.2.3s", "1e3s", "5m later", "1h -5m"},
		"negative":    {"-5s"},
		"at most":     {"106752d", "99999999999999999999s", "100000d 100000d", "9223372036.9s"},
	} {
		for _, text := range texts {
			if _, err := Parse(text); !problem.Is(err, problem.Invalid) || !strings.Contains(err.Error(), cause) {
				t.Errorf("Parse(%q) gave %v; want a problem that says %q", text, err, cause)
			}
		}
	}
}

func TestFormatIsReadBackExactly(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 90 * time.Second: "90s", 5 * time.Minute: "5m", 90 * time.Minute: "90m", 2 * day: "48h",
		1500 * time.Millisecond: "1500ms", 1500: "1.5µs", math.MaxInt64: "2562047h47m16.854775807s",
	} {
		text := Format(d)
		ours, _ := Parse(text)
		standard, _ := time.ParseDuration(text)
		if text != want || ours != d || standard != d {
			t.Errorf("Format(%d) = %q, read as %d and %d; want %q", d, text, ours, standard, want)
		}
	}
}
