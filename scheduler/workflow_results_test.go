package scheduler_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func TestARequestSendsAnUpstreamResultEscapedAndUnexpanded(t *testing.T) {
	c, received := newCluster(t), make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- r.URL.RawQuery + " " + string(body)
	}))
	defer receiver.Close()
	request, err := builtin.HTTPRequest([]string{receiver.URL})
	c.ok(err)
	n := c.start(defaults, request, handler("export", func(ctx context.Context) error {
		job.From(ctx).SetResult(`"a&b" ${execution}`)
		return nil
	}))
	name := "导出 " + strings.Repeat("订", 100)
	root := n.enabled(define(name, "export", manual))
	sending := func(of string) scheduler.Definition {
		return define("send", "http.request", after(root), func(d *scheduler.Definition) {
			d.Params = params.Values{
				"method": "POST", "url": receiver.URL + "/?file=${result:" + of + "}",
				"headers": map[string]any{"Content-Type": "application/json"}, "body": `{"file":"${result:default/` + name + `}"}`,
			}
		})
	}
	_, err = n.CreateJob(c.ctx, sending("another"))
	c.refused(err, problem.Invalid, `params.url: uses the result of "another"`)
	send := n.enabled(sending(name))

	same(c, "the run", n.ended(n.runNow(root.ID).ID).Status, scheduler.Success)
	same(c, "the request", <-received, `file=%22a%26b%22%20%24%7Bexecution%7D {"file":"\"a&b\" ${execution}"}`)
	if alone := n.outcome(n.runNow(send.ID).ID); alone.Status != scheduler.Failed || !strings.Contains(alone.Error, "url uses the") {
		t.Errorf("run by itself, the step is %s: %s", alone.Status, alone.Error)
	}
}
