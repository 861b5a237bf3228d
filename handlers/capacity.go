package handlers

import (
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/belfry/belfry/handlers/internal/api"
)

// capacity bounds the requests that are being served, in Belfry's own server or a program's. Live
// logs and workers' polls cannot take the places that pages need, and pages leave some connections for the probes.
type capacity struct{ pages, streams, polls *semaphore.Weighted }

func newCapacity(connections int) capacity {
	return capacity{
		pages: semaphore.NewWeighted(int64(connections / 4)), streams: semaphore.NewWeighted(int64(connections / 2)),
		polls: semaphore.NewWeighted(int64(connections * 3 / 8)), // They count among the streams, and leave some to live logs.
	}
}

// serveIfRoom serves a request, or refuses it at once if too many of its kind are being served.
func (s *Server) serveIfRoom(w http.ResponseWriter, r *http.Request) {
	places := s.capacity.pages
	switch path := strings.TrimPrefix(r.URL.Path, s.BasePath); {
	case api.IsPoll(r.Method, path):
		if !s.capacity.polls.TryAcquire(1) {
			refuseAsBusy(w)
			return
		}
		defer s.capacity.polls.Release(1)
		places = s.capacity.streams
	case r.Method != http.MethodGet || r.ContentLength != 0:
	case path == "/healthz" || path == "/readyz":
		s.engine.ServeHTTP(w, r)
		return
	case strings.HasSuffix(path, "/stream"):
		places = s.capacity.streams
	}
	if !places.TryAcquire(1) {
		refuseAsBusy(w)
		return
	}
	defer places.Release(1)
	s.engine.ServeHTTP(w, r)
}

func refuseAsBusy(w http.ResponseWriter) {
	// The server would otherwise hold the connection until the rest of the body has come.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now())
	w.Header().Set("Connection", "close")
	w.Header().Set("Retry-After", "1")
	http.Error(w, "Belfry is serving too many requests: try again in a moment", http.StatusServiceUnavailable)
}
