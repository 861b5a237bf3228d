package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

// witness is a server that notes each request: method, path, body, secret, header and execution.
type witness struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func newWitness(t *testing.T, answer http.HandlerFunc) *witness {
	w := &witness{}
	w.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.seen = append(w.seen, strings.Join([]string{
			r.Method, r.URL.Path, string(body), r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.Referer(),
		}, "|"))
		w.mu.Unlock()
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(out, r, to, http.StatusTemporaryRedirect)
		} else if answer != nil {
			answer(out, r)
		}
	}))
	t.Cleanup(w.Close)
	return w
}

func (w *witness) expect(t *testing.T, want ...string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if fmt.Sprint(w.seen) != fmt.Sprint(want) {
		t.Errorf("the server saw %q, want %q", w.seen, want)
	}
}

func allowing(t *testing.T, prefixes ...string) *job.Handler[builtin.Request] {
	t.Helper()
	handler, err := builtin.HTTPRequest(prefixes)
	if err != nil {
		t.Fatal(err)
	}
	return handler
}

func post(url string) builtin.Request {
	return builtin.Request{
		URL: url, Method: "POST", Body: "hi",
		Headers: map[string]string{"x-key": "key-123"}, Authorization: "Bearer hunter2",
	}
}

func TestRequestSaysWhichAttemptItIs(t *testing.T) {
	headers := make(chan http.Header, 1)
	server := newWitness(t, func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		w.WriteHeader(http.StatusNoContent)
	})
	due := time.Date(2030, 1, 2, 8, 0, 0, 250e6, time.FixedZone("", 8*3600))
	got := jobtest.Run(t, allowing(t, server.URL), post(server.URL+"/a"),
		jobtest.ExecutionID("77"), jobtest.Attempt(2), jobtest.ScheduledAt(due))
	if got.Err != nil || got.Text != "HTTP 204 No Content" {
		t.Fatalf("got %+v", got)
	}
	server.expect(t, "POST|/a|hi|Bearer hunter2|key-123|")
	h := <-headers
	if h.Get("Idempotency-Key") != "77" || h.Get("Belfry-Attempt") != "2" || h.Get("Belfry-Scheduled-At") != "2030-01-02T00:00:00.25Z" {
		t.Errorf("got %v", h)
	}
}

func TestFailureQuotesTheBodyButNoCredential(t *testing.T) {
	padding := strings.Repeat("x", 1020)
	for body, want := range map[string]string{
		"":                                     "HTTP 503 Service Unavailable",
		"bad token hunter2, key key-123\n":     "HTTP 503 Service Unavailable: bad token ********, key ********",
		"no route /?day=monday&token=in-query": "HTTP 503 Service Unavailable: no route /?day=monday&token=********",
		padding + "hunter2" + padding:          "HTTP 503 Service Unavailable: " + padding + "********…",
	} {
		server := newWitness(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, body)
		})
		got := jobtest.Run(t, allowing(t, server.URL), post(server.URL+"/?day=monday&token=in-query"))
		if fmt.Sprint(got.Err) != want || got.Permanent {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestRedirectsKeepCredentialsAtHome(t *testing.T) {
	home, other := newWitness(t, nil), newWitness(t, nil)
	got := jobtest.Run(t, allowing(t, home.URL, other.URL), post(home.URL+"/a?to=/b?to="+other.URL+"/c?to="+home.URL+"/d"))
	if got.Err != nil {
		t.Fatal(got.Err)
	}
	home.expect(t, "POST|/a|hi|Bearer hunter2|key-123|", "POST|/b|hi|Bearer hunter2|key-123|", "POST|/d|hi|||")
	other.expect(t, "POST|/c|hi|||")
}

func TestRedirectsAreHeldToTheAllowList(t *testing.T) {
	for _, to := range []string{"/admin?ticket=t0p", "/hooks/../admin"} {
		server := newWitness(t, nil)
		got := jobtest.Run(t, allowing(t, server.URL+"/hooks"), builtin.Request{URL: server.URL + "/hooks?to=" + to})
		if want := "redirected to " + server.URL + "/admin, which is not under"; !got.Permanent || !strings.HasPrefix(got.Err.Error(), want) {
			t.Errorf("got %+v", got)
		}
		server.expect(t, "GET|/hooks||||")
	}
}

func TestRedirectLoopEnds(t *testing.T) {
	server := newWitness(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusTemporaryRedirect) })
	if got := jobtest.Run(t, allowing(t, server.URL), post(server.URL)); fmt.Sprint(got.Err) != "stopped after 10 redirects" {
		t.Errorf("got %v", got.Err)
	}
}

func TestBrokenConnectionIsNotResent(t *testing.T) {
	server := newWitness(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" {
			panic(http.ErrAbortHandler)
		}
	})
	handler := allowing(t, server.URL)
	warm := jobtest.Run(t, handler, builtin.Request{URL: server.URL + "/warm"})
	dropped := jobtest.Run(t, handler, builtin.Request{URL: server.URL + "/drop"})
	if warm.Err != nil || dropped.Err == nil || dropped.Permanent {
		t.Errorf("got %v, then %v", warm.Err, dropped.Err)
	}
	server.expect(t, "GET|/warm||||", "GET|/drop||||")
}

func TestCancelEndsTheRequest(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	server := newWitness(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel(job.ErrCancelled)
		<-r.Context().Done()
	})
	if got := jobtest.Run(t, allowing(t, server.URL), post(server.URL), jobtest.Context(ctx)); !errors.Is(got.Err, job.ErrCancelled) {
		t.Errorf("got %v", got.Err)
	}
}

func TestBadRequestIsNeverSent(t *testing.T) {
	server := newWitness(t, nil)
	url := server.URL + "/hooks"
	for want, p := range map[string]builtin.Request{
		"url: is not under":          {URL: server.URL + "/admin"},
		"headers: cannot set Host":   {URL: url, Headers: map[string]string{"host": "admin.test"}},
		"not a valid header name":    {URL: url, Headers: map[string]string{"a b": "c"}},
		`has "X-A" twice`:            {URL: url, Headers: map[string]string{"x-a": "1", "X-A": "2"}},
		"as well as the secret":      {URL: url, Headers: map[string]string{"authorization": "a"}, Authorization: "hunter2"},
		"authorization: must not co": {URL: url, Authorization: "a\r\nX-B: c"},
	} {
		if got := jobtest.Run(t, allowing(t, url), p); !got.Permanent || !strings.Contains(got.Err.Error(), want) {
			t.Errorf("got %v, want %s", got.Err, want)
		}
	}
	server.expect(t)
}
