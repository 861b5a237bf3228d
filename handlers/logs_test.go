package handlers_test

import (
	"bufio"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// dictation is a running execution that logs what it is sent, until the channel is closed.
func dictation(t *testing.T) (p *portaltest.Portal, stream string, lines chan<- string) {
	said := make(chan string, 10)
	p = portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{
		job.NewHandler("test.dictation", "Log what is sent", func(ctx context.Context, _ struct{}) error {
			for {
				select {
				case line, more := <-said:
					if !more {
						return nil
					}
					job.From(ctx).Log.Info(line)
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}),
	}})
	id := p.Begin(p.AddJob("dictation", "test.dictation", nil).ID).ID
	testserver.Eventually(t, "it is running", func() bool {
		execution, err := p.Scheduler.Execution(t.Context(), id)
		return err == nil && len(execution.Attempts) == 1
	})
	return p, "/executions/" + id.String() + "/attempts/1/stream", said
}

// listen opens a stream. Each call of what it returns reads up to a line with the text, or else
// to the end, and gives all that it read.
func (v *visitor) listen(path string) (readThrough func(text string) string) {
	v.t.Helper()
	response := v.open(http.MethodGet, path, nil)
	v.t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func(text string) (read string) {
		for !strings.Contains(read, text) && lines.Scan() {
			read += lines.Text() + "\n"
		}
		return read
	}
}

func lineNumbers(html string) (numbers []int) {
	for _, match := range regexp.MustCompile(`id="L(\d+)"`).FindAllStringSubmatch(html, -1) {
		number, _ := strconv.Atoi(match[1])
		numbers = append(numbers, number)
	}
	return numbers
}

func TestALogResumesOnAnotherNodeWithNoLineLostOrDoubled(t *testing.T) {
	p, stream, say := dictation(t)
	other := portaltest.Start(t, portaltest.Options{Stores: p.Stores, Node: "node-2"})
	support := signedIn(t, p, rbac.Support)

	readThrough := support.listen(stream)
	say <- "one <img src=x>\n\nevent: done"
	if read := readThrough("one"); !strings.Contains(read, "id: 1\n") || strings.Contains(read, "<img") {
		t.Errorf("the first event is %q", read)
	}
	p.Server.Close()
	if rest := readThrough("event: done"); strings.Contains(rest, "event: done") {
		t.Errorf("a node that shuts down must let the browser reconnect, and sent %q", rest)
	}

	say <- "two"
	readThrough = support.on(other).with("Last-Event-ID", "1").listen(stream)
	read := readThrough("two")
	say <- "three"
	close(say)
	if read += readThrough("event: done"); !slices.Equal(lineNumbers(read), []int{2, 3}) || !strings.HasSuffix(read, "event: done\n") {
		t.Errorf("the resumed stream is %q", read)
	}
}

func TestDisablingAUserEndsTheirStream(t *testing.T) {
	p, stream, say := dictation(t)
	p.AddUser("ada", rbac.Admin)
	support := signedIn(t, p, rbac.Support)
	readThrough := support.listen(stream)
	say <- "one"
	readThrough("one")
	p.Must(p.Access.DisableUser(p.As("ada"), support.user.ID, rbac.AnyVersion))
	if read := readThrough("event: done"); !strings.Contains(read, "event: done") {
		t.Errorf("the stream ended with %q", read)
	}
}

func TestALongLogIsReadInRuns(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	page := "/executions/" + p.Run(p.AddJob("long", "demo.log", params.Values{"lines": 1000, "per_second": 0}).ID).ID.String()
	support := signedIn(t, p, rbac.Support)
	for path, want := range map[string][2]int{
		"":                             {701, 1000},
		"?line=500":                    {461, 760},
		"?line=5000":                   {701, 1000},
		"?level=error":                 {17, 986},
		"?q=LINE%3D99":                 {99, 999},
		"/attempts/1/lines?before=701": {401, 700},
		"/attempts/1/lines?after=900":  {901, 1000},
	} {
		if got := lineNumbers(support.get(page + path).body); len(got) == 0 || [2]int{got[0], got[len(got)-1]} != want {
			t.Errorf("%q shows lines %v, want from %d to %d", path, got, want[0], want[1])
		}
	}
	support.get(page + "?q=LINE%3D99").says("<mark>line=99</mark>")
	support.get(page + "?attempt=2").is(http.StatusNotFound)
	if text := support.get(page + "/attempts/1/log.txt").body; strings.Count(text, "\n") != 1000 || !strings.HasSuffix(text, "line=1000\n") {
		t.Errorf("the download has %d lines", strings.Count(text, "\n"))
	}
}
