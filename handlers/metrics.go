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
	"github.com/belfry/belfry/internal/base/authority"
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
		groups, err := scrapers.admit(c.Request)
		switch {
		case err != nil:
		case groups.All():
			metrics.ServeHTTP(c.Writer, c.Request)
		default:
			err = s.serveJobMetrics(c, groups)
		}
		if err == nil {
			return
		}
		if problem.Is(err, problem.Unauthenticated) {
			c.Header("WWW-Authenticate", "Bearer")
		}
		refusal := s.refusal(c, err)
		c.String(c.Writer.Status(), "%s\n", refusal)
	})
}

// serveJobMetrics is for a token that may list only some groups' jobs.
func (s *Server) serveJobMetrics(c *gin.Context, groups authority.Groups) error {
	collector, err := s.Scheduler.JobMetrics(authority.With(c.Request.Context(), authority.Reader(groups)))
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	if err := registry.Register(collector); err != nil {
		return err
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(c.Writer, c.Request)
	return nil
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

// admit gives the groups whose metrics a request may read. Only those who read all are remembered.
func (s *scrapers) admit(r *http.Request) (authority.Groups, error) {
	token, err := web.BearerToken(r)
	if err != nil {
		return authority.Groups{}, err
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
	groups := principal.GroupsFor(rbac.JobList)
	if _, known := s.admittedAt[digest]; err == nil && groups.All() || known && problem.Is(err, problem.Unavailable) {
		s.admittedAt[digest] = time.Now()
		return authority.AllGroups(), nil
	}
	if !errors.Is(err, context.Canceled) {
		delete(s.admittedAt, digest)
	}
	return groups, err
}
