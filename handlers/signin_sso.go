package handlers

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

// A browser drops a cookie of over 4 KiB, and the sign-in with it.
const longestNext = 1000

// flowCookie differs for each trip to the provider, so that two tabs can both be on one.
func flowCookie(state string) string { return "belfry_flow_" + state[:min(len(state), 8)] }

func (s *Server) ssoRoutes() {
	s.handle(views.BeginSSORoute, s.withProvider(s.beginSSO))
	s.handle(views.FinishSSORoute, s.withProvider(s.finishSSO))
}

func (s *Server) withProvider(serve func(*gin.Context) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		if s.Provider == nil {
			return problem.New(problem.NotFound, "single sign-on is not set up")
		}
		if strings.HasPrefix(s.PublicURL, "https:") {
			// The browser is at the public address, so its cookies are Secure whatever a proxy has left out.
			c.Request.Header.Set("X-Forwarded-Proto", "https")
		}
		return serve(c)
	}
}

// signInWays says how people sign in on this node.
func (s *Server) signInWays() views.SignInWays {
	if s.Provider == nil {
		return views.SignInWays{}
	}
	return views.SignInWays{SSO: true, NoPasswords: s.Provider.NoPasswords, Origin: strings.TrimSuffix(s.PublicURL, s.BasePath)}
}

// callback is the redirect URI. A false Host header misleads nobody, since the provider checks it.
func (s *Server) callback(c *gin.Context) string {
	return cmp.Or(s.PublicURL, web.Origin(c.Request)+s.BasePath) + views.FinishSSORoute.Pattern
}

func (s *Server) beginSSO(c *gin.Context) error {
	flow, next := openid.NewFlow(time.Now()), s.withinPortal(c.Query("next"))
	if len(next) > longestNext {
		next = s.BasePath + "/"
	}
	address, err := s.Provider.Begin(c.Request.Context(), flow, s.callback(c), c.Query("afresh") != "")
	if err != nil {
		return s.refuseSSO(c, err, next)
	}
	s.setCookie(c, flowCookie(flow.State()), string(flow)+" "+next, openid.FlowLifetime)
	return s.redirect(c, address, phrase.Phrase{})
}

func (s *Server) finishSSO(c *gin.Context) error {
	ctx := c.Request.Context()
	flow, next, _ := strings.Cut(s.takeCookie(c, flowCookie(url.QueryEscape(c.Query("state")))), " ")
	next = s.withinPortal(next)
	wanted, err := s.Access.MappedClaims(ctx)
	if err != nil {
		return s.refuseSSO(c, err, next)
	}
	back := openid.Return{Flow: openid.Flow(flow), Callback: s.callback(c), Query: c.Request.URL.Query(), At: time.Now()}
	identity, err := s.Provider.Finish(ctx, back, wanted)
	if err != nil {
		return s.refuseSSO(c, err, next)
	}
	value, err := s.Access.SignInAs(ctx, identity, s.Provider.SignInLifetime, s.Provider.TokenLifetime)
	if errors.Is(err, rbac.ErrNoMapping) {
		_ = s.refusal(c, err) // It sets the status. The page has words of its own.
		return s.render(c, views.NoMapping(identity.Claims, next))
	} else if err != nil {
		return s.refuseSSO(c, err, next)
	}
	s.setCookie(c, signInCookie, value, s.Provider.SignInLifetime)
	return s.redirect(c, next, phrase.Phrase{})
}

func (s *Server) refuseSSO(c *gin.Context, err error, next string) error {
	refusal := s.refusal(c, err)
	if refusal.Cause != nil {
		s.Log.Warn("single sign-on failed", "error", refusal.Error(), "cause", refusal.Cause)
	}
	return s.render(c, views.SSORefused(refusal, next))
}
