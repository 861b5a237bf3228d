package audit_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestListPagesNewestFirstAndFilters(t *testing.T) {
	db := testserver.Open(t).DB
	ann := audit.WithActor(t.Context(), audit.Actor{Name: "ann", Via: audit.API, Address: "192.0.2.1"})
	var entries []audit.Entry
	for i := range 250 {
		entries = append(entries, audit.Entry{Action: "job.create", SubjectKind: "job", SubjectID: strconv.Itoa(i)})
	}
	if err := audit.Record(ann, db, entries...); err != nil {
		t.Fatal(err)
	}
	if err := audit.Record(t.Context(), db, audit.Entry{Action: "job.enable", SubjectKind: "job", SubjectID: "7"}); err != nil {
		t.Fatal(err)
	}
	all := func(filter audit.Filter) (events []audit.Event) {
		for filter.Limit = 125; ; {
			page, err := audit.List(t.Context(), db, filter)
			if err != nil {
				t.Fatal(err)
			}
			events = append(events, page.Items...)
			if filter.Cursor = page.Next; page.Next == "" {
				return events
			}
		}
	}

	for i, event := range all(audit.Filter{Actor: "ann"}) {
		if event.SubjectID != strconv.Itoa(249-i) || event.Actor != audit.ActorOf(ann) {
			t.Fatalf("event %d is %+v", i, event)
		}
	}
	tomorrow := time.Now().Add(24 * time.Hour)
	for filter, want := range map[audit.Filter]int{
		{}: 251, {Actor: "ann"}: 250, {Via: audit.System}: 1, {Action: "job.enable"}: 1,
		{SubjectKind: "job", SubjectID: "7"}: 2, {From: tomorrow}: 0, {To: tomorrow}: 251, {To: time.Unix(1, 0)}: 0,
	} {
		if got := len(all(filter)); got != want {
			t.Errorf("%+v gave %d events, want %d", filter, got, want)
		}
	}
	if _, err := audit.List(t.Context(), db, audit.Filter{Cursor: "nonsense"}); !problem.Is(err, problem.Invalid) {
		t.Errorf("a bad cursor gave %v", err)
	}
}

func TestAnyTextCanBeRecorded(t *testing.T) {
	db := testserver.Open(t).DB
	text := "\xff" + strings.Repeat("🔔", 100_000)
	ctx := audit.WithActor(t.Context(), audit.Actor{Name: text, Via: audit.CLI, Address: text})
	if err := audit.Record(ctx, db, audit.Entry{Action: "job.edit", SubjectID: text, Subject: text, Detail: text}); err != nil {
		t.Fatal(err)
	}
	events, err := audit.List(ctx, db, audit.Filter{})
	if err != nil || !strings.HasSuffix(events.Items[0].Detail, "🔔…") {
		t.Errorf("the cut is not marked, or: %v", err)
	}
}
