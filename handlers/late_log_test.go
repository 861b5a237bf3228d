package handlers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/params"
)

func TestAnIncompleteLogSaysSoAndStreamsItsLateLines(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	id := p.Run(p.AddJob("late", "demo.log", params.Values{"lines": 1, "per_second": 0}).ID).ID
	page := "/executions/" + id.String()
	support := signedIn(t, p, rbac.Support)
	execute := func(statement string) { p.Must(p.Stores.DB.Exec(statement, int64(id)).Error) }

	execute("INSERT INTO belfry_incomplete_logs (execution_id, attempt) VALUES (?, 1)")
	support.get(page).says("Some lines are not stored.")
	support.get(page + "/attempts/1/log.txt").says("some lines of this attempt are not stored")
	readThrough := support.listen(page + "/attempts/1/stream")
	readThrough("id: 1")

	execute("INSERT INTO belfry_log_lines (execution_id, attempt, number, logged_at, level, text) VALUES (?, 1, 2, 1, 0, 'late')")
	execute("DELETE FROM belfry_incomplete_logs WHERE execution_id = ?")
	if read := readThrough("event: done"); !slices.Contains(lineNumbers(read), 2) || !strings.HasSuffix(read, "event: done\n") {
		t.Errorf("the stream went on with %q", read)
	}
	if strings.Contains(support.get(page).body, "Some lines are not stored.") {
		t.Error("a complete log is said to lack lines")
	}
}
