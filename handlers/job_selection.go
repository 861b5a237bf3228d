package handlers

import (
	"context"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

// bulkChange does a bulk action. Only disabling has a use for the pause.
type bulkChange func(context.Context, []scheduler.ID, scheduler.Pause) (scheduler.Changed, error)

func withoutPause(change func(context.Context, []scheduler.ID) (scheduler.Changed, error)) bulkChange {
	return func(ctx context.Context, ids []scheduler.ID, _ scheduler.Pause) (scheduler.Changed, error) {
		return change(ctx, ids)
	}
}

func (s *Server) jobSelectionRoutes() {
	s.handleBulk(views.EnableJobs, phrase.New("enabled"), withoutPause(s.Scheduler.EnableJobs))
	s.handleBulk(views.DisableJobs, phrase.New("disabled"), s.Scheduler.DisableJobs)
	s.handleBulk(views.DeleteJobs, phrase.New("deleted"), withoutPause(s.Scheduler.DeleteJobs))
	s.handleBulk(views.UndeleteJobs, phrase.New("undeleted"), withoutPause(s.Scheduler.UndeleteJobs))
}

func (s *Server) handleBulk(action views.BulkAction, outcome phrase.Phrase, change bulkChange) {
	s.handle(action.Dialog, func(c *gin.Context) error {
		selected, err := s.selectedJobs(c)
		if err != nil {
			return err
		}
		return s.renderBulkDialog(c, action, views.NewForm(url.Values{"job_id": {strings.Join(selected, " ")}}))
	})
	s.handle(action.Apply, func(c *gin.Context) error {
		in := formOf(c)
		ids, pause := in.ids("job_id"), readPause(c, in)
		changed, err := scheduler.Changed{}, in.wrong.Err()
		if err == nil && len(ids) == 0 {
			return noneSelected()
		}
		if err == nil {
			changed, err = change(c.Request.Context(), ids, pause)
		}
		if problem.Is(err, problem.Invalid) && action.Dialog.Allows(viewerOf(c)) {
			return s.renderBulkDialog(c, action, s.refused(c, err))
		}
		return s.reportBulk(c, outcome, len(ids), changed, err)
	})
}

func noneSelected() error { return problem.New(problem.Invalid, "no job is selected") }

// selectedJobs gives the ids of the ticked jobs or, if all are asked for, of those that the filters match.
func (s *Server) selectedJobs(c *gin.Context) (selected []string, err error) {
	if !queryOf(c).checked("all") {
		return c.QueryArray("id"), nil
	}
	ids, err := s.Scheduler.JobIDs(c.Request.Context(), jobFilter(c))
	for _, id := range ids {
		selected = append(selected, id.String())
	}
	if err == nil && len(selected) == 0 {
		return nil, noneSelected()
	}
	return selected, err
}

func (s *Server) renderBulkDialog(c *gin.Context, action views.BulkAction, form *views.Form) error {
	in := &inputs{Values: form.Values}
	ids := in.ids("job_id")
	if err := in.wrong.Err(); err != nil {
		return err
	}
	if len(ids) == 0 {
		return noneSelected()
	}
	named, err := s.Scheduler.JobsByID(c.Request.Context(), ids[:min(len(ids), views.NamedInDialog)])
	if err != nil {
		return err
	}
	return s.render(c, views.BulkDialog(action, named, len(ids), form))
}

// refusalsNamed is how many of the jobs that could not be changed a message names.
const refusalsNamed = 3

// reportBulk says "done" only if all were. err is what stopped the action part of the way.
func (s *Server) reportBulk(c *gin.Context, outcome phrase.Phrase, asked int, changed scheduler.Changed, err error) error {
	ctx, settled := c.Request.Context(), changed.Done+changed.Already
	var causes []string
	var ways []views.Act
	for _, refused := range changed.Refused[:min(len(changed.Refused), refusalsNamed)] {
		cause := views.InWords(ctx, refused.Why)
		if refused.Name != "" {
			cause = phrase.New("%s: %s", refused.Name, cause).In(viewerOf(c).Catalogue())
			ways = append(ways, views.Act{To: views.JobRoute.To(refused.ID), Label: refused.Name})
		}
		causes = append(causes, cause)
	}
	switch {
	case err != nil && settled == 0:
		return err
	case err != nil:
		causes = append(causes, views.InWords(ctx, s.refusal(c, err)))
	case len(causes) > 0:
	case changed.Already > 0:
		return s.done(c, phrase.New("Jobs %s: %d. Already so, and left as they were: %d.", outcome, changed.Done, changed.Already))
	default:
		return s.done(c, phrase.Count(settled, "%d job is %s.", "%d jobs are %s.", settled, outcome))
	}
	refusal := problem.New(problem.Conflict, "Only %d of %d jobs could be %s. %s", settled, asked, outcome, strings.Join(causes, "; "))
	return refusalWithLinks{refreshOnConflict(c, refusal), ways}
}
