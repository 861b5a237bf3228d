package remote_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
)

// clientOf gives a client of a server that describes itself as Belfry, and serves every other call as given.
func clientOf(t *testing.T, serve http.HandlerFunc) *remote.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/openapi.json" {
			_, _ = io.WriteString(w, `{"info": {"title": "Belfry"}}`)
			return
		}
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := remote.New(remote.Config{Servers: []string{server.URL}, Token: "token", Patience: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestOnlyARepeatableChangeIsSentAgain(t *testing.T) {
	for _, repeatable := range []bool{false, true} {
		var arrivals atomic.Int64
		client := clientOf(t, func(http.ResponseWriter, *http.Request) {
			if arrivals.Add(1) == 1 {
				panic(http.ErrAbortHandler)
			}
		})
		err := client.Call(t.Context(), remote.Request{Method: http.MethodPost, Path: "/import", Repeatable: repeatable}, nil)
		if repeatable && (err != nil || arrivals.Load() != 2) || !repeatable && (!errors.Is(err, remote.ErrOutcomeUnknown) || arrivals.Load() != 1) {
			t.Errorf("repeatable is %t: it arrived %d times, and gave %v", repeatable, arrivals.Load(), err)
		}
	}
}

func TestARedirectOfACallIsNotFollowed(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			t.Error("the redirect was followed")
			return
		}
		http.Redirect(w, r, "/login?state=private", http.StatusTemporaryRedirect)
	})
	if err := client.Get(t.Context(), "/jobs", nil, nil); err == nil || !strings.Contains(err.Error(), "/login, which is not followed") {
		t.Errorf("got %v", err)
	}
}

func TestARefusalIsOneLineWithoutCodes(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusConflict)
		_, _ = io.WriteString(w, `{"detail": "one\n\u001b[2Jtwo"}`)
	})
	if err := client.Get(t.Context(), "/jobs", nil, nil); !remote.Refused(err, http.StatusConflict) || err.Error() != "one two" {
		t.Errorf("got %q", err)
	}
}
