package handlers

import (
	"cmp"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

// handle serves a route to those whom it allows. By then the request's context holds the viewer
// and the audit trail's actor, and c.Request.PostForm is read.
func (s *Server) handle(route views.Route, serve func(*gin.Context) error) {
	s.routes = append(s.routes, route)
	s.engine.Handle(route.Method, s.BasePath+route.Pattern, s.guarded(route, serve))
}

func (s *Server) guarded(route views.Route, serve func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		c.Header("Belfry-Portal", "true") // Tells the script our answers from a proxy's.
		c.Header("Cache-Control", "no-store")
		c.Header("Vary", "HX-Request-Type, HX-Target")
		c.Request = c.Request.WithContext(views.WithViewer(c.Request.Context(), s.newViewer(c, route)))
		defer func() {
			if reason := recover(); reason != nil {
				s.fail(c, fmt.Errorf("panic: %v\n%s", reason, debug.Stack()))
			}
		}()
		err := s.admit(c, route)
		if err == nil {
			err = s.serveOnce(c, serve)
		} else if viewer := viewerOf(c); route.Pattern == views.OverviewRoute.Pattern && viewer.SignedIn() && !route.Allows(viewer) {
			err = s.goHome(c, phrase.Phrase{}) // Signing in and the logo lead here, whatever the role.
		}
		if err != nil {
			s.fail(c, err)
		}
	}
}

func (s *Server) admit(c *gin.Context, route views.Route) error {
	if s.crossOrigin.Check(c.Request) != nil {
		return problem.New(problem.Forbidden, "this request came from another site")
	}
	viewer := viewerOf(c)
	principal, signInErr := s.signedIn(c, !polling(c))
	if signInErr == nil && drawnForAnother(c, principal) {
		if route.Method != http.MethodGet && route.Pattern != views.SignInRoute.Pattern {
			s.warnNextPage(c, notDoneFor(principal))
		}
		principal, signInErr = rbac.Principal{}, signInEnded()
	}
	viewer.Principal = principal
	c.Request = c.Request.WithContext(authority.With(c.Request.Context(), web.AuthorityOf(principal, route.Needs...)))
	s.noteFreezes(c)
	switch {
	case route.Allows(viewer):
	case signInErr != nil:
		return signInErr
	default:
		return notAllowed()
	}
	if viewer.ReadOnly && route.Changes() {
		return problem.ReadOnly()
	}
	actor := audit.Actor{Name: principal.Name, UserID: principal.UserID, Via: audit.Portal, Address: c.ClientIP()}
	c.Request = c.Request.WithContext(audit.WithActor(c.Request.Context(), actor))

	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, cmp.Or(route.BodyLimit, web.BodyLimit))
	if err := c.Request.ParseForm(); err != nil {
		return web.Unreadable(err)
	}
	return nil
}

// goHome leads a viewer who is signed in to the first section that they may see. Everyone has an account.
func (s *Server) goHome(c *gin.Context, message phrase.Phrase) error {
	home, _ := views.Home(c.Request.Context())
	return s.goTo(c, home, message)
}

func notAllowed() error { return problem.New(problem.Forbidden, "your role does not allow this") }

// polling reports whether the page asked by itself, which does not prolong a sign-in.
func polling(c *gin.Context) bool { return c.GetHeader("Belfry-Poll") != "" }
