package agent_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
)

func TestTheAnswerIsLoggedAndBecomesTheResult(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Fail(429, "slow down"), modeltest.Answer("# Dig", "est\n\n你", "好 ", modeltest.Key[:9], modeltest.Key[9:]))
	n.addAgent("a", model, func(d *agent.Definition) { d.SystemPrompt = "Be brief." })
	d := jobOf("j", "a")
	d.MaxRetries = 1
	got := n.outcome(n.begin(n.addJob(d).ID))
	if got.Status != scheduler.Success || got.Attempt != 2 || got.Result != "# Digest\n\n你好 [secret]" {
		t.Errorf("got %+v", got)
	}
	holds(t, n.log(got.ID), "\n# Digest\n", "[secret]\n", "tokens used prompt=1200 completion=34 total=1234")
	holds(t, fmt.Sprint(model.Requests()[1].Messages), "[{system Be brief.  []} {user Write.  []}]")
	if usage, err := n.agents.Usage(n.ctx, got); err != nil || usage != (agent.Usage{Prompt: 1200, Completion: 34}) {
		t.Errorf("got %v, %v", usage, err)
	}
	n.must(n.DeleteExecution(n.ctx, got.ID))
	if usage, err := n.agents.Usage(n.ctx, got); err != nil || usage != (agent.Usage{}) {
		t.Errorf("after deleting the execution got %v, %v", usage, err)
	}
}

func TestWhateverGoesWrongIsAFailure(t *testing.T) {
	n := start(t)
	after := func(end modeltest.Reply) modeltest.Reply {
		return func(s *modeltest.Stream) { s.Say("Half an "); end(s) }
	}
	event := func(data string) modeltest.Reply { return after(func(s *modeltest.Stream) { s.Event(data) }) }
	finish := func(reason string) modeltest.Reply { return after(func(s *modeltest.Stream) { s.Finish(reason) }) }
	body := func(status int, text string) modeltest.Reply {
		return func(s *modeltest.Stream) {
			s.Header().Set("Location", "/v1/chat/completions")
			s.WriteHeader(status)
			_, _ = io.WriteString(s, text)
		}
	}
	const permanent, retried = 1, 2
	for name, c := range map[string]struct {
		reply    modeltest.Reply
		attempts int
		says     string
	}{
		"bad request":    {modeltest.Fail(400, "too long"), permanent, "HTTP 400 Bad Request: too long"},
		"echoed key":     {modeltest.Fail(401, "Incorrect API key: "+modeltest.Key), permanent, "Incorrect API key: [secret]"},
		"unknown model":  {modeltest.Fail(404, "no such model"), permanent, "no such model"},
		"redirect":       {body(307, ""), permanent, "redirects are not followed"},
		"rate limit":     {modeltest.Fail(429, "slow down"), retried, "HTTP 429"},
		"server error":   {modeltest.Fail(500, "oops"), retried, "HTTP 500"},
		"proxy's page":   {body(502, "<h1>Bad gateway</h1>"), retried, "HTTP 502 Bad Gateway: <h1>"},
		"not a stream":   {body(200, "<h1>Welcome</h1>\n"), retried, "not a stream"},
		"error in a 200": {body(200, `{"error":{"message":"no credit"}}`+"\n"), retried, "no credit"},
		"empty":          {modeltest.Answer(" ", "\n"), retried, "answer was empty"},
		"ends early":     {after(func(*modeltest.Stream) {}), retried, "cut off"},
		"error, as text": {body(200, "{\n  \"error\": \"model is loading\"\n}"), retried, "reported: model is loading"},
		"error, as msg":  {body(200, `{"code":1113,"msg":"余额不足"}`), retried, "reported: 余额不足"},
		"error's status": {body(200, `{"error":{"code":402,"message":"pay up"}}`), permanent, "HTTP 402 Payment Required: pay up"},
		"unknown body":   {body(200, `{"base_resp":{"status_msg":"bad key"}}`), retried, "bad key"},
		"error, then done": {after(func(s *modeltest.Stream) {
			s.Event(`{"object":"error","message":"out of memory"}`)
			s.Event("[DONE]")
		}), retried, "out of memory"},
		"only thought":   {modeltest.Answer("<think>Let me see"), retried, "answer was empty"},
		"odd finish":     {finish("insufficient_system_resource"), retried, "insufficient_system_resource"},
		"hangs up":       {after(func(*modeltest.Stream) { panic(http.ErrAbortHandler) }), retried, "broke off"},
		"error event":    {event(`{"error":{"message":"overloaded"}}`), retried, "overloaded"},
		"error in chunk": {event(`{"id":"1","error":{"message":"upstream"},"choices":[{"finish_reason":"stop"}]}`), retried, "upstream"},
		"garbage":        {event("{nope"), retried, "could not be read"},
		"token limit":    {finish("length"), retried, "token limit"},
		"filtered":       {finish("content_filter"), permanent, "content filter"},
		"too long":       {modeltest.Answer(strings.Repeat("a", 1<<20+1)), permanent, "limit of 1 MiB"},
		"refusal": {func(s *modeltest.Stream) {
			s.Delta(modeltest.Object{"refusal": "I can't."})
			s.Finish("stop")
		}, permanent, "refused: I can't."},
		"failing tool": {modeltest.CallTools(modeltest.Call{Name: "shop_sales", Arguments: `{"region":"mars"}`}), permanent, "shop.sales failed: no shops there"},
	} {
		model := modeltest.Start(t, c.reply)
		n.addAgent(name, model, func(d *agent.Definition) { d.Tools = []string{"shop.sales"} })
		d := jobOf(name, name)
		d.MaxRetries = 1
		got := n.outcome(n.begin(n.addJob(d).ID))
		if got.Status != scheduler.Failed || got.Result != "" || !strings.Contains(got.Error, c.says) || got.Attempt != c.attempts || len(model.Requests()) != c.attempts {
			t.Errorf("%s: %s after %d attempts and %d requests: %s", name, got.Status, got.Attempt, len(model.Requests()), got.Error)
		}
	}
}

func TestCancelAndTimeoutEndTheCall(t *testing.T) {
	n := start(t)
	hungUp := make(chan struct{}, 2)
	n.addAgent("a", modeltest.Start(t, func(s *modeltest.Stream) {
		s.Say("A paragraph with no end", " in sight")
		<-s.Context.Done()
		hungUp <- struct{}{}
	}))
	id := n.begin(n.addJob(jobOf("cancelled", "a")).ID)
	testserver.Eventually(t, "the unfinished line is in the log", func() bool { return strings.Contains(n.log(id), "no end") })
	n.ok(n.Cancel(n.ctx, id))
	if got := n.outcome(id); got.Status != scheduler.Cancelled {
		t.Errorf("got %+v", got)
	}
	<-hungUp

	d := jobOf("timed", "a")
	d.Timeout = 200 * time.Millisecond
	holds(t, n.outcome(n.begin(n.addJob(d).ID)).Error, "timed out")
}

func TestToolsAreDescribedCalledAndLogged(t *testing.T) {
	n := start(t)
	call := func(name, arguments string) modeltest.Call { return modeltest.Call{Name: name, Arguments: arguments} }
	model := modeltest.Start(t,
		modeltest.CallTools(call("shop_sales", `{"region":"eu"}`), call("shop_sales", `{"region":"us"}`)),
		modeltest.CallTools(call("shop_close", "{}"), call("shop_sales", ""), call("shop_sales", `{"region":`), call("shop_sales", `{"region":"eu","token":"t"}`)),
		modeltest.Answer("14 in all."))
	n.addAgent("a", model, func(d *agent.Definition) { d.Tools = []string{"shop_sales", "shop.sales"} })
	got := n.outcome(n.begin(n.addJob(jobOf("j", "a")).ID))
	if got.Status != scheduler.Success || got.Result != "14 in all." {
		t.Fatalf("got %+v", got)
	}
	last := model.Requests()[2]
	if described := last.Tools[0].Function; described.Description != "Count sales" || len(last.Tools) != 2 ||
		!strings.Contains(string(described.Parameters), `"enum":["eu","us","mars"]`) || strings.Contains(string(described.Parameters), "token") {
		t.Errorf("described as %s", described)
	}
	var told []string
	for _, message := range last.Messages {
		if message.Role == "tool" {
			told = append(told, string(message.Content))
		}
	}
	for i, want := range []string{"eu sold 7 in " + got.ID.String(), "us sold 7", "no such tool", "region: is required", "one JSON object", "token: is not a param"} {
		holds(t, told[i], want)
	}
	if told[0][2:] == told[1][2:] {
		t.Errorf("two calls shared an idempotency key: %s", told[0])
	}
	holds(t, n.log(got.ID), `calling shop.sales {"region":"eu"}`, "shop.sales answered: us sold 7", "refused a tool call tool=shop_close", "total=3702")
}

func TestStepsAreBounded(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.CallTools(modeltest.Call{Name: "shop_sales", Arguments: `{"region":"eu"}`}))
	a := n.addAgent("a", model, func(d *agent.Definition) { d.Tools, d.MaxSteps = []string{"shop.sales"}, 3 })
	got := n.outcome(n.begin(n.addJob(jobOf("j", "a")).ID))
	if got.Status != scheduler.Failed || len(model.Requests()) != 3 || strings.Count(n.log(got.ID), "calling") != 2 {
		t.Errorf("got %+v after %d requests", got, len(model.Requests()))
	}
	a.Tools = []string{"shop.close"}
	n.refused(problem.Invalid, `tools: "shop.close" is not`)(n.agents.Update(n.ctx, a.ID, 0, a.Definition))
}
