package handlers

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

// Host is the program that mounts Belfry, if it signs people in itself.
type Host struct {
	// Authenticate gives nil if the program has signed nobody in.
	Authenticate func(*http.Request) (*rbac.HostUser, error)
	SignInURL    string
}

// Check reports a mistake in the settings.
func (h Host) Check() error {
	if h.SignInURL == "" {
		return nil
	}
	if h.Authenticate == nil {
		return errors.New("Config.SignInURL needs Config.Authenticate")
	}
	if _, err := url.Parse(h.SignInURL); err != nil {
		return fmt.Errorf("Config.SignInURL: %w", err)
	}
	return nil
}

// signedIn says who is behind a request for a page. The host's word comes before Belfry's own cookie.
func (s *Server) signedIn(c *gin.Context, prolong bool) (rbac.Principal, error) {
	if s.Host.Authenticate != nil {
		user, err := s.Host.Authenticate(c.Request)
		if err != nil {
			return rbac.Principal{}, fmt.Errorf("Config.Authenticate: %w", err)
		}
		if user != nil {
			return s.Access.ByHost(c.Request.Context(), *user)
		}
	}
	return s.signedInByCookie(c, prolong)
}

// askHostToSignIn leads to the host's sign-in, and tells it the way back. A change is refused where
// it stands instead, so that what was typed is kept.
func (s *Server) askHostToSignIn(c *gin.Context) error {
	if fromHTMX(c) && c.Request.Method != http.MethodGet {
		return s.explain(c, s.refusal(c, problem.New(problem.Unauthenticated, "your sign-in has ended: sign in again in another tab, then try again here")))
	}
	signIn, err := url.Parse(s.Host.SignInURL)
	if err != nil {
		return err
	}
	query := signIn.Query()
	query.Set("next", s.openPage(c))
	signIn.RawQuery = query.Encode()
	return s.redirect(c, signIn.String(), phrase.Phrase{})
}
