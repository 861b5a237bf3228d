package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

const (
	tokenScheme = "token"
	bodyTimeout = 30 * time.Second
)

// operation declares one call.
type operation struct {
	id, route, summary string // The route is like "GET /jobs/{id}".
	needs              rbac.Permission
	status             int // The HTTP status when the call succeeds.
}

type answer[T any] struct{ Body T }

// serve adds an operation that answers with a body.
func serve[In, Out any](s *server, op operation, call func(context.Context, In) (Out, error)) {
	huma.Register(s.api, s.describe(op), func(ctx context.Context, in *In) (*answer[Out], error) {
		body, err := call(ctx, *in)
		if err != nil {
			return nil, s.explain(ctx, err)
		}
		return &answer[Out]{body}, nil
	})
}

// serveEmpty adds an operation that answers 204.
func serveEmpty[In any](s *server, op operation, call func(context.Context, In) error) {
	huma.Register(s.api, s.describe(op), func(ctx context.Context, in *In) (*struct{}, error) {
		if err := call(ctx, *in); err != nil {
			return nil, s.explain(ctx, err)
		}
		return nil, nil
	})
}

// serveDelete adds an operation that deletes what its path names.
func serveDelete(s *server, op operation, remove func(context.Context, scheduler.ID) error) {
	serveEmpty(s, op, func(ctx context.Context, in ByID) error {
		id, err := in.parseID()
		if err != nil {
			return err
		}
		return remove(ctx, id)
	})
}

func (s *server) describe(op operation) huma.Operation {
	method, path, _ := strings.Cut(op.route, " ")
	bodyLimit := int64(web.BodyLimit)
	if op.needs == rbac.WorkerConnect {
		bodyLimit = protocol.BodyLimit
	} else if op == applyJobs {
		bodyLimit = applyBodyLimit
	}
	return huma.Operation{
		MaxBodyBytes: bodyLimit + 1, // readJSON words the refusal.
		OperationID:  op.id, Method: method, Path: path, Summary: op.summary, DefaultStatus: op.status,
		Tags:     []string{strings.Split(path, "/")[1]},
		Security: []map[string][]string{{tokenScheme: {string(op.needs)}}},
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			c := humagin.Unwrap(ctx)
			err := s.admit(c, op.needs)
			if body := ctx.Operation().RequestBody; err == nil && body != nil && body.Content["application/json"] != nil {
				err = readJSON(c, body.Required, bodyLimit)
			}
			if err != nil {
				writeProblem(c, s.explain(c.Request.Context(), err))
				return
			}
			next(ctx)
		}},
	}
}

// readJSON leaves huma a body that is one JSON value within the limit, or none.
func readJSON(c *gin.Context, required bool, limit int64) error {
	// A test's recorder has no deadlines.
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	if err != nil {
		return web.Unreadable(err)
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF")) // Windows tools begin a file with it.
	if text := string(bytes.TrimSpace(body)); text == "" || text == "null" {
		if required {
			return problem.New(problem.Invalid, "this call needs a JSON body")
		}
		body = nil
	} else if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(body, new(json.RawMessage))); bad {
		return problem.New(problem.Invalid, "the body is not valid JSON at byte %d: %s", syntax.Offset, syntax.Error())
	}
	if !utf8.Valid(body) { // Decoding would quietly replace the bytes.
		return problem.New(problem.Invalid, "the body is not UTF-8 text")
	}
	c.Request.Body = io.NopCloser(bytes.NewReader(body))
	c.Request.Header = c.Request.Header.Clone()
	c.Request.Header.Set("Content-Type", "application/json") // curl -d calls any body a form.
	return nil
}
