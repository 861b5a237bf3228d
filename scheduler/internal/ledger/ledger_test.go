package ledger_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

const (
	second = int64(1000)
	window = 5 * second
	start  = 1_900_000_020 * second // On a minute.
)

func init() { _ = flag.Set("rapid.seed", "1") }

func parse(spec schedule.Spec) *schedule.Schedule {
	parsed, err := schedule.Parse(spec)
	if err != nil {
		panic(err)
	}
	return parsed.StartedAt(time.UnixMilli(start))
}

func cron(expression string) *schedule.Schedule {
	return parse(schedule.Spec{Kind: schedule.Cron, Cron: expression})
}

func unknown(int64) (store.Reason, int64) { return store.Unknown, store.Never }

// Whoever settles, whenever, and whatever is running: each due time is in exactly one decision.
func TestEveryDueTimeIsSettledExactlyOnce(t *testing.T) {
	schedules := []*schedule.Schedule{
		cron("* * * * * *"), cron("0,1,7 * * * * *"), parse(schedule.Spec{Kind: schedule.Rate, Every: 1700 * time.Millisecond}),
		parse(schedule.Spec{Kind: schedule.Once, At: time.UnixMilli(start + 3*second)}),
	}
	rapid.Check(t, func(t *rapid.T) {
		s := ledger.Situation{
			Schedule: rapid.SampledFrom(schedules).Draw(t, "schedule"), ForbidsOverlap: rapid.Bool().Draw(t, "exclusive"),
			CatchesUp: rapid.Bool().Draw(t, "fire once"), Now: start, Window: window,
			LateLimit: rapid.SampledFrom([]int64{0, 7 * second, 30 * second}).Draw(t, "late limit"),
			Why: func(due int64) (store.Reason, int64) {
				return []store.Reason{store.RedisDown, store.NoNodeUp}[due/7000%2], due/7000*7000 + 6999
			},
		}
		s.CatchesUpAll = !s.CatchesUp && rapid.Bool().Draw(t, "fire all")
		s.Mark.NextDueAt = ledger.Next(s.Schedule, start)
		settled := map[int64]int{}
		steps := rapid.IntRange(1, 30).Draw(t, "steps")
		for step := range steps + 1 {
			s.Now += rapid.SampledFrom([]int64{0, 300, second, 4 * second, 40 * second}).Draw(t, "wait")
			s.Mode, s.ClaimedAt, s.Blocker = rapid.SampledFrom([]ledger.Mode{ledger.Claim, ledger.Sweep}).Draw(t, "mode"), 0, nil
			if step == steps {
				s.Mode = ledger.Close
			}
			if s.Mode == ledger.Claim {
				s.ClaimedAt = s.Now - rapid.SampledFrom([]int64{0, 900, 20 * second}).Draw(t, "queued for")
			}
			if s.Room = rapid.IntRange(0, 3).Draw(t, "room"); rapid.Bool().Draw(t, "held") {
				s.Blocker = &ledger.Blocker{ID: 1, OverlapsThrough: s.Now - rapid.Int64Range(0, 19*second).Draw(t, "lateness")}
			}
			plan, runs := ledger.Settle(s), 0
			for _, e := range plan.Decisions {
				count := int64(0)
				for due := e.First; due <= e.Last; due = ledger.Next(s.Schedule, due) {
					settled[due]++
					count++
					if reason, _ := s.Why(due); e.Status == store.Missed && e.Reason != reason {
						t.Fatalf("%d in %+v has the reason %q", due, e, reason)
					}
				}
				if e.Status == store.Queued {
					runs++
				}
				inTime := s.LateLimit == 0 || s.Now-e.Last <= s.LateLimit
				if e.Kept != (e.Status == store.Missed && s.CatchesUpAll && inTime && s.Mode != ledger.Close) {
					t.Fatalf("%+v is wrongly kept or given up at %d", e, s.Now)
				}
				if (e.CatchUp || e.Kept) && s.LateLimit > 0 && s.Now-e.First > s.LateLimit {
					t.Fatalf("%+v is caught up at %d, past its limit", e, s.Now)
				}
				if e.Status == store.Skipped && s.Mode != ledger.Close && e.Last > s.Blocker.OverlapsThrough {
					t.Fatalf("%+v is skipped for Belfry's own delay", e)
				}
				if count != e.Count || e.Last > s.Now || e.CatchUp && !s.CatchesUp || e.Status == store.Skipped && !s.ForbidsOverlap {
					t.Fatalf("wrong decision %+v at %d", e, s.Now)
				}
			}
			if runs > s.Room || runs > 0 && s.Mode == ledger.Sweep || s.ForbidsOverlap && (runs > 1 || runs == 1 && s.Blocker != nil) {
				t.Fatalf("%d runs in %+v", runs, s)
			}
			s.Mark = plan.Mark
		}
		for due := ledger.Next(s.Schedule, start); due <= s.Now; due = ledger.Next(s.Schedule, due) {
			if settled[due] != 1 {
				t.Fatalf("%d was settled %d times", due, settled[due])
			}
		}
	})
}

func TestDecisions(t *testing.T) {
	delay := parse(schedule.Spec{Kind: schedule.Delay, Every: 10 * time.Second})
	noHandler := func(int64) (store.Reason, int64) { return store.HandlerMissing, store.Never }
	blocker := func(overlapsThrough int64) func(*ledger.Situation) {
		return func(s *ledger.Situation) { s.Blocker = &ledger.Blocker{OverlapsThrough: start + overlapsThrough} }
	}
	catchUpWithin := func(limit int64) func(*ledger.Situation) {
		return func(s *ledger.Situation) { s.CatchesUp, s.LateLimit = true, limit }
	}
	for name, test := range map[string]struct {
		now, claimedAt int64
		edit           func(*ledger.Situation)
		want           string
	}{
		"on time":                       {0, 0, nil, "QUEUED 0-0"},
		"at the window's edge":          {5000, 5000, nil, "QUEUED 0-0"},
		"past it":                       {5001, 5001, nil, "MISSED 0-0"},
		"claimed in time, written late": {9000, 10, nil, "QUEUED 0-0"},
		"an old claim saves only its own due time":  {36000, 10, func(s *ledger.Situation) { s.ForbidsOverlap = false }, "QUEUED 0-0 MISSED 10000-30000"},
		"behind a punctual execution":               {10, 10, blocker(5), "SKIPPED 0-0"},
		"behind one that Belfry started late":       {10, 10, blocker(-790), "waits"},
		"behind one that has not started":           {4000, 10, blocker(-start), "waits"},
		"behind that one for too long":              {5001, 5001, blocker(-start), "MISSED overloaded 0-0"},
		"with no room for too long":                 {5001, 5001, func(s *ledger.Situation) { s.Room = 0 }, "MISSED overloaded 0-0"},
		"a claim stamped by a clock that ran ahead": {10, 86_400_000, nil, "QUEUED 0-0"},
		"a catch-up within its limit":               {7000, 7000, catchUpWithin(7000), "QUEUED 0-0"},
		"a catch-up past its limit":                 {7001, 7001, catchUpWithin(7000), "MISSED 0-0"},
		"an instant of the claimant's older code":   {-3000, -3000, func(s *ledger.Situation) { s.OldScheduleDue = start - 3000 }, "QUEUED -3000--3000"},
		"such an instant a second time": {
			-3000, -3000, func(s *ledger.Situation) { s.OldScheduleDue, s.Mark.LastDueAt = start-3000, start-3000 }, "",
		},
		"a delay, however overdue":    {99000, 99000, func(s *ledger.Situation) { s.Schedule = delay }, "QUEUED 0-0"},
		"a delay, under the sweep":    {99000, 0, func(s *ledger.Situation) { s.Schedule, s.Mode = delay, ledger.Sweep }, ""},
		"a delay that has no handler": {36000, 0, func(s *ledger.Situation) { s.Schedule, s.Mode, s.Why = delay, ledger.Sweep, noHandler }, "MISSED 0-20000"},
	} {
		s := ledger.Situation{
			Schedule: cron("*/10 * * * * *"), ForbidsOverlap: true, Mark: store.Mark{NextDueAt: start},
			Now: start + test.now, ClaimedAt: start + test.claimedAt, Window: window, Room: 9, Why: unknown,
		}
		if test.edit != nil {
			test.edit(&s)
		}
		plan, got := ledger.Settle(s), ""
		for _, e := range plan.Decisions {
			got += " " + string(e.Status)
			if e.Reason == store.Overloaded {
				got += " overloaded"
			}
			got += fmt.Sprintf(" %d-%d", e.First-start, e.Last-start)
		}
		if plan.ComeBackAt > s.Now {
			got += " waits"
		}
		if got != " "+test.want && got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestReasonsComeFromEvidence(t *testing.T) {
	able := map[string]string{"need": ""}
	why := ledger.FromEvidence([]store.Node{
		{StartedAt: 10, SeenAt: 59, Abilities: able, Troubles: []store.Trouble{
			{Reason: store.RedisDown, From: 20, Through: 39}, {Reason: store.DatabaseDown, From: 30, Through: 39},
			{Reason: store.NoNodeUp, From: 50, Through: 59},
		}},
		{StartedAt: 22, SeenAt: 25, Abilities: able},
		{StartedAt: 45, SeenAt: 69},
		{StartedAt: 0, SeenAt: 99, ReadOnly: true},
	}, func(node *store.Node) bool { return node.Can("need") })
	for due, want := range map[int64]store.Reason{
		5: store.NoNodeUp, 15: store.Unknown, 20: store.RedisDown, 23: store.Unknown, 35: store.DatabaseDown,
		55: store.NoNodeUp, 65: store.HandlerMissing, 80: store.NoNodeUp,
	} {
		reason, through := why(due)
		if last, _ := why(min(through, 200)); reason != want || last != want {
			t.Errorf("at %d: got %q, and %q at %d; want %q", due, reason, last, through, want)
		}
	}
}
