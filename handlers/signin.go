package handlers

import (
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

func (s *Server) signInRoutes() {
	s.handle(views.SignInPageRoute, s.signInPage)
	s.handle(views.SignInRoute, s.signIn)
	s.handle(views.SignOutRoute, s.signOut)
	s.handle(views.SetupPageRoute, s.setupPage)
	s.handle(views.SetupRoute, s.setup)
	s.ssoRoutes()
	s.signInLinkRoutes()
}

func (s *Server) signedInByCookie(c *gin.Context, prolong bool) (rbac.Principal, error) {
	value := cookie(c, signInCookie)
	if value == "" {
		return rbac.Principal{}, signInEnded()
	}
	return s.Access.BySignIn(c.Request.Context(), value, prolong)
}

func signInEnded() error {
	return problem.New(problem.Unauthenticated, "your sign-in has ended: sign in again")
}

// drawnForAnother reports whether a request comes from a page that was drawn for someone else. All of
// a browser's tabs share one cookie, so it may have changed hands since. For that page, the sign-in
// has ended. The script names the page's user in a header, and a form sent without it in the query.
func drawnForAnother(c *gin.Context, principal rbac.Principal) bool {
	drawnFor := c.GetHeader("Belfry-Drawn-For")
	if drawnFor == "" && c.Request.Method == http.MethodPost {
		drawnFor = c.Query("drawn_for")
	}
	return drawnFor != "" && drawnFor != principal.Key()
}

func notDoneFor(principal rbac.Principal) phrase.Phrase {
	return phrase.New("“%s” is signed in now. The last page was someone else's, so what it asked for was not done.", principal.Name)
}

// openPage is the address of the page that a request came from, or that it asks for as a whole.
func (s *Server) openPage(c *gin.Context) string {
	if fromHTMX(c) || c.Request.Method != http.MethodGet {
		return s.withinPortal(c.Request.Referer())
	}
	return s.withinPortal(c.Request.URL.String())
}

// askToSignIn leads to the sign-in page, and from there back to the page that was open.
func (s *Server) askToSignIn(c *gin.Context) error {
	if viewerOf(c).Route.Pattern != views.SignOutRoute.Pattern {
		c.Header("Belfry-Signed-Out", "true") // With a form open, the script asks above the page instead.
	}
	login := views.SignInPageRoute.To()
	if back := s.openPage(c); back != s.BasePath+"/" {
		login = login.With("next", back)
	}
	return s.goTo(c, login, phrase.Phrase{})
}

func (s *Server) signInPage(c *gin.Context) error {
	if viewerOf(c).SignedIn() {
		return s.carryOn(c)
	}
	return s.renderSignIn(c, views.NewForm(url.Values{"username": {c.Query("again")}}))
}

func (s *Server) renderSignIn(c *gin.Context, form *views.Form) error {
	if c.Query("again") != "" {
		return s.render(c, views.SignInAgain(form))
	}
	// With the database down the page still shows, and says so.
	nobodyYet, err := s.Access.NeedsSetup(c.Request.Context())
	return s.render(c, views.SignIn(form, nobodyYet && err == nil))
}

func (s *Server) signIn(c *gin.Context) error {
	if viewerOf(c).SignIn.NoPasswords {
		return problem.New(problem.Forbidden, "passwords are switched off: use single sign-on")
	}
	value, err := s.Access.SignIn(c.Request.Context(), c.PostForm("username"), c.PostForm("password"))
	if err != nil {
		return s.renderSignIn(c, s.refused(c, err))
	}
	s.setCookie(c, signInCookie, value, rbac.SignInLifetime)
	principal, err := s.Access.BySignIn(c.Request.Context(), value, false)
	if err != nil {
		return err
	}
	if drawnForAnother(c, principal) {
		s.warnNextPage(c, notDoneFor(principal))
		return s.goTo(c, views.OverviewRoute.To(), phrase.Phrase{})
	}
	if c.Query("again") != "" { // The waiting request goes through after all.
		s.takeCookie(c, warningCookie)
	}
	return s.carryOn(c)
}

// carryOn returns someone who has signed in to what they were doing.
func (s *Server) carryOn(c *gin.Context) error {
	if c.Query("again") != "" && fromHTMX(c) {
		c.Header("HX-Trigger", "signed-in")
		c.Status(http.StatusNoContent)
		return nil
	}
	return s.redirect(c, s.withinPortal(c.Query("next")), phrase.Phrase{})
}

func (s *Server) signOut(c *gin.Context) error {
	if err := s.Access.SignOut(c.Request.Context(), cookie(c, signInCookie)); err != nil {
		return err
	}
	s.setCookie(c, signInCookie, "", 0)
	return s.goTo(c, views.SignInPageRoute.To(), phrase.Phrase{})
}

func (s *Server) setupPage(c *gin.Context) error {
	if err := s.Access.CheckSetupLink(c.Request.Context(), c.Query("token")); err != nil {
		return err
	}
	return s.render(c, views.Setup(views.NewForm(url.Values{"token": {c.Query("token")}, "username": {"admin"}})))
}

func (s *Server) setup(c *gin.Context) error {
	if c.PostForm("again") != c.PostForm("password") {
		return s.render(c, views.Setup(s.refused(c, problem.InField(problem.Invalid, "again", "does not match the password"))))
	}
	value, err := s.Access.CompleteSetup(c.Request.Context(), c.PostForm("token"), c.PostForm("username"), c.PostForm("password"))
	if err != nil {
		return s.render(c, views.Setup(s.refused(c, err)))
	}
	s.setCookie(c, signInCookie, value, rbac.SignInLifetime)
	return s.goTo(c, views.OverviewRoute.To(), phrase.New("Belfry is set up. Welcome!"))
}
