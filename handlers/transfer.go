package handlers

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/transfer"
	"github.com/belfry/belfry/views"
)

func (s *Server) transferRoutes() {
	s.handle(views.ExportRoute, s.export)
	s.handle(views.ImportFormRoute, s.importForm)
	s.handle(views.ImportRoute, s.importFile)
}

func (s *Server) export(c *gin.Context) error {
	selected, err := s.selectedJobs(c)
	if err != nil {
		return err
	}
	download(c, "application/yaml", "belfry-jobs.yaml")
	return transfer.Export(c.Request.Context(), s.Scheduler, selected, c.Writer)
}

func (s *Server) importForm(c *gin.Context) error {
	groups, err := s.Scheduler.GroupsInReach(c.Request.Context())
	if err != nil {
		return err
	}
	form := views.NewForm(url.Values{"zone": {viewerOf(c).Zone.String()}, "format": {c.Query("format")}})
	return s.render(c, views.Import(form, groups))
}

// importFile plans an import and, if asked to, applies it. The browser sends the file each time, so
// any node can answer, and none keeps a file that may hold secrets.
func (s *Server) importFile(c *gin.Context) error {
	// With room for it all in memory, no part goes to a temporary file.
	err := c.Request.ParseMultipartForm(views.ImportRoute.BodyLimit)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return transfer.TooLarge()
	} else if err != nil {
		return web.Unreadable(err)
	}
	beginStream(c)
	c.Writer.WriteHeaderNow() // A refusal is an event like any other.
	result, err := s.importResult(c)
	if err != nil {
		result = views.ImportRefused(s.refusal(c, err))
	}
	return sendEvent(c, result, views.ImportProgress("", 0, 0, true))
}

func (s *Server) importResult(c *gin.Context) (templ.Component, error) {
	ctx, in := c.Request.Context(), formOf(c)
	file, _, err := c.Request.FormFile("file")
	if err != nil {
		return nil, problem.New(problem.Invalid, "choose a file to import")
	}
	defer file.Close()
	options := importOptions(c)
	plan, err := transfer.NewPlan(ctx, s.Scheduler, file, options)
	if err != nil {
		return nil, err
	}
	review := views.Review{Plan: plan, Mapping: options.Mapping, Choices: transfer.Choices{
		Seen: in.Get("seen"), SkipBlocked: in.checked("skip_blocked"), LeaveOut: map[int]bool{},
	}}
	if in.Has("show") || in.Has("apply") { // Else it may be another file.
		for text := range strings.FieldsSeq(strings.Join(in.Values["leave_out"], " ")) {
			if index, err := strconv.Atoi(text); err == nil && index >= 0 && index < len(plan.Items) {
				review.LeaveOut[index] = true
			}
		}
	}
	action, from, _ := strings.Cut(in.Get("show"), " ")
	review.Show = transfer.Action(action)
	review.From, _ = strconv.Atoi(from) // The first page, for none.
	if in.Has("apply") {
		outcome, err := plan.Apply(ctx, review.Choices)
		if err == nil {
			return views.Imported(outcome), nil
		}
		review.Refusal = s.refusal(c, err)
	}
	review.Handlers, err = s.Scheduler.Handlers(ctx)
	return views.ImportReview(review), err
}

func importOptions(c *gin.Context) transfer.Options {
	in := formOf(c)
	var shown time.Time
	options := transfer.Options{
		Format: in.Get("format"), Encoding: in.Get("encoding"), Zone: in.Get("zone"), Group: in.Get("group"),
		Enable: in.checked("enable"), Mapping: map[string]string{},
		Progress: func(stage transfer.Stage, done, total int) {
			if time.Since(shown) > 200*time.Millisecond {
				_ = sendEvent(c, views.ImportProgress(stage, done, total, true)) // A reader that has gone ends the context.
				shown = time.Now()
			}
		},
	}
	if options.Format == transfer.YAML {
		options.Zone = "" // The form hides it, and a file must mean the same whoever imports it.
	}
	options.Secrets = map[string]string{}
	for name := range in.Values {
		if id, isSecret := strings.CutPrefix(name, views.ImportSecretPrefix); isSecret {
			options.Secrets[id] = in.Get(name)
		}
	}
	for _, pair := range in.Values["map"] {
		if key, old, ok := strings.Cut(pair, " "); ok { // No key has a space.
			options.Mapping[old] = key
		}
	}
	return options
}
