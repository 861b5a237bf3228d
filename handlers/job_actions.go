package handlers

import (
	"errors"
	"net/url"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) jobActionRoutes() {
	s.handle(views.EnableJobRoute, withID(s.enableJob))
	s.handle(views.DisableJobDialogRoute, with(s.Scheduler.JobOrDeleted, s.disableJobDialog))
	s.handle(views.DisableJobRoute, with(s.Scheduler.JobOrDeleted, s.disableJob))
	s.handle(views.DeleteJobRoute, with(s.Scheduler.JobOrDeleted, s.deleteJob))
	s.handle(views.UndeleteJobRoute, with(s.Scheduler.JobOrDeleted, s.undeleteJob))
	s.handle(views.ResetRetriesRoute, withID(s.resetRetries))
	s.handle(views.PauseDialogRoute, with(s.Scheduler.Job, s.pauseDialog))
	s.handle(views.ChangePauseRoute, with(s.Scheduler.Job, s.changePause))
}

// withLinkToJobForm leads from a refusal of a job as it is stored to the form where it can be edited.
func withLinkToJobForm(c *gin.Context, id scheduler.ID, err error) error {
	if problem.Is(err, problem.Invalid) {
		return refusalWithLinks{err, []views.Act{views.MendJob(c.Request.Context(), id)}}
	}
	return err
}

func (s *Server) enableJob(c *gin.Context, id scheduler.ID) error {
	j, err := s.Scheduler.EnableJob(c.Request.Context(), id)
	if err != nil {
		return withLinkToJobForm(c, id, err)
	}
	return s.done(c, phrase.New("“%s” is enabled.", j.Name))
}

func (s *Server) disableJobDialog(c *gin.Context, j scheduler.Job) error {
	return s.render(c, views.DisableJob(j, views.NewForm(nil)))
}

func readPause(c *gin.Context, in *inputs) scheduler.Pause {
	return scheduler.Pause{Reason: in.Get("reason"), Until: in.time("until", viewerOf(c).Zone)}
}

// disableJob serves the dialog's form, and the list's switch, which posts nothing.
func (s *Server) disableJob(c *gin.Context, j scheduler.Job) error {
	in := formOf(c)
	pause := readPause(c, in)
	err := in.wrong.Err()
	if err == nil {
		_, err = s.Scheduler.DisableJob(c.Request.Context(), j.ID, pause)
	}
	switch {
	case err == nil && !j.Enabled:
		return s.done(c, phrase.New("“%s” was disabled already. It keeps its reason, and does not come back sooner.", j.Name))
	case err == nil:
		return s.done(c, phrase.New("“%s” is disabled.", j.Name))
	case len(in.Values) == 0:
		return err
	}
	return s.render(c, views.DisableJob(j, s.refused(c, err)))
}

func (s *Server) pauseDialog(c *gin.Context, j scheduler.Job) error {
	values := url.Values{"reason": {j.DisabledReason}, "version": {strconv.Itoa(j.LastChange)}}
	if !j.DisabledUntil.IsZero() {
		values.Set("until", j.DisabledUntil.In(viewerOf(c).Zone).Format(views.InputTime))
	}
	return s.render(c, views.ChangePause(j, views.NewForm(values)))
}

func (s *Server) changePause(c *gin.Context, j scheduler.Job) error {
	in := formOf(c)
	pause, seen := readPause(c, in), in.version()
	err := in.wrong.Err()
	if err == nil {
		_, err = s.Scheduler.ChangePause(c.Request.Context(), j.ID, seen, pause)
	}
	if err != nil {
		return s.render(c, views.ChangePause(j, s.refused(c, err)))
	}
	return s.done(c, phrase.New("The pause of “%s” is changed.", j.Name))
}

func (s *Server) deleteJob(c *gin.Context, j scheduler.Job) error {
	if err := s.Scheduler.DeleteJob(c.Request.Context(), j.ID); err != nil {
		return err
	}
	return s.done(c, phrase.New("“%s” is deleted.", j.Name))
}

// undeleteJob serves the button, and the dialog that it opens if the job's name has been taken.
func (s *Server) undeleteJob(c *gin.Context, j scheduler.Job) error {
	in := formOf(c)
	back, err := s.Scheduler.UndeleteJob(c.Request.Context(), j.ID, in.text("name"))
	switch {
	case err == nil:
		return s.done(c, phrase.New("“%s” is back, disabled.", back.Name))
	case in.Has("name"):
		return s.render(c, views.UndeleteAs(j, s.refused(c, err)))
	case isNameTaken(err) && !j.System:
		return s.openDialog(c, views.UndeleteAs(j, views.RefusedForm(url.Values{"name": {j.Name}}, s.refusal(c, err))))
	}
	return err
}

// isNameTaken tells the one refusal that another name would put right.
func isNameTaken(err error) bool {
	refusal, refused := errors.AsType[*problem.Error](err)
	return refused && refusal.Kind == problem.Conflict && len(refusal.Fields) > 0 && refusal.Fields[0].Name == "name"
}

func (s *Server) resetRetries(c *gin.Context, id scheduler.ID) error {
	j, err := s.Scheduler.ResetRetries(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return s.done(c, phrase.New("The retries of “%s” follow its code again.", j.Name))
}
