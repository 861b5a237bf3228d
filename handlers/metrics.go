package handlers

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

// metricsRoutes serves a registry of its own, so that a program that mounts Belfry keeps the global one.
func (s *Server) metricsRoutes() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Scheduler.Collectors()...)
	registry.MustRegister(s.Alerts, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "belfry"}))
	registry.MustRegister(collectors.NewGoCollector())
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	})
	scrapers := &scrapers{access: s.Access, admittedAt: map[[sha256.Size]byte]time.Time{}}
	s.engine.GET(s.BasePath+"/metrics", func(c *gin.Context) {
		c.Header("Cache-Control", "no-store")
		err := scrapers.admit(c.Request)
		if err == nil {
			metrics.ServeHTTP(c.Writer, c.Request)
			return
		}
		if problem.Is(err, problem.Unauthenticated) {
			c.Header("WWW-Authenticate", "Bearer")
		}
		refusal := s.refusal(c, err)
		c.String(c.Writer.Status(), "%s\n", refusal)
	})
}

// scrapers remembers who has been scraping. Tokens are checked in SQL, and the metrics must still
// be able to say that SQL is down.
type scrapers struct {
	access     *rbac.Service
	mu         sync.Mutex
	admittedAt map[[sha256.Size]byte]time.Time
}

const (
	scraperMemory = 5 * time.Minute
	tokenTimeout  = 2 * time.Second
)

func (s *scrapers) admit(r *http.Request) error {
	token, err := web.BearerToken(r)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), tokenTimeout)
	defer cancel()
	principal, err := s.access.ByToken(ctx, token)
	if err == nil {
		err = web.Require(principal, rbac.JobList)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.admittedAt, func(_ [sha256.Size]byte, at time.Time) bool { return time.Since(at) > scraperMemory })
	digest := sha256.Sum256([]byte(token))
	if _, known := s.admittedAt[digest]; err == nil || known && problem.Is(err, problem.Unavailable) {
		s.admittedAt[digest] = time.Now()
		return nil
	}
	if !errors.Is(err, context.Canceled) {
		delete(s.admittedAt, digest)
	}
	return err
}
