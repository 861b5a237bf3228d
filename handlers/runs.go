package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) runRoutes() {
	s.handle(views.RunRoute, with(s.Scheduler.WorkflowRun, s.run))
	s.handle(views.ResumeDialogRoute, withID(s.resumeDialog))
	s.handle(views.ResumeRoute, withID(s.resume))
}

func (s *Server) run(c *gin.Context, run scheduler.WorkflowRun) error {
	latest, err := s.Scheduler.WorkflowRuns(c.Request.Context(), run.JobID, views.GridLength)
	if err != nil {
		return err
	}
	return s.render(c, views.Run(run, latest))
}

func (s *Server) resumeDialog(c *gin.Context, id scheduler.ID) error {
	plan, err := s.Scheduler.PlanResume(c.Request.Context(), id)
	if err != nil {
		return refreshOnConflict(c, err)
	}
	if plan.Parts != nil {
		return s.resumePartsDialog(c, id, *plan.Parts)
	}
	return s.render(c, views.ResumeDialog(plan, views.NewForm(nil)))
}

func (s *Server) resume(c *gin.Context, id scheduler.ID) error {
	e, err := s.Scheduler.Resume(c.Request.Context(), id, new(queryOf(c).number("resumes")))
	if err != nil {
		return refreshOnConflict(c, err)
	}
	if e.Task != nil {
		return s.done(c, phrase.New("The task is queued again."))
	}
	return s.done(c, phrase.New("The run is resumed."))
}

// workflowOf reads what a job's page shows of its workflow.
func (s *Server) workflowOf(c *gin.Context, j scheduler.Job) (w views.JobWorkflow, err error) {
	if j.RootID == 0 {
		return w, nil
	}
	if w.Steps, err = s.Scheduler.Workflow(c.Request.Context(), j); err != nil || !views.RunRoute.Allows(viewerOf(c)) {
		return w, err
	}
	runs, err := s.Scheduler.WorkflowRuns(c.Request.Context(), j.RootID, 1)
	if len(runs) > 0 {
		w.Latest = runs[0]
	}
	return w, err
}
