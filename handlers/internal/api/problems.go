package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/problem"
)

func newProblem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

func fromRefusal(refusal *problem.Error) *huma.ErrorModel {
	model := newProblem(web.Status(refusal), refusal.Error())
	for _, field := range refusal.Fields {
		model.Add(&huma.ErrorDetail{Location: field.Name, Message: field.Message.String()})
	}
	return model
}

// renameFields has a refusal blame inputs by the names that they have in the API.
func renameFields(err error, names map[string]string) error {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		for i, field := range refusal.Fields {
			refusal.Fields[i].Name = cmp.Or(names[field.Name], field.Name)
		}
	}
	return err
}

// explain gives what may be said of an error. Anything unforeseen goes to the log instead.
func (s *server) explain(ctx context.Context, err error) *huma.ErrorModel {
	refusal, foreseen := web.Refusal(err)
	if !foreseen && ctx.Err() == nil {
		s.Log.Error("an API call failed", "error", err)
	}
	return fromRefusal(refusal)
}

func writeProblem(c *gin.Context, model *huma.ErrorModel) {
	if model.Status == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.Header("Content-Type", "application/problem+json")
	c.AbortWithStatusJSON(model.Status, model)
}

func (s *server) recoverPanic(c *gin.Context) {
	defer func() {
		if cause := recover(); cause == any(http.ErrAbortHandler) {
			panic(cause)
		} else if cause != nil {
			writeProblem(c, s.explain(c.Request.Context(), fmt.Errorf("panic: %v\n%s", cause, debug.Stack())))
		}
	}()
	c.Next()
}
