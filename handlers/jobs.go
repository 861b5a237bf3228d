package handlers

import (
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) jobRoutes() {
	s.handle(views.JobsRoute, s.jobs)
	s.handle(views.TimelineRoute, s.timeline)
	s.handle(views.JobRoute, with(s.Scheduler.JobOrDeleted, s.job))
	s.handle(views.WhyRoute, with(s.Scheduler.JobOrDeleted, s.why))
}

func jobFilter(c *gin.Context) scheduler.JobFilter {
	order, descending := strings.CutPrefix(c.Query("sort"), "-")
	filter := scheduler.JobFilter{
		Search: c.Query("q"), Group: c.Query("group"), Handler: c.Query("handler"), State: scheduler.JobState(c.Query("state")),
		Order: scheduler.JobOrder(order), Descending: descending,
	}
	if kind := c.Query("kind"); kind != "" {
		filter.System = new(kind == "system")
	}
	return filter
}

// jobList reads the page of jobs that the request's cursor names.
func (s *Server) jobList(c *gin.Context, filter scheduler.JobFilter) (list views.JobList, err error) {
	filter.Cursor = c.Query("cursor")
	if list.Of, err = s.Scheduler.Jobs(c.Request.Context(), filter); err != nil {
		return list, err
	}
	list.Total = int64(len(list.Items))
	if list.Next != "" || filter.Cursor != "" {
		if list.Total, err = s.Scheduler.CountJobs(c.Request.Context(), filter); err != nil {
			return list, err
		}
	}
	list.Recent, err = s.recent(c, views.StripLength, list.Items...)
	return list, err
}

func (s *Server) jobs(c *gin.Context) error {
	ctx := c.Request.Context()
	list, err := s.jobList(c, jobFilter(c))
	if err != nil {
		return err
	}
	if !fromHTMX(c) || len(list.Items) == 0 {
		if list.DeletedGroups, err = s.Scheduler.DeletedGroups(ctx); err != nil {
			return err
		}
	}
	if !fromHTMX(c) { // The filters are outside what reloads.
		if list.Groups, err = s.Scheduler.Groups(ctx); err != nil {
			return err
		}
		if list.Handlers, err = s.Scheduler.Handlers(ctx); err != nil {
			return err
		}
	}
	return s.render(c, views.Jobs(list))
}

func (s *Server) recent(c *gin.Context, each int, jobs ...scheduler.Job) (views.Recent, error) {
	if !views.ExecutionsRoute.Allows(viewerOf(c)) {
		return views.Recent{}, nil
	}
	var ids []scheduler.ID
	for _, j := range jobs {
		if !slices.Contains(ids, j.ID) {
			ids = append(ids, j.ID)
		}
	}
	return s.Scheduler.RecentExecutions(c.Request.Context(), ids, each)
}

// handlerOrNone gives the zero handler for a key that no live node has.
func (s *Server) handlerOrNone(c *gin.Context, key string) (scheduler.Handler, error) {
	handler, err := s.Scheduler.Handler(c.Request.Context(), key)
	if problem.Is(err, problem.NotFound) {
		return scheduler.Handler{}, nil
	}
	return handler, err
}

func (s *Server) job(c *gin.Context, j scheduler.Job) error {
	handler, err := s.handlerOrNone(c, j.Handler)
	if err != nil {
		return err
	}
	recent, err := s.recent(c, views.ChartLength, j)
	if err != nil {
		return err
	}
	if err := s.Scheduler.NameSources(c.Request.Context(), &j.FanOut); err != nil {
		return err
	}
	backfills, err := s.Scheduler.Backfills(c.Request.Context(), j.ID, views.BackfillsOnJobPage, "")
	if err != nil {
		return err
	}
	workflow, err := s.workflowOf(c, j)
	if err != nil {
		return err
	}
	source, err := s.Scheduler.SourceOf(c.Request.Context(), j)
	if err != nil {
		return err
	}
	return s.render(c, views.Job(j, handler, recent[j.ID], backfills.Items, workflow, source))
}

// why starts at the job's latest due time, which is the one most often asked about.
func (s *Server) why(c *gin.Context, j scheduler.Job) error {
	if j.Newer != nil {
		return j.Newer
	}
	viewer, in := viewerOf(c), queryOf(c)
	at := in.time("at", viewer.Zone)
	if err := in.wrong.Err(); err != nil {
		return err
	}
	if at.IsZero() {
		times := j.Times
		if j.RootID != 0 { // A step has the due times of its root.
			root, err := s.Scheduler.VisibleJob(c.Request.Context(), j.RootID)
			if err != nil {
				return err
			}
			times = root.Times
		}
		var ok bool
		if at, ok = times.Previous(viewer.Now); !ok {
			at = viewer.Now
		}
	}
	answer, err := s.Scheduler.Explain(c.Request.Context(), j.ID, at)
	if err != nil {
		return err
	}
	return s.render(c, views.Why(j, at, answer))
}
