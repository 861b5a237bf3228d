package faultlog_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/internal/base/problem"
)

func TestAFaultIsLoggedInTheServersWordsOnceAndAgainWhenItChanges(t *testing.T) {
	var out strings.Builder
	log := faultlog.Wrap(slog.New(slog.NewTextHandler(&out, nil)))
	fail := func(doing, words string) {
		refusal := problem.New(problem.Unavailable, "the database is unavailable")
		refusal.Cause = errors.New(words)
		faultlog.Wrap(log).Warn(doing, "error", refusal)
	}
	for port := range 100 {
		fail("storing", "Error 1114: the table is full")
		fail("sweeping", "Error 1114: the table is full")
		fail("storing", fmt.Sprintf("read tcp 10.0.0.1:%d->10.0.0.2:3306: timeout", port))
		log.Warn("reading a job", "job", port%2, "error", errors.New("broken"))
		log.Warn("attempt ended", "error", "a handler's text")
	}
	log.Info("back", faultlog.Recovered)
	fail("storing", "Error 1114: the table is full")
	for words, want := range map[string]int{"is full": 2, "timeout": 1, "broken": 2, "a handler's text": 100, "unavailable": 0, "recovered": 0} {
		if got := strings.Count(out.String(), words); got != want {
			t.Errorf("%q is logged %d times, want %d", words, got, want)
		}
	}
}
