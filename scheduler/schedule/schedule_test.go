package schedule

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBadSpecsBlameTheirField(t *testing.T) {
	for _, c := range []struct {
		spec        Spec
		field, says string
	}{
		{Spec{}, "kind", "must be cron, rate"},
		{cronSpec("aws", "0 9 * * *", ""), "dialect", "must be unix, spring or quartz"},
		{cronSpec("", "0 9 * * *", "local"), "zone", "differ from node to node"},
		{cronSpec("", "0 9 * * *", "Europe/Shanghai"), "zone", "did you mean Asia/Shanghai?"},
		{cronSpec("", "0 9 * * *", "Asia/Beijing"), "zone", "did you mean Asia/Shanghai?"},
		{cronSpec("", "0 9 * * *", "UTC+8"), "zone", "use an IANA name"},
		{cronSpec("", "0 9 * * *", "localtime"), "zone", "use an IANA name"},
		{cronSpec("", "TZ=Asia/Tokyo 0 9 * * *", "UTC"), "cron", "Asia/Tokyo, but the schedule's zone is UTC"},
		{Spec{Kind: Rate, Every: 999 * time.Millisecond}, "every", "at least 1 second"},
		{Spec{Kind: Delay, Every: 100_000 * time.Hour}, "every", "at most 3650 days"},
		{Spec{Kind: Rate, Every: time.Second, InitialDelay: -1}, "initial_delay", "negative"},
		{Spec{Kind: Rate, Every: time.Second, InitialDelay: 100_000 * time.Hour}, "initial_delay", "at most"},
		{Spec{Kind: Once}, "at", "needs the date and time"},
		{Spec{Kind: Once, At: instant("1969")}, "at", "1970 to 9999"},
	} {
		_, err := Parse(c.spec)
		wantRefusal(t, c.spec, err, c.field, c.says)
	}
}

func TestEveryZoneLoadsUnderItsOwnName(t *testing.T) {
	names := strings.Fields(zoneNames)
	if len(zoneLoaders()) != len(names) {
		t.Errorf("%d names share %d keys", len(names), len(zoneLoaders()))
	}
	for _, name := range names {
		if location, err := LoadZone(strings.ToLower(name)); err != nil || location.String() != name {
			t.Errorf("%s loads as %v, %v", name, location, err)
		}
	}
	if offered := Zones(); offered[0] != "UTC" || !slices.Contains(offered, "Asia/Shanghai") || slices.Contains(offered, "Etc/GMT+8") {
		t.Errorf("the picker offers %v", offered)
	}
}

func TestAnIntervalWithNoAnchorStartsWhenAsked(t *testing.T) {
	s := mustParse(t, Spec{Kind: Delay, Every: time.Hour, InitialDelay: time.Minute})
	if got := formatAll(s.Upcoming(instant("2027"), 3), "15:04"); got != "00:01, 01:01, 02:01" {
		t.Errorf("upcoming: %s", got)
	}
	if got := s.Count(instant("2027"), instant("2027-01-02")); got != 24 {
		t.Errorf("counted %d in a day", got)
	}
	if got, ok := s.Previous(instant("2027")); ok {
		t.Errorf("it was due at %v, before it started", got)
	}
	if got := formatAll(s.StartedAt(instant("2026-12-31 20:30")).Upcoming(instant("2027"), 2), "15:04"); got != "00:31, 01:31" {
		t.Errorf("upcoming, once anchored: %s", got)
	}
}

func TestOnceIsDueOnceAndManualNever(t *testing.T) {
	at := instant("2030-05-01 09:00:00.250")
	once := mustParse(t, Spec{Kind: Once, At: at.Add(999).In(time.FixedZone("", 3600))})
	if got := once.Upcoming(at.Add(-1), 5); len(got) != 1 || got[0] != at {
		t.Errorf("upcoming: %v", got)
	}
	_, dueBeforeItself := once.Previous(at)
	if previous, _ := once.Previous(at.Add(1)); previous != at || dueBeforeItself {
		t.Errorf("previous: %v, and before itself: %v", previous, dueBeforeItself)
	}
	if through, after := once.Count(at.Add(-1), at), once.Count(at, at.Add(1)); through != 1 || after != 0 {
		t.Errorf("counted %d through it and %d after it", through, after)
	}
	manual := mustParse(t, Spec{Kind: Manual, Every: time.Second, At: at}).StartedAt(at)
	if _, ok := manual.Previous(instant("2040")); ok || len(manual.Upcoming(instant("2020"), 5)) != 0 || manual.Count(instant("2020"), instant("2040")) != 0 {
		t.Error("a manual schedule has a due time")
	}
}

func TestSpecJSON(t *testing.T) {
	for text, spec := range map[string]Spec{
		`{"kind":"cron","cron":"0 9 * * *","dialect":"unix","zone":"UTC"}`: cronSpec(Unix, "0 9 * * *", "UTC"),
		`{"kind":"rate","every":"90s","initial_delay":"5m"}`:               {Kind: Rate, Every: 90 * time.Second, InitialDelay: 5 * time.Minute},
		`{"kind":"rate","every":"90s","initial_delay":"0s"}`:               {Kind: Rate, Every: 90 * time.Second, InitialDelay: GivenDelay(0)},
		`{"kind":"once","at":"2030-05-01T09:00:00.000Z"}`:                  {Kind: Once, At: instant("2030-05-01 09")},
	} {
		var read Spec
		if err := json.Unmarshal([]byte(text), &read); err != nil || read != spec {
			t.Errorf("%s is read as %+v, %v", text, read, err)
		}
		if written, err := json.Marshal(spec); err != nil || string(written) != text {
			t.Errorf("%s is written as %s, %v", text, written, err)
		}
	}
	for _, c := range []struct{ text, field, says string }{
		{`{"every":30,"at":null}`, "every", "in quotes"},
		{`{"initial_delay":"30","every":""}`, "initial_delay", "with a unit"},
		{`{"at":"2030-05-01 09:00"}`, "at", "with its offset"},
		{`{"timezone":"Asia/Tokyo"}`, "timezone", "is not part of a schedule"},
	} {
		wantRefusal(t, c.text, json.Unmarshal([]byte(c.text), new(Spec)), c.field, c.says)
	}
}
