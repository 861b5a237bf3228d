package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// Handler is code that a job can run.
type Handler struct {
	Key          string         `json:"key"`
	Description  string         `json:"description"`
	Function     string         `json:"function" doc:"The Go function's name."`
	Formerly     []string       `json:"formerly" doc:"Earlier keys that still work."`
	ParamsSchema map[string]any `json:"params_schema" doc:"A JSON Schema."`
}

func presentHandler(h scheduler.Handler) Handler {
	return Handler{
		Key: h.Key, Description: h.Description, Function: h.Function,
		Formerly: append([]string{}, h.Formerly...), ParamsSchema: h.Params.JSONSchema(),
	}
}

func (s *server) handlerOperations() {
	serve(s, operation{"listHandlers", "GET /handlers", "List the handlers of all live nodes", rbac.JobList, http.StatusOK}, s.listHandlers)
	serve(s, operation{"getHandler", "GET /handlers/{key}", "Get a handler", rbac.JobList, http.StatusOK}, s.getHandler)
}

func (s *server) listHandlers(ctx context.Context, in Paging) (List[Handler], error) {
	all, err := s.Scheduler.Handlers(ctx)
	if err != nil {
		return List[Handler]{}, err
	}
	handlers, err := pageOf(all, in)
	return listOf(handlers, presentHandler), err
}

type byKey struct {
	Key string `path:"key"`
}

func (s *server) getHandler(ctx context.Context, in byKey) (Handler, error) {
	handler, err := s.Scheduler.Handler(ctx, in.Key)
	if err != nil {
		return Handler{}, err
	}
	return presentHandler(handler), nil
}
