package handlers

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

// upstreamMatches is how many jobs are offered beside those that are ticked.
const upstreamMatches = 20

// upstream reads the jobs that are ticked.
func (in *inputs) upstream() schedule.JobList {
	var refs []schedule.JobRef
	for _, text := range in.Values["schedule.jobs"] {
		if id, err := scheduler.ParseID(text); err == nil {
			refs = append(refs, schedule.JobRef{ID: int64(id)})
		}
	}
	return schedule.ListJobs(refs...)
}

func writeUpstream(values url.Values, spec schedule.Spec) {
	values.Set("schedule.when", string(cmp.Or(spec.When, schedule.Succeeded)))
	for _, ref := range spec.Jobs.Refs() {
		values.Add("schedule.jobs", strconv.FormatInt(ref.ID, 10))
	}
}

// upstreamChoices has nothing for a viewer who may not list jobs.
func (s *Server) upstreamChoices(c *gin.Context, values url.Values) (choices views.UpstreamChoices, err error) {
	if !views.JobsRoute.Allows(viewerOf(c)) {
		return choices, nil
	}
	ctx := c.Request.Context()
	ticked, err := s.Scheduler.UpstreamOf(ctx, schedule.Spec{Kind: schedule.After, Jobs: (&inputs{Values: values}).upstream()})
	if err != nil {
		return choices, err
	}
	search := values.Get(views.UpstreamSearchInput)
	var offered []scheduler.WorkflowStep
	if search == "" && len(ticked) > 0 {
		if offered, err = s.stepsBeside(c, ticked[0].JobID); err != nil {
			return choices, err
		}
	}
	matches, err := s.Scheduler.Jobs(ctx, scheduler.JobFilter{Search: search, Limit: upstreamMatches})
	for _, j := range matches.Items {
		offered = append(offered, scheduler.WorkflowStep{JobID: j.ID, Group: j.Group, Name: j.Name})
	}
	for _, j := range offered {
		if !slices.ContainsFunc(ticked, func(other scheduler.WorkflowStep) bool { return other.JobID == j.JobID }) && j.JobID.String() != values.Get(views.EditedJobInput) {
			ticked = append(ticked, j)
		}
	}
	for _, j := range ticked {
		choices.Options = append(choices.Options, views.Option{Value: j.JobID.String(), Label: j.Group + " / " + j.Name})
	}
	// A job may follow one that the viewer cannot see. Left off the form, that link would be dropped on saving.
	for _, ref := range (&inputs{Values: values}).upstream().Refs() {
		isNamed := slices.ContainsFunc(ticked, func(j scheduler.WorkflowStep) bool { return j.JobID == scheduler.ID(ref.ID) })
		if !isNamed && !authority.Of(ctx).Visible().All() {
			label := phrase.New("A job of another group").In(viewerOf(c).Catalogue())
			choices.Options = slices.Insert(choices.Options, 0, views.Option{Value: scheduler.ID(ref.ID).String(), Label: label})
		}
	}
	choices.More = matches.Next != ""
	return choices, err
}

// stepsBeside gives the first steps of a job's workflow, which are the only jobs that can be joined with it.
func (s *Server) stepsBeside(c *gin.Context, id scheduler.ID) ([]scheduler.WorkflowStep, error) {
	j, err := s.Scheduler.JobOrDeleted(c.Request.Context(), id)
	if err != nil {
		return nil, err
	}
	steps, err := s.Scheduler.Workflow(c.Request.Context(), j)
	return steps[:min(len(steps), upstreamMatches)], err
}

// nameUpstream has the preview of a schedule name the jobs that it follows.
func (s *Server) nameUpstream(c *gin.Context, preview *views.Preview) error {
	if preview.Schedule == nil || preview.Schedule.Spec().Kind != schedule.After || !views.JobsRoute.Allows(viewerOf(c)) {
		return nil
	}
	spec := preview.Schedule.Spec()
	err := s.Scheduler.NameUpstream(c.Request.Context(), &spec)
	if err == nil {
		preview.Schedule, err = schedule.Parse(spec)
	}
	return err
}
