package builtin_test

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/jobtest"
)

func TestWhatAReplyComesTo(t *testing.T) {
	type request = builtin.Request
	long := strings.Repeat("x", 4093)
	for name, c := range map[string]struct {
		request           request
		status            int
		charset, body     string
		result, errorText string
	}{
		"the start is the result": {body: "\uFEFF[1, 2]\n", result: "[1, 2]"},
		"an empty reply":          {result: "HTTP 200 OK"},
		"a halved character":      {body: long + "x完成", charset: "iso-8859-1", result: long + "x…"},
		"a halved secret":         {request: request{Authorization: "Bearer hunter2"}, body: long + "hunter2 more", result: long + "********…"},
		"more is kept":            {request: request{KeepReply: "1MiB"}, body: long + long, result: long + long},
		"nothing is kept":         {request: request{KeepReply: "none"}, body: "a new token", result: "HTTP 200 OK"},
		"not text":                {request: request{Authorization: "hunter2"}, body: "h\x00u\x00n\x00t\x00e\x00r\x002\x00", result: "HTTP 200 OK"},
		"another charset":         {request: request{SuccessText: "完成"}, charset: "GBK", body: "\xcd\xea\xb3\xc9 3 times", result: "完成 3 times"},
		"escaped in JSON":         {request: request{SuccessText: `"完成"`}, body: `"\u5b8c\u6210"`, result: `"\u5b8c\u6210"`},
		"a listed status":         {request: request{SuccessStatuses: "2XX，404 - 410"}, status: 409, body: "done before", result: "done before"},
		"an unlisted status":      {request: request{SuccessStatuses: "201"}, body: "no", errorText: "HTTP 200 OK: no"},
		"no success text": {
			request: request{SuccessText: `"code":0`}, body: `{"code":500}`, errorText: `HTTP 200 OK, but the answer lacks the success text: {"code":500}`,
		},
		"failure text at the end": {
			request: request{SuccessText: "x", FailureText: "ERROR"}, body: strings.Repeat(long, 20) + "ERROR",
			errorText: "HTTP 200 OK, but the answer has the failure text: " + long[:1024] + "…",
		},
		"a bad list": {
			request:   request{SuccessStatuses: "299-200"},
			errorText: "invalid params: success_statuses: must list statuses from 200 to 599, such as 2xx, 304, 404-410",
		},
	} {
		server := newWitness(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset="+cmp.Or(c.charset, "utf-8"))
			w.WriteHeader(cmp.Or(c.status, http.StatusOK))
			_, _ = io.WriteString(w, c.body)
		})
		c.request.URL = server.URL
		if got := jobtest.Run(t, allowing(t, server.URL), c.request); got.Text != c.result || fmt.Sprint(got.Err) != cmp.Or(c.errorText, "<nil>") {
			t.Errorf("%s: got %q and %v", name, got.Text, got.Err)
		}
	}
}

func TestAReplyIsJudgedAsTextWhateverCompressionTheJobAsksFor(t *testing.T) {
	server := newWitness(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			_, _ = io.WriteString(w, "plain ERROR")
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, "packed ERROR")
		_ = packed.Close()
	})
	for accepted, want := range map[string]string{"gzip, deflate, br": "packed ERROR", "identity": "plain ERROR"} {
		request := builtin.Request{URL: server.URL, FailureText: "ERROR", Headers: map[string]string{"accept-encoding": accepted}}
		if got := jobtest.Run(t, allowing(t, server.URL), request); !strings.HasSuffix(fmt.Sprint(got.Err), "has the failure text: "+want) {
			t.Errorf("%s: got %v", accepted, got.Err)
		}
	}
}

func TestAnEndlessReplyFailsAndALongOneDoesNot(t *testing.T) {
	const mebibytes = 65
	chunk := []byte(strings.Repeat("x", 1<<20))
	server := newWitness(t, func(w http.ResponseWriter, r *http.Request) {
		endless := r.URL.Path == "/endless"
		if !endless {
			w.Header().Set("Content-Length", strconv.Itoa(mebibytes<<20))
		}
		for sent := 0; r.Context().Err() == nil && (endless || sent < mebibytes); sent++ {
			_, _ = w.Write(chunk)
		}
	})
	long := jobtest.Run(t, allowing(t, server.URL), builtin.Request{URL: server.URL + "/long"})
	endless := jobtest.Run(t, allowing(t, server.URL), builtin.Request{URL: server.URL + "/endless"})
	if long.Err != nil || !strings.Contains(fmt.Sprint(endless.Err), "cut off") {
		t.Errorf("got %v and %v", long.Err, endless.Err)
	}
}

func TestARedirectThatWouldDropTheMethodOrBodyFails(t *testing.T) {
	for _, c := range []struct {
		request builtin.Request
		status  int
		want    string
		calls   int
	}{
		{builtin.Request{Method: "POST"}, 302, "/login, which would turn the POST into a GET", 1},
		{builtin.Request{Method: "DELETE"}, 301, "which would turn the DELETE into a GET", 1},
		{builtin.Request{Method: "PUT", Body: "hi"}, 303, "which would turn the PUT into a GET", 1},
		{builtin.Request{Body: "hi"}, 302, "which would drop the body", 1},
		{builtin.Request{Method: "POST", SuccessStatuses: "303"}, 303, "<nil>", 1},
		{builtin.Request{Method: "POST", Body: "hi"}, 308, "<nil>", 2},
		{builtin.Request{Method: "HEAD"}, 302, "<nil>", 2},
		{builtin.Request{}, 302, "<nil>", 2},
	} {
		server := newWitness(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login?ticket=t0p", c.status)
			}
		})
		c.request.URL = server.URL + "/task"
		got := jobtest.Run(t, allowing(t, server.URL), c.request)
		server.Close()
		if !strings.Contains(fmt.Sprint(got.Err), c.want) || got.Permanent != (got.Err != nil) || len(server.seen) != c.calls {
			t.Errorf("%s and %d: got %v after %q", c.request.Method, c.status, got.Err, server.seen)
		}
	}
}
