package agent_test

import (
	"encoding/json"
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

// deltas streams each delta, and ends with a finish reason unless that is empty.
func deltas(finish string, each ...string) modeltest.Reply {
	return func(s *modeltest.Stream) {
		for _, delta := range each {
			s.Event(`{"choices":[{"index":0,"delta":` + delta + `}]}`)
		}
		if finish == "" {
			s.Event("[DONE]")
			return
		}
		s.Finish(finish)
	}
}

func sameJSON(t *testing.T, what string, got any, want string) {
	t.Helper()
	var wanted any
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	gotText, _ := json.Marshal(got)
	wantText, _ := json.Marshal(wanted)
	if string(gotText) != string(wantText) {
		t.Errorf("%s:\n got %s\nwant %s", what, gotText, wantText)
	}
}

func withSales(d *agent.Definition) { d.Tools = []string{"shop.sales"} }

func TestAMessageGoesBackAsItCame(t *testing.T) {
	n := start(t)
	const eu = `"type":"function","function":{"name":"shop_sales","arguments":"{\"region\":\"eu\"}"}`
	const call = `"tool_calls":[{"index":0,"id":"c1",` + eu + `}]`
	const called = `"role":"assistant","tool_calls":[{"id":"c1",` + eu + `}]`
	const signed = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	for name, c := range map[string]struct {
		reply modeltest.Reply
		want  string
	}{
		"no content": {deltas("tool_calls", `{"role":"assistant","content":null,`+call+`}`), `{"content":"",` + called + `}`},
		"reasoning": {
			deltas("tool_calls", `{"role":"assistant","reasoning_content":"hm"}`, `{"role":"assistant","reasoning_content":"hm"}`, `{"reasoning_content":null,`+call+`}`),
			`{"content":"","reasoning_content":"hmhm",` + called + `}`,
		},
		"a signature for each call, and no index": {
			deltas("stop", `{"tool_calls":[{"id":"c1",`+eu+`,`+signed+`}]}`, `{"tool_calls":[{`+signed+`}]}`, `{"tool_calls":[{"id":"c2",`+eu+`}]}`),
			`{"role":"assistant","content":"","tool_calls":[{"id":"c1",` + eu + `,` + signed + `},{"id":"c2",` + eu + `}]}`,
		},
		"no ids": {
			deltas("stop", `{"tool_calls":[{"id":"",`+eu+`},{"function":{"name":"shop_sales","arguments":{"region":"eu"}}}]}`),
			`{"role":"assistant","content":"","tool_calls":[{"id":"call00000",` + eu + `},{"id":"call00001",` + eu + `}]}`,
		},
		"blocks of thought in pieces": {
			deltas("tool_calls", `{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"}]}`, `{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"}]}`,
				`{"reasoning_details":[{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}],`+call+`}`),
			`{"content":"","reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"},
				{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}],` + called + `}`,
		},
		"content in parts": {
			deltas("tool_calls", `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]}`,
				`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"b"}]}]}`, `{"content":"Looking",`+call+`}`),
			`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"ab"}]},{"type":"text","text":"Looking"}],` + called + `}`,
		},
	} {
		model := modeltest.Start(t, c.reply, modeltest.Answer("7"))
		n.addAgent(name, model, withSales)
		if got := n.outcome(n.begin(n.addJob(jobOf(name, name)).ID)); got.Result != "7" {
			t.Fatalf("%s: %+v", name, got)
		}
		second := model.Requests()[1]
		sameJSON(t, name, second.Body["messages"].([]any)[1], c.want)
		holds(t, string(second.Messages[len(second.Messages)-1].Content), "eu sold 7")
	}
}

func TestEachWayOfAnsweringGivesTheResult(t *testing.T) {
	n := start(t)
	const shown = "Wrap it so:\n<think>\nplan\n</think>\nand go on."
	for name, c := range map[string]struct {
		reply modeltest.Reply
		want  string
	}{
		"parts":       {deltas("stop", `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"All "}]}`, `{"content":"well"}`), "All well"},
		"eos":         {deltas("eos", `{"content":"All well"}`), "All well"},
		"only done":   {deltas("", `{"content":"All well"}`), "All well"},
		"think":       {modeltest.Answer("\n<thi", "nk>\nhm\n</th", "ink>\n\nAll well"), "All well"},
		"opened":      {modeltest.Answer("hm\n</think>\n\nAll well"), "All well"},
		"run on":      {modeltest.Answer("Let me see.\nNothing failed.</think>All well"), "All well"},
		"names a tag": {modeltest.Answer("It ends at </think> or <think>."), "It ends at </think> or <think>."},
		"shows one":   {modeltest.Answer(shown), shown},
		"comments": {func(s *modeltest.Stream) {
			_, _ = io.WriteString(s, ": wait\r\n\r\nevent: message\r\ndata:"+`{"choices":[{"delta":{"content":"All well"},"finish_reason":"stop"}],"error":null}`)
		}, "All well"},
		"no stream": {func(s *modeltest.Stream) {
			_, _ = io.WriteString(s, "{\n"+`"choices":[{"message":{"role":"assistant","content":"All well"},"finish_reason":"stop"}]}`)
		}, "All well"},
	} {
		n.addAgent(name, modeltest.Start(t, c.reply))
		if got := n.outcome(n.begin(n.addJob(jobOf(name, name)).ID)); got.Status != scheduler.Success || got.Result != c.want {
			t.Errorf("%s: %s, %q, %s", name, got.Status, got.Result, got.Error)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	n := start(t)
	busy := func(status int, after string) modeltest.Reply {
		return func(s *modeltest.Stream) {
			s.Header().Set("Retry-After", after)
			modeltest.Fail(status, "slow down")(s)
		}
	}
	run := func(name string, replies ...modeltest.Reply) (scheduler.ID, *modeltest.Server) {
		model := modeltest.Start(t, replies...)
		n.addAgent(name, model, withSales)
		return n.begin(n.addJob(jobOf(name, name)).ID), model
	}
	past := time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat)
	id, _ := run("goes on", modeltest.CallTools(modeltest.Call{Name: "shop_sales", Arguments: `{"region":"eu"}`}), busy(429, "0"), busy(503, past), modeltest.Answer("7"))
	if got := n.outcome(id); got.Result != "7" || got.Attempt != 1 || strings.Count(n.log(id), "calling") != 1 {
		t.Errorf("got %+v, with the log\n%s", got, n.log(id))
	}
	for name, c := range map[string]struct {
		reply    modeltest.Reply
		requests int
		says     string
	}{
		"always":   {busy(429, "0"), 4, "HTTP 429"},
		"too long": {busy(429, "3600"), 1, "slow down (the server asks to wait 1h0m0s)"},
		"refused":  {busy(401, "0"), 1, "HTTP 401"},
	} {
		id, model := run(name, c.reply)
		if got := n.outcome(id); !strings.Contains(got.Error, c.says) || len(model.Requests()) != c.requests {
			t.Errorf("%s: %q after %d requests", name, got.Error, len(model.Requests()))
		}
	}

	id, model := run("waits", busy(429, "240"))
	testserver.Eventually(t, "the run waits", func() bool { return strings.Contains(n.log(id), "waiting as the server asks for=4m0s") })
	n.ok(n.Cancel(n.ctx, id))
	if got := n.outcome(id); got.Status != scheduler.Cancelled || len(model.Requests()) != 1 {
		t.Errorf("got %s after %d requests", got.Status, len(model.Requests()))
	}
}

func TestExtraFieldsAndAzuresAddress(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("ok"))
	a := n.addAgent("a", model, func(d *agent.Definition) {
		d.BaseURL += "/chat/completions?api-version=2024-10-21"
		d.ExtraBody = "{\n\"stream_options\": null, \"max_tokens\": 4096, \"thinking\": {\"type\": \"enabled\"}}"
	})
	holds(t, a.BaseURL, "/v1?api-version=2024-10-21")
	holds(t, n.outcome(n.begin(n.addJob(jobOf("j", "a")).ID)).Result, "ok")
	request := model.Requests()[0]
	sameJSON(t, "the request", request.Body,
		`{"model":"m","stream":true,"messages":[{"role":"user","content":"Write."}],"max_tokens":4096,"thinking":{"type":"enabled"}}`)
	if request.Query != "api-version=2024-10-21" || request.Header.Get("Api-Key") != modeltest.Key {
		t.Errorf("got %s with %v", request.Query, request.Header)
	}

	for extra, says := range map[string]string{
		"max_tokens: 5": "must be a JSON object", "[1]": "must be a JSON object", "{} {}": "must be a JSON object", `{"stream":false}`: "must not have stream",
		`{"a":"` + strings.Repeat("a", 9000) + `"}`: "must be at most",
	} {
		d := a.Definition
		d.ExtraBody = extra
		n.refused(problem.Invalid, "extra_body: "+says)(n.agents.Update(n.ctx, a.ID, 0, d))
	}
	a.BaseURL += "&api-key=k"
	n.refused(problem.Invalid, "no query but api-version")(n.agents.Update(n.ctx, a.ID, 0, a.Definition))
}
