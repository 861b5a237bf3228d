package handlers

import (
	"cmp"
	"context"
	"net/http"
	"regexp"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/once"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// requestKey is what the script makes up for each change, and repeats until it has had an answer.
var requestKey = regexp.MustCompile(`^[0-9a-f]{32}$`)

// stayed is the outcome of a change that led to no other page. Any other outcome is an address.
const stayed = "stayed"

// serveOnce serves a change, unless it has been made under the same key. While Redis is down every
// request is served, since people must still be able to put things right.
func (s *Server) serveOnce(c *gin.Context, serve func(*gin.Context) error) error {
	viewer, key := viewerOf(c), c.GetHeader("Belfry-Once")
	if !viewer.Route.Changes() || !viewer.SignedIn() || !viewer.Health.Redis || !requestKey.MatchString(key) {
		return serve(c)
	}
	// A change that was cut short with its connection could have been made without our knowing.
	ctx := context.WithoutCancel(c.Request.Context())
	c.Request = c.Request.WithContext(ctx)
	request := once.Named(s.Stores, viewer.UserID()+":"+key)
	first, outcome, err := request.Begin(ctx)
	switch {
	case err != nil:
		return serve(c)
	case !first:
		return s.answerAgain(c, outcome)
	}
	if err = serve(c); err == nil {
		outcome = outcomeOf(c)
	}
	_ = request.Finish(ctx, outcome) // If this fails, a repeat is told that the outcome is not known.
	return err
}

// outcomeOf is empty for an answer that changed nothing, such as a refused form or a search.
func outcomeOf(c *gin.Context) string {
	header := c.Writer.Header()
	if c.Writer.Status() >= http.StatusBadRequest || header.Get("HX-Redirect") == "" && header.Get("HX-Trigger") == "" {
		return ""
	}
	return cmp.Or(header.Get("HX-Redirect"), stayed)
}

func (s *Server) answerAgain(c *gin.Context, outcome string) error {
	already := phrase.New("That was done the first time, so it was not done again.")
	switch outcome {
	case "":
		return refreshOnConflict(c, problem.New(problem.Conflict, "that was sent before, and may still be under way: see whether it is done before you try again"))
	case stayed:
		return s.done(c, already)
	}
	return s.redirect(c, outcome, already)
}
