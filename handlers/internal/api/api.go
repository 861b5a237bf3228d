// Package api is the JSON API. An operation turns a request into a service call, and its answer
// into the shapes that scripts depend on.
package api

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/singleflight"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/executor"
)

// Config is what the API needs.
type Config struct {
	Scheduler *scheduler.Scheduler
	Agents    *agent.Service
	Access    *rbac.Service
	Alerts    *alert.Service
	Executors *executor.Service
	Stores    *stores.Stores
	BasePath  string // Such as "/jobs". Requests arrive with it.
	Version   string
	Log       *slog.Logger
}

type server struct {
	Config
	api     huma.API
	lookups singleflight.Group // It joins the look-ups of one worker's token that overlap.
}

// Mount serves everything under BasePath/api/v1.
func Mount(engine *gin.Engine, config Config) {
	prefix := config.BasePath + "/api/v1"
	// With a router of its own, the API answers its own 404s and 405s, whatever the pages do.
	router := gin.New()
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	router.UseRawPath = true // The name of a role may hold a slash.
	router.NoRoute(func(c *gin.Context) {
		writeProblem(c, newProblem(http.StatusNotFound, "there is no such call; openapi.json lists them all"))
	})
	router.NoMethod(func(c *gin.Context) {
		writeProblem(c, newProblem(http.StatusMethodNotAllowed, "this address takes only "+c.Writer.Header().Get("Allow")))
	})

	s := &server{Config: config}
	routes := router.Group(prefix, s.recoverPanic)
	s.api = humagin.NewWithGroup(router, routes, s.humaConfig(prefix))
	s.handlerOperations()
	s.jobOperations()
	s.runOperations()
	s.workflowOperations()
	s.backfillOperations()
	s.versionOperations()
	s.transferOperations()
	s.applyOperations()
	s.executionOperations()
	s.taskOperations()
	s.taskListOperations()
	s.partOperations()
	s.historyOperations()
	s.timelineOperations()
	s.channelOperations()
	s.scheduleOperations()
	s.agentOperations()
	s.calendarOperations()
	s.secretOperations()
	s.poolOperations()
	s.groupLimitOperations()
	s.freezeOperations()
	s.mappingOperations()
	s.nodeOperations()
	s.executorOperations()
	s.workerOperations()
	s.userOperations()
	s.roleOperations()
	s.tokenOperations()
	s.auditOperations()

	// These hold nothing about the jobs, so they need no token.
	routes.GET("/openapi.json", s.serveDocument(s.api.OpenAPI().MarshalJSON))
	routes.GET("/jobs.schema.json", s.serveDocument(fileSchema))

	serve := func(c *gin.Context) {
		c.Header("Cache-Control", "no-store")
		// Only the outer engine knows which proxies to trust.
		ctx := audit.WithActor(c.Request.Context(), audit.Actor{Via: audit.API, Address: c.ClientIP()})
		router.ServeHTTP(c.Writer, c.Request.WithContext(ctx))
	}
	engine.Any(prefix, serve)
	engine.Any(prefix+"/*call", serve)
}

// serveDocument serves JSON that never changes.
func (s *server) serveDocument(write func() ([]byte, error)) gin.HandlerFunc {
	written := sync.OnceValues(write)
	return func(c *gin.Context) {
		document, err := written()
		if err != nil {
			writeProblem(c, s.explain(c.Request.Context(), err))
			return
		}
		c.Data(http.StatusOK, "application/json", document)
	}
}

func (s *server) humaConfig(prefix string) huma.Config {
	format := huma.Format{
		Marshal: func(w io.Writer, v any) error {
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			return encoder.Encode(v)
		},
		Unmarshal: func(data []byte, v any) error {
			decoder := json.NewDecoder(bytes.NewReader(data))
			decoder.UseNumber() // A float64 would round a large integer param.
			return blameNumber(decoder.Decode(v))
		},
	}
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Belfry", Version: s.Version},
			Servers: []*huma.Server{{URL: prefix}},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer),
				SecuritySchemes: map[string]*huma.SecurityScheme{tokenScheme: {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:       map[string]huma.Format{"application/json": format, "json": format},
		DefaultFormat: "application/json",
		Transformers:  []huma.Transformer{s.rewordValidation},
		// A misspelt filter must not widen a list, still less a deletion.
		RejectUnknownQueryParameters: true,
	}
}
