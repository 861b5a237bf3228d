package alert

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// listener is a channel that hears of one job, with the leader's reviews as time passes.
type listener struct {
	standing
	now  int64
	told []Event
}

func (l *listener) hears(events ...Event) {
	for _, event := range events {
		if alert, tell := l.hear(Alert{Event: event, HappenedAt: l.now}); tell {
			l.told = append(l.told, alert.Event)
		}
	}
}

func (l *listener) wait(millis int64) {
	end := l.now + millis
	for l.Event != "" && l.ReviewAt <= end {
		l.now = max(l.now, l.ReviewAt)
		if alert, tell := l.review(l.now); tell {
			l.told = append(l.told, alert.Event)
		}
		if l.isSpent(l.now) {
			l.standing = standing{}
		}
	}
	l.now = end
}

func (l *listener) expect(t *testing.T, want ...Event) {
	t.Helper()
	if !slices.Equal(l.told, want) {
		t.Errorf("told %q, want %q", l.told, want)
	}
	l.told = nil
}

func TestAFlappingJobIsToldOnceAndThenHowItSettled(t *testing.T) {
	for _, last := range []Event{Recovered, Failed} {
		l := &listener{now: 1}
		for range 150 {
			l.hears(Failed)
			l.wait(2000)
			l.hears(Recovered)
			l.wait(2000)
		}
		l.expect(t, Failed, Recovered, Failed, Recovered, Failed, Recovered, Flapping)
		l.hears(Slow, Recovered, Slow, last)
		l.wait(9 * minute)
		l.expect(t, Slow)
		l.wait(2 * minute)
		l.expect(t, last)
	}
}

func TestTroubleThatComesSeldomIsAlwaysTold(t *testing.T) {
	l := &listener{now: 1}
	for range 10 {
		l.hears(Recovered, Failed, Recovered)
		l.wait(61 * minute)
		l.expect(t, Failed, Recovered)
	}
}

func TestAnOpenIncidentIsRepeatedDaily(t *testing.T) {
	l := &listener{now: 1}
	l.hears(Failed)
	l.wait(3*reminderInterval - 1)
	l.hears(Recovered)
	l.wait(3 * reminderInterval)
	l.expect(t, Failed, Unresolved, Unresolved, Recovered)
}

func TestAChannelEndsUpKnowingHowAJobStands(t *testing.T) {
	for seed := range uint64(300) {
		random, l, failing := rand.New(rand.NewPCG(seed, 0)), &listener{now: 1}, false
		for range 1 + random.IntN(40) {
			failing = !failing
			l.hears(map[bool]Event{true: Failed, false: Recovered}[failing])
			l.wait(random.Int64N(1 << random.IntN(25)))
		}
		l.wait(longestCalm)
		last := l.told[len(l.told)-1]
		for i, event := range l.told {
			if event == Recovered && (i == 0 || l.told[i-1] == Recovered) || last == Flapping || (last == Recovered) == failing {
				t.Fatalf("seed %d: failing is %t after %q", seed, failing, l.told)
			}
		}
	}
}

func TestNewsOfAJobKeepsTheOrderOfItsIncidents(t *testing.T) {
	told := inOrder([]news{
		{Alert: Alert{JobID: 1, Event: Failed, HappenedAt: 4}, closedAt: 100},
		{Alert: Alert{JobID: 2, Event: Slow, HappenedAt: 3}, closedAt: 100},
		{Alert: Alert{JobID: 1, Event: Recovered, HappenedAt: 5}, closedAt: 5},
	})
	if got := fmt.Sprint([]Event{told[0].Event, told[1].Event, told[2].Event}); got != "[slow recovered failed]" {
		t.Errorf("got %s", got)
	}
}
