// Package handlers serves the portal over HTTP. A route reads a request, makes a service call and
// renders a view; it returns any error, which one adapter presents.
package handlers

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/api"
	"github.com/belfry/belfry/internal/base/connlimit"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/views"
)

// Config is what a Server needs.
type Config struct {
	Scheduler      *scheduler.Scheduler
	Agents         *agent.Service
	Access         *rbac.Service
	Alerts         *alert.Service
	Executors      *executor.Service
	Stores         *stores.Stores
	Host           Host
	Provider       *openid.Provider // Nil without single sign-on.
	PublicURL      string           // With the base path. Empty if it is not known.
	BasePath       string           // Such as "/jobs". Requests arrive with it.
	Version        string
	TrustedProxies []string // Addresses or ranges whose X-Forwarded-For is believed.
	Log            *slog.Logger
}

// Server serves the pages, the probes and the JSON API.
type Server struct {
	Config
	engine      *gin.Engine
	routes      []views.Route
	crossOrigin *http.CrossOriginProtection
	capacity    capacity

	open         context.Context // Ends when streams must.
	closeStreams context.CancelFunc
	readings     sync.Map // It maps a readingKey to its *sharedReading.
}

// New builds the route table.
func New(config Config) (*Server, error) {
	config.BasePath = strings.TrimSuffix(config.BasePath, "/")
	defer hushGin()()
	s := &Server{Config: config, engine: gin.New(), crossOrigin: http.NewCrossOriginProtection(), capacity: newCapacity(connlimit.Most())}
	s.engine.RedirectTrailingSlash = false // Gin's own prints each address in debug mode, a set-up link too.
	if err := s.engine.SetTrustedProxies(config.TrustedProxies); err != nil {
		return nil, fmt.Errorf("trusted proxies: %w", err)
	}
	s.open, s.closeStreams = context.WithCancel(context.Background())

	s.publicRoutes()
	s.signInRoutes()
	s.metricsRoutes()
	s.alertRoutes()
	s.overviewRoutes()
	s.jobRoutes()
	s.jobFormRoutes()
	s.jobActionRoutes()
	s.jobSelectionRoutes()
	s.jobRunRoutes()
	s.backfillRoutes()
	s.jobVersionRoutes()
	s.transferRoutes()
	s.executionRoutes()
	s.taskRoutes()
	s.runRoutes()
	s.logRoutes()
	s.nodeRoutes()
	s.handlerRoutes()
	s.agentRoutes()
	s.calendarRoutes()
	s.secretRoutes()
	s.poolRoutes()
	s.groupLimitRoutes()
	s.freezeRoutes()
	s.userRoutes()
	s.tokenRoutes()
	s.roleRoutes()
	s.mappingRoutes()
	s.auditRoutes()
	s.accountRoutes()

	api.Mount(s.engine, api.Config{
		Scheduler: config.Scheduler, Agents: config.Agents, Access: config.Access, Alerts: config.Alerts, Executors: config.Executors,
		Stores: config.Stores, BasePath: config.BasePath, Version: config.Version, Log: config.Log,
	})
	s.engine.NoRoute(s.guarded(views.Route{Method: http.MethodGet, Needs: []rbac.Permission{views.Anyone}}, s.noRoute))
	return s, nil
}

var ginMode sync.Mutex

// hushGin keeps Gin from printing every route to stdout as it is added. Gin's only switch is global
// and belongs to the program that mounts Belfry, so it is put back.
func hushGin() (restore func()) {
	ginMode.Lock()
	if !gin.IsDebugging() {
		return ginMode.Unlock
	}
	gin.SetMode(gin.ReleaseMode)
	return func() {
		gin.SetMode(gin.DebugMode)
		ginMode.Unlock()
	}
}

// noRoute forgives a final slash too many, or the one that the start page lacks.
func (s *Server) noRoute(c *gin.Context) error {
	address := *c.Request.URL
	if address.Path == s.BasePath+"/" || address.Path != s.BasePath && !strings.HasSuffix(address.Path, "/") {
		return problem.New(problem.NotFound, "there is no page at this address")
	}
	address.Path = strings.TrimRight(address.Path, "/")
	c.Redirect(http.StatusTemporaryRedirect, s.withinPortal(address.String()))
	return nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	if r.Method == http.MethodHead { // Gin would not route it. The HTTP server leaves the body out.
		r = r.Clone(r.Context())
		r.Method = http.MethodGet
	}
	if !s.serveExecutor(w, r) {
		s.serveIfRoom(w, r)
	}
}

// Routes gives the routes that have a guard, and all that Gin serves, so that tests can cover each one.
func (s *Server) Routes() ([]views.Route, gin.RoutesInfo) { return s.routes, s.engine.Routes() }

// Close ends the open log streams, which would otherwise hold up a shutdown.
func (s *Server) Close() { s.closeStreams() }

// Icons are data URLs in the style sheet.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
