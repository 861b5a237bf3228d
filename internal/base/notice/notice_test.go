package notice_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestSubscribersHearTheirTopicUntilTheyCancel(t *testing.T) {
	bus := testserver.Open(t).Notices
	var heard sync.Map
	listen := func(topic, name string) func() {
		return bus.Subscribe(topic, func(payload string) {
			if payload != "" { // A stalled machine can cause a reconnect, and lose notices.
				heard.Store(name+" "+payload, true)
			}
		})
	}
	tell := func(topic, payload, name string) {
		t.Helper()
		testserver.Eventually(t, name+" hears "+payload, func() bool {
			bus.Publish(t.Context(), topic, payload)
			_, ok := heard.Load(name + " " + payload)
			return ok
		})
	}
	listen("logs", "reader")
	cancel := listen("jobs", "first")
	tell("jobs", "1\n2", "first")
	tell("logs", "3", "reader") // By now no repeat of the first is under way.

	listen("jobs", "second")
	cancel()
	tell("jobs", "4", "second")
	tell("logs", "5", "reader")

	var all []string
	for line := range heard.Range {
		all = append(all, line.(string))
	}
	slices.Sort(all)
	if got := strings.Join(all, ", "); got != "first 1\n2, reader 3, reader 5, second 4" {
		t.Errorf("heard %q", got)
	}
}
