//go:build integration

package main

import (
	"reflect"
	"testing"
)

// aMinuteOfFaults takes about a minute on two cores. It is a count, so that every machine runs the same episodes.
const aMinuteOfFaults = 200_000

func newTestSimulator(t *testing.T) *simulator {
	t.Helper()
	s, err := newSimulator(t.Context(), t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestThePromisesHoldThroughAMinuteOfFaults(t *testing.T) {
	c, err := newTestSimulator(t).runUntil(t.Context(), 1, func(c *campaign) bool {
		return c.total.FaultCount() >= aMinuteOfFaults || len(c.failed) > 0
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := failures(c.failed...); err != nil {
		t.Fatal(err)
	}
	t.Log(c.summary())
	// Episodes in which nothing happens would pass too.
	for _, outcome := range []string{
		"SUCCESS", "FAILED", "CANCELLED", "MISSED no node up", "MISSED database down", "SKIPPED overlap",
		"SKIPPED queue full", "SKIPPED replaced", "SKIPPED upstream", "SKIPPED frozen", "SKIPPED disabled",
	} {
		if c.total.Outcomes[outcome] == 0 {
			t.Errorf("nothing ended as %s", outcome)
		}
	}
	if c.total.LostAttempts == 0 || c.total.Runs == 0 || c.total.Edits == 0 {
		t.Errorf("the episodes lack takeovers, workflows or edits: %+v", c.total)
	}
}

func TestASeedReplays(t *testing.T) {
	s := newTestSimulator(t)
	digests := map[uint64]bool{}
	for seed := range uint64(3) {
		first, _, err := s.run(t.Context(), seed)
		if err != nil {
			t.Fatal(err)
		}
		again, _, err := s.run(t.Context(), seed, "-messages") // This formats the whole trace, as a replay does.
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(first, again) {
			t.Errorf("the seed gave\n%+v\nand then\n%+v", first, again)
		}
		if digests[first.Digest] {
			t.Errorf("seed %d has the digest of another", seed)
		}
		digests[first.Digest] = true
	}
}
