package handlers

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

func (s *Server) jobFormRoutes() {
	s.handle(views.NewJobRoute, s.newJob)
	s.handle(views.CreateJobRoute, withNew(s.saveJob))
	s.handle(views.EditJobRoute, with(s.Scheduler.JobOrDeleted, s.editJob))
	s.handle(views.UpdateJobRoute, with(s.Scheduler.JobOrDeleted, s.saveJob))
	s.handle(views.SchedulePreviewRoute, s.previewSchedule)
}

func (s *Server) newJob(c *gin.Context) error {
	if c.Query("copy") != "" {
		return s.duplicateJob(c)
	}
	definition := scheduler.NewDefinition()
	if id, err := scheduler.ParseID(c.Query("after")); err == nil && views.JobRoute.Allows(viewerOf(c)) {
		upstream, err := s.Scheduler.VisibleJob(c.Request.Context(), id)
		if err != nil {
			return err
		}
		if upstream.State == scheduler.StateDeleted {
			return problem.New(problem.NotFound, "there is no job %s", id.String())
		}
		definition.Schedule = schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(schedule.JobRef{ID: int64(id)})}
		if !upstream.System {
			definition.Group = upstream.Group
		}
	}
	return s.openJobForm(c, views.JobEditor{}, definition)
}

func (s *Server) duplicateJob(c *gin.Context) error {
	viewer := viewerOf(c)
	if !views.JobRoute.Allows(viewer) {
		return notAllowed()
	}
	id, err := scheduler.ParseID(c.Query("copy"))
	if err != nil {
		return err
	}
	original, err := s.Scheduler.VisibleJob(c.Request.Context(), id)
	if err != nil {
		return err
	}
	if original.Newer != nil {
		return original.Newer
	}
	definition := original.Definition
	definition.Name = phrase.New("%s (copy)", original.Name).In(viewer.Catalogue())
	if original.System {
		definition.Group = scheduler.DefaultGroup
	}
	// Secrets are copied for nobody, and what only editors may see for nobody else.
	var editor views.JobEditor
	definition.Params = maps.Clone(original.Params)
	if !authority.Of(c.Request.Context()).EditJobs.Has(original.Group) {
		for _, name := range slices.Sorted(maps.Keys(original.Params)) {
			if params.HoldsMask(original.Params[name]) {
				delete(definition.Params, name)
				editor.NotCopied = append(editor.NotCopied, name)
			}
		}
	}
	for _, name := range original.Secrets {
		if rest, entries := params.CutMasks(definition.Params[name]); len(entries) > 0 {
			definition.Params[name], editor.NotCopied = rest, append(editor.NotCopied, entries...)
		} else if !slices.Contains(editor.NotCopied, name) {
			editor.NotCopied = append(editor.NotCopied, name)
		}
	}
	return s.openJobForm(c, editor, definition)
}

func (s *Server) editJob(c *gin.Context, j scheduler.Job) error {
	if j.Newer != nil {
		return j.Newer
	}
	return s.openJobForm(c, views.JobEditor{Job: j}, j.Definition)
}

// openJobForm also answers the picking of a handler, which names it in the query.
func (s *Server) openJobForm(c *gin.Context, editor views.JobEditor, d scheduler.Definition) error {
	key := c.DefaultQuery("handler", d.Handler)
	handler, err := s.handlerOrNone(c, key)
	if err != nil {
		return err
	}
	if !authority.Of(c.Request.Context()).Reach.Has(d.Group) {
		groups, err := s.Scheduler.GroupsInReach(c.Request.Context())
		if err != nil {
			return err
		}
		d.Group = groups[0] // A new job starts out in a group where it can be saved.
	}
	values := url.Values{}
	if handler.Params != nil {
		var stored params.Values
		if slices.Contains(handler.Keys(), d.Handler) {
			stored = d.Params
		} else {
			editor.NotCopied = nil
		}
		values = handler.Params.ToForm(stored)
	}
	d.Handler = cmp.Or(handler.Key, key)
	for _, field := range scheduler.Fields() {
		if field.Scalar() {
			values.Set(field.Name, field.Input(&d))
		}
	}
	values.Set("version", strconv.Itoa(editor.Job.Version))
	if err := s.Scheduler.NameSources(c.Request.Context(), &d.FanOut); err != nil {
		return err
	}
	writeFanOut(values, d)
	values.Set(views.EditedJobInput, editor.Job.ID.String())
	writeSchedule(values, d.Schedule, viewerOf(c).Zone)
	editor.Form, editor.Handler, editor.Preview = views.NewForm(values), handler, settleSchedule(values)
	return s.renderJobForm(c, editor)
}

func (s *Server) renderJobForm(c *gin.Context, editor views.JobEditor) (err error) {
	if editor.Handlers, err = s.Scheduler.Handlers(c.Request.Context()); err != nil {
		return err
	}
	if editor.Groups, err = s.Scheduler.GroupsInReach(c.Request.Context()); err != nil {
		return err
	}
	if editor.Pools, err = s.Scheduler.PoolDefinitions(c.Request.Context()); err != nil {
		return err
	}
	allowance, err := s.Scheduler.Allowance(c.Request.Context())
	if err != nil {
		return err
	}
	editor.KeepWithin(allowance)
	if editor.Preview.Upstream, err = s.upstreamChoices(c, editor.Form.Values); err != nil {
		return err
	}
	if err := s.nameUpstream(c, &editor.Preview); err != nil {
		return err
	}
	if editor.Secrets, err = s.Scheduler.SecretsFor(c.Request.Context(), editor.Handler); err != nil {
		return err
	}
	if err := s.offerCalendars(c.Request.Context(), &editor.Preview); err != nil {
		return err
	}
	if err := s.offerAgents(c, editor.Handler, editor.Form); err != nil {
		return err
	}
	return s.render(c, views.JobForm(editor))
}

// saveJob saves the job form, over a stored job unless that is zero.
func (s *Server) saveJob(c *gin.Context, stored scheduler.Job) error {
	if stored.Newer != nil {
		return stored.Newer
	}
	var saved scheduler.Job
	editor := views.JobEditor{Job: stored}
	definition, err := s.readJobForm(c, &editor)
	if err == nil {
		saved, err = s.storeJob(c, stored, definition)
	}
	switch {
	case err != nil:
		editor.Form = s.refused(c, err)
		return s.renderJobForm(c, editor)
	case stored.ID == 0:
		return s.goTo(c, views.JobRoute.To(saved.ID), phrase.New("“%s” is created. Enable it when you are ready.", saved.Name))
	}
	return s.goTo(c, views.JobRoute.To(saved.ID), phrase.New("“%s” is saved.", saved.Name))
}

// storeJob stores a definition, over a stored job unless that is zero. If the form asks for it, the
// job's credentials become named secrets in the same transaction.
func (s *Server) storeJob(c *gin.Context, stored scheduler.Job, definition scheduler.Definition) (scheduler.Job, error) {
	ctx, in := c.Request.Context(), formOf(c)
	naming := scheduler.Naming{Name: in.text(views.SecretNameInput), SendTo: in.text(views.SecretSendToInput)}
	switch {
	case naming == scheduler.Naming{} && stored.ID == 0:
		return s.Scheduler.CreateJob(ctx, definition)
	case naming == scheduler.Naming{}:
		return s.Scheduler.UpdateJob(ctx, stored.ID, in.version(), definition)
	case !views.CreateSecretRoute.Allows(viewerOf(c)):
		return scheduler.Job{}, notAllowed()
	}
	return s.Scheduler.SaveJobNamingCredentials(ctx, stored.ID, in.version(), definition, naming)
}

// readJobForm gives the definition that was typed, and tells the editor what it needs to show it again.
func (s *Server) readJobForm(c *gin.Context, editor *views.JobEditor) (scheduler.Definition, error) {
	in, d := formOf(c), editor.Job.Definition
	for _, field := range scheduler.Fields() {
		if field.Scalar() && (field.Retry || !editor.Job.System) {
			in.wrong.Nest(field.Name, field.SetInput(&d, in.Get(field.Name)))
		}
	}
	if editor.Job.System {
		return d, in.wrong.Err()
	}

	editor.Preview = settleSchedule(in.Values)
	if editor.Preview.Refusal != nil {
		in.wrong = append(in.wrong, editor.Preview.Refusal.Fields...)
		d.Schedule = schedule.Spec{Kind: schedule.Manual} // Its editor has had its say.
	} else {
		d.Schedule = editor.Preview.Schedule.Spec()
	}
	readFanOut(in.Values, &in.wrong, &d)
	var err error
	if editor.Handler, err = s.handlerOrNone(c, d.Handler); editor.Handler.Params != nil {
		d.Params = editor.Handler.Params.FromForm(in.Values)
	}
	if err == nil && len(in.wrong) > 0 {
		in.wrong.AddRest(s.Scheduler.CheckJob(c.Request.Context(), editor.Job.ID, d))
	}
	return d, cmp.Or(err, in.wrong.Err())
}
