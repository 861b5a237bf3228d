package schedule

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

// Property tests try the same cases on every run, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// tester is a test, a benchmark or one try of a property.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustParse(t tester, spec Spec) *Schedule {
	t.Helper()
	s, err := Parse(spec)
	if err != nil {
		t.Fatalf("Parse(%+v): %v", spec, err)
	}
	return s
}

func cronSpec(dialect Dialect, expression, zone string) Spec {
	return Spec{Kind: Cron, Cron: expression, Dialect: dialect, Zone: zone}
}

// instant reads a time in UTC, whose later parts may be left off.
func instant(text string) time.Time {
	t, err := time.Parse(time.DateTime, text+"0000-01-01 00:00:00"[min(len(text), len(time.DateTime)):])
	if err != nil {
		panic(err)
	}
	return t
}

func formatAll(times []time.Time, layout string) string {
	var texts []string
	for _, t := range times {
		texts = append(texts, t.Format(layout))
	}
	return strings.Join(texts, ", ")
}

func wantRefusal(t *testing.T, input any, err error, field, says string) {
	t.Helper()
	refusal, ok := errors.AsType[*problem.Error](err)
	if !ok || refusal.Kind != problem.Invalid || len(refusal.Fields) != 1 ||
		refusal.Fields[0].Name != field || !strings.Contains(refusal.Fields[0].Message.String(), says) {
		t.Errorf("%+v gave %v; want %s blamed with %q", input, err, field, says)
	}
}

// firstField drops all but the first of the things that a refusal blames.
func firstField(err error) error {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal.Fields[:1].Err()
	}
	return err
}
