//go:build integration

package browsertest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// seeUnbrokenLog wants each line to follow the one before, and no more of them than keep a page smooth.
func (b *tab) seeUnbrokenLog() {
	b.t.Helper()
	if fault := b.eval(`() => {
		const numbers = [...document.querySelectorAll(".log-line")].map((line) => Number(line.id.slice(1)));
		const at = numbers.findIndex((number, i) => number !== numbers[0] + i);
		return numbers.length > 2000 ? numbers.length + " lines" : at >= 0 ? numbers[at] + " after " + numbers[at - 1] : "";
	}`); fault != "" {
		b.t.Errorf("the log has %s", fault)
	}
}

// seeLine waits for a line to be within the log's window.
func (b *tab) seeLine(id string) {
	b.t.Helper()
	b.until(id+" is in view", `(id) => {
		const [line, view] = [id, "log-window"].map((id) => document.getElementById(id).getBoundingClientRect());
		return line.top >= view.top - 1 && line.bottom <= view.bottom + 1;
	}`, id)
}

const lastLine = `Number(document.getElementById("log-lines").lastElementChild?.id.slice(1) ?? 0)`

func (b *tab) seeLogReach(line int) {
	b.t.Helper()
	b.until(fmt.Sprint("the log reaches line ", line), `(line) => `+lastLine+` >= line`, line)
}

func (b *tab) seeMoreLines(more int) {
	b.t.Helper()
	last, err := strconv.Atoi(b.eval(`() => ` + lastLine))
	must(b.t, err)
	b.seeLogReach(last + more)
}

func TestAHiddenTabLetsGoOfItsLogAndCatchesUp(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	page := "/executions/" + p.Begin(p.AddJob("chatty", "demo.log", params.Values{"lines": 100000}).ID).ID.String()
	var streams atomic.Int64
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/stream") {
			streams.Add(1)
			defer streams.Add(-1)
		}
		p.Server.ServeHTTP(w, r)
	}))
	t.Cleanup(counter.Close)
	b := visit(t, p, rbac.Support)
	b.base = counter.URL // The same host, and so the same cookies.
	b.open(page)
	b.seeMoreLines(3)
	if streams.Load() == 0 {
		t.Fatal("the stream was not counted")
	}

	b.hide(true)
	testserver.Eventually(t, "the stream is closed", func() bool { return streams.Load() == 0 })
	b.hide(false)
	b.seeMoreLines(3)
	b.seeUnbrokenLog()

	// A tab that is opened in the background waits until it is looked at.
	b.hide(true)
	b.open(page)
	b.awaitPoll("log-later")
	b.awaitPoll("log-later")
	if open := streams.Load(); open != 0 {
		t.Errorf("a hidden tab holds %d streams", open)
	}
	b.hide(false)
	b.seeMoreLines(3)
	b.seeUnbrokenLog()
}

func TestALogOfAHundredThousandLines(t *testing.T) {
	upTo := make(chan int, 1)
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{
		job.NewHandler("test.count", "Log as far as it is told", func(ctx context.Context, _ struct{}) error {
			for line := 1; line <= 100_000; {
				select {
				case last := <-upTo:
					for ; line <= last; line++ {
						job.From(ctx).Log.Info("record", "n", line)
					}
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		}),
	}})
	page := "/executions/" + p.Begin(p.AddJob("long", "test.count", nil).ID).ID.String()
	b := visit(t, p, rbac.Support)
	b.open(page)
	b.see("Live")
	upTo <- 3000
	b.seeLine("L3000")
	b.seeUnbrokenLog()

	// Someone who scrolls up to read is left where they are.
	b.eval(`() => document.getElementById("L2900").scrollIntoView()`)
	b.until("following has stopped", `() => !document.getElementById("log-follow").checked`)
	upTo <- 6000
	b.see("Show later lines")
	b.seeLine("L2900")
	b.seeUnbrokenLog()
	b.click("Follow")
	b.seeLine("L6000")

	upTo <- 100_000
	for line := 10_000; line < 100_000; line += 10_000 { // Each stretch has its own patience.
		b.seeLogReach(line)
	}
	b.seeLine("L100000")
	b.see("Succeeded in")
	b.seeUnbrokenLog()

	b.open(page)
	b.until("scrolling up brings earlier lines", `() => {
		document.getElementById("log-window").scrollIntoView();
		document.getElementById("log-window").scrollTop = 0;
		return document.getElementById("L98000") !== null;
	}`)
	b.seeUnbrokenLog()

	b.fill("Search the log", "n=54321")
	b.until("one line is found", `() => document.querySelectorAll(".log-line").length === 1`)
	b.audit("log-search")
	b.click("54321")
	b.seeAt(page + "?attempt=1&line=54321")
	b.open(page + "?attempt=1&line=54321")
	b.seeLine("L54321")
	b.seeLine("L54322")
}

func TestChoosingALineKeepsThePageOnItsAttempt(t *testing.T) {
	fail := make(chan struct{}, 1)
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{
		job.NewHandler("test.retries", "Fail when told to", func(ctx context.Context, _ struct{}) error {
			run := job.From(ctx)
			run.Log.Info(fmt.Sprintf("\x1b[1;32mtry\x1b[0m number %d", run.Attempt))
			for colour := range 8 {
				run.Log.Warn(fmt.Sprintf("\x1b[3%dmink \x1b[0;2mfaint \x1b[0;4%[1]dmpaper \x1b[30mboth\x1b[0m", colour))
			}
			select {
			case <-fail:
			case <-ctx.Done():
			}
			return errors.New("\x1b[31mno luck\x1b[0m")
		}),
	}})
	j := p.AddJob("retries", "test.retries", nil, func(d *scheduler.Definition) { d.MaxRetries, d.RetryInterval = 2, time.Second })
	b := visit(t, p, rbac.Support)
	b.open("/executions/" + p.Begin(j.ID).ID.String())
	b.see("try number 1")
	fail <- struct{}{}
	b.see("try number 2")

	b.click("1")
	fail <- struct{}{}
	b.see("Attempt 3")
	b.eval(`() => { document.getElementById("log").kept = true }`)
	b.awaitPoll("execution")
	b.awaitPoll("execution")
	b.see("try number 2")
	b.until("the log stays, under its own attempt", `() => document.getElementById("log").kept &&
		document.querySelector("#attempts [aria-current]").innerText.includes("Attempt 2")`)
	b.audit("log-colours")
}
