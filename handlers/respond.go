package handlers

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/views"
)

func fromHTMX(c *gin.Context) bool { return c.GetHeader("HX-Request-Type") == "partial" }

// targetOf gives the id of the element that htmx is asking for.
func targetOf(c *gin.Context) string {
	_, id, _ := strings.Cut(c.GetHeader("HX-Target"), "#")
	return id
}

// render answers with a page or, when htmx asks, with the fragment of it that has the target's id.
func (s *Server) render(c *gin.Context, page templ.Component) error {
	if !fromHTMX(c) {
		viewerOf(c).Flash = s.takeCookie(c, flashCookie)
		viewerOf(c).Warning = s.takeCookie(c, warningCookie)
		s.noteTasks(c)
		return send(c, page)
	}
	var fragment bytes.Buffer
	if err := templ.RenderFragments(c.Request.Context(), &fragment, page, targetOf(c)); err != nil {
		return err
	}
	if fragment.Len() == 0 {
		// The page has changed so much that the target is no longer part of it.
		c.Header("HX-Refresh", "true")
	}
	return send(c, templ.Raw(fragment.String()), views.Trouble())
}

// openDialog answers a button's request with a Dialog page, when something has to be asked after all.
func (s *Server) openDialog(c *gin.Context, page templ.Component) error {
	c.Request.Header.Set("HX-Target", "dialog#dialog")
	c.Header("HX-Retarget", "#dialog")
	c.Header("HX-Reswap", "innerHTML")
	return s.render(c, page)
}

// send writes components under the status already set, or nothing if one of them fails.
func send(c *gin.Context, components ...templ.Component) error {
	var body bytes.Buffer
	if err := templ.Join(components...).Render(c.Request.Context(), &body); err != nil {
		return err
	}
	c.Data(c.Writer.Status(), "text/html; charset=utf-8", body.Bytes())
	return nil
}

// refused readies a form to be rendered again as it was typed, with why it was refused.
func (s *Server) refused(c *gin.Context, err error) *views.Form {
	return views.RefusedForm(c.Request.PostForm, s.refusal(c, err))
}

// done ends a change that leaves the viewer on their page: it says so, closes any dialog and
// reloads the Live regions.
func (s *Server) done(c *gin.Context, message phrase.Phrase) error {
	if !fromHTMX(c) {
		return s.redirect(c, s.withinPortal(c.Request.Referer()), message)
	}
	c.Header("HX-Reswap", "none")
	c.Header("HX-Trigger", "refresh")
	return send(c, views.Toast(views.Good, message.In(viewerOf(c).Catalogue())))
}

// goTo ends a change on another page, which shows the message unless it is zero.
func (s *Server) goTo(c *gin.Context, to views.Link, message phrase.Phrase) error {
	return s.redirect(c, to.URL(c.Request.Context()), message)
}

func (s *Server) redirect(c *gin.Context, address string, message phrase.Phrase) error {
	if !message.IsZero() {
		s.setCookie(c, flashCookie, message.In(viewerOf(c).Catalogue()), time.Minute)
	}
	if fromHTMX(c) {
		c.Header("HX-Redirect", address)
		c.Status(http.StatusNoContent)
	} else {
		c.Header("Location", address)
		c.Status(http.StatusSeeOther)
	}
	return nil
}

// withinPortal keeps the path and query of an address that a request named, so that nobody can be sent elsewhere.
func (s *Server) withinPortal(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(parsed.Path, s.BasePath+"/") || strings.Contains(parsed.Path, "//") {
		return s.BasePath + "/"
	}
	return (&url.URL{Path: parsed.Path, RawQuery: parsed.RawQuery}).String()
}

// stampLayout is how downloads give times.
const stampLayout = "2006-01-02T15:04:05.000Z07:00"

func download(c *gin.Context, contentType, name string) {
	c.Header("Content-Type", contentType)
	c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// refusal gives what may be said of an error, and sets the status unless a stream has begun.
func (s *Server) refusal(c *gin.Context, err error) *problem.Error {
	refusal, foreseen := web.Refusal(err)
	if !foreseen {
		s.logFailure(c, err)
	}
	if !c.Writer.Written() {
		c.Status(web.Status(refusal))
	}
	return refusal
}

func (s *Server) logFailure(c *gin.Context, err error) {
	if c.Request.Context().Err() == nil {
		s.Log.Error("a page failed", "route", c.FullPath(), "error", err)
	}
}

// refusalWithLinks is a refusal with the acts that could put it right.
type refusalWithLinks struct {
	error
	acts []views.Act
}

func (w refusalWithLinks) Unwrap() error { return w.error }

// fail presents a route's error: as the way to sign in, a page or a toast.
func (s *Server) fail(c *gin.Context, err error) {
	switch {
	case c.Writer.Written():
		// Breaking the connection is the only way left to say that a download is not whole.
		s.logFailure(c, err)
		panic(http.ErrAbortHandler)
	case problem.Is(err, problem.Unauthenticated) && s.Host.SignInURL != "":
		err = s.askHostToSignIn(c)
	case problem.Is(err, problem.Unauthenticated):
		err = s.askToSignIn(c)
	default:
		way, _ := errors.AsType[refusalWithLinks](err)
		err = s.explain(c, s.refusal(c, err), way.acts...)
	}
	if err != nil {
		s.logFailure(c, err)
	}
}

func (s *Server) explain(c *gin.Context, refusal *problem.Error, waysOn ...views.Act) error {
	c.Header("Content-Type", "")
	c.Header("Content-Disposition", "")
	if !fromHTMX(c) {
		return send(c, views.Refusal(c.Writer.Status(), refusal))
	}
	c.Header("HX-Push-Url", "false")
	if c.GetHeader("HX-Source") == "form#"+views.FiltersID {
		// The list of the earlier filters must not stay under these, to be read or acted on.
		return send(c, views.RefusedFilters(targetOf(c), refusal), views.Trouble())
	}
	c.Header("HX-Reswap", "none")
	if !polling(c) {
		return send(c, views.Toast(views.Bad, views.InWords(c.Request.Context(), refusal), waysOn...))
	}
	if refusal.Kind == problem.NotFound || refusal.Kind == problem.Forbidden {
		c.Header("HX-Refresh", "true")
	}
	return send(c, views.Trouble())
}

// refreshOnConflict has the page show what a colleague has changed, beside the refusal of a stale action.
func refreshOnConflict(c *gin.Context, err error) error {
	if problem.Is(err, problem.Conflict) {
		c.Header("HX-Trigger", "refresh")
	}
	return err
}
