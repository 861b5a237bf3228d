package handlers

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/views"
)

func (s *Server) executionRoutes() {
	s.handle(views.ExecutionsRoute, s.executions)
	s.handle(views.ExecutionsCSVRoute, s.executionsCSV)
	s.handle(views.ClearExecutionsDialogRoute, s.clearExecutionsDialog)
	s.handle(views.ClearExecutionsRoute, s.clearExecutions)
	s.handle(views.ExecutionRoute, with(s.Scheduler.Execution, s.execution))
	s.handle(views.CancelRoute, withID(s.cancelExecution))
	s.handle(views.RunAgainRoute, withID(s.runAgain))
	s.handle(views.DeleteExecutionRoute, with(s.Scheduler.Execution, s.deleteExecution))
}

func executionFilter(c *gin.Context) (scheduler.ExecutionFilter, error) {
	in, zone := queryOf(c), viewerOf(c).Zone
	filter := scheduler.ExecutionFilter{
		Status: scheduler.Status(in.Get("status")), Node: in.Get("node"), Trigger: job.Trigger(in.Get("trigger")),
		Group: strings.TrimSpace(in.Get("group")), Cursor: in.Get("cursor"),
	}
	filter.From, filter.To = in.period(zone)
	if in.Get("job_id") != "" {
		var err error
		filter.JobID, err = scheduler.ParseID(in.Get("job_id"))
		in.wrong.Nest("job_id", err)
	}
	return filter, in.wrong.Err()
}

func (s *Server) executions(c *gin.Context) error {
	ctx, search := c.Request.Context(), strings.TrimSpace(c.Query("q"))
	filter, err := executionFilter(c)
	if err != nil {
		return err
	}
	if id, err := scheduler.ParseID(search); err == nil {
		if _, err := s.Scheduler.Execution(ctx, id); err == nil {
			return s.goTo(c, views.ExecutionRoute.To(id), phrase.Phrase{})
		}
	}
	var list views.ExecutionList
	if filter.JobID != 0 {
		list.Job, err = s.Scheduler.JobOrDeleted(ctx, filter.JobID)
	} else if search != "" {
		list.Job, list.Choices, err = s.findJob(c, scheduler.JobFilter{Search: search, Group: filter.Group})
	}
	if err != nil {
		return err
	}
	filter.JobID = list.Job.ID
	if search != "" && filter.JobID == 0 {
		list.NoSuchJob = len(list.Choices) == 0 && filter.Group == "" // Another group may have it.
	} else if err := s.readHistory(ctx, filter, &list); err != nil {
		return err
	}
	if !fromHTMX(c) { // The filters are outside what reloads.
		if list.Nodes, err = s.Scheduler.ExecutionNodes(ctx); err != nil {
			return err
		}
		if list.Groups, err = s.Scheduler.ExecutionGroups(ctx); err != nil {
			return err
		}
		list.ByGroup = filter.Group != "" || filter.JobID == 0 && severalTeams(list.Groups)
	}
	return s.render(c, views.Executions(list))
}

// readHistory also finds out whether an empty list is empty because its time is no longer kept.
func (s *Server) readHistory(ctx context.Context, filter scheduler.ExecutionFilter, list *views.ExecutionList) (err error) {
	if list.Of, err = s.Scheduler.Executions(ctx, filter); err != nil || len(list.Items) > 0 {
		return err
	}
	if start := cmp.Or(filter.From, filter.To); !start.IsZero() && start.Before(s.Scheduler.KeptSince()) {
		list.KeptSince = s.Scheduler.KeptSince()
	}
	if filter.To.IsZero() {
		return nil
	}
	oldest, err := s.Scheduler.Executions(ctx, scheduler.ExecutionFilter{JobID: filter.JobID, Group: filter.Group, OldestFirst: true, Limit: 1})
	if len(oldest.Items) > 0 && !filter.To.After(oldest.Items[0].ListedAt) {
		list.BeginsAt = oldest.Items[0].ListedAt
	}
	return err
}

// findJob gives the one job that a search fits, or else those to choose from. A deleted job still
// has its history, so it is found where no other is.
func (s *Server) findJob(c *gin.Context, filter scheduler.JobFilter) (only scheduler.Job, choices []scheduler.Job, err error) {
	filter.Limit = 20
	found, err := s.Scheduler.Jobs(c.Request.Context(), filter)
	if err == nil && len(found.Items) == 0 {
		filter.State = scheduler.StateDeleted
		found, err = s.Scheduler.Jobs(c.Request.Context(), filter)
	}
	if len(found.Items) == 1 {
		return found.Items[0], nil, err
	}
	return scheduler.Job{}, found.Items, err
}

// attemptOf picks an attempt by its number or, with none, the latest: the one that failed or is running.
func attemptOf(e scheduler.Execution, number string) (scheduler.Attempt, error) {
	for _, attempt := range slices.Backward(e.Attempts) {
		if number == "" || number == strconv.Itoa(attempt.Number) {
			return attempt, nil
		}
	}
	if number == "" {
		return scheduler.Attempt{}, nil
	}
	return scheduler.Attempt{}, problem.New(problem.NotFound, "the execution has no attempt %.20q", number)
}

func (s *Server) execution(c *gin.Context, e scheduler.Execution) error {
	handler, err := s.handlerOrNone(c, e.Handler)
	if err != nil {
		return err
	}
	log, err := logOf(c, e, c.Query("attempt"))
	if err == nil && log.Attempt.Number > 0 && targetOf(c) != views.ExecutionRegion {
		err = s.openLog(c, &log)
	}
	if err != nil {
		return err
	}
	usage, err := s.Agents.Usage(c.Request.Context(), e)
	if err != nil {
		return err
	}
	parts, err := s.partsOf(c, e)
	if err != nil {
		return err
	}
	return s.render(c, views.Execution(e, handler, log, usage, parts))
}

func (s *Server) cancelExecution(c *gin.Context, id scheduler.ID) error {
	e, err := s.Scheduler.Cancel(c.Request.Context(), id)
	if err != nil {
		return err
	}
	if e.RootID != 0 {
		return s.done(c, phrase.New("The run is being cancelled."))
	}
	return s.done(c, phrase.New("The execution is being cancelled."))
}

func (s *Server) runAgain(c *gin.Context, id scheduler.ID) error {
	again, err := s.Scheduler.RunAgain(runContext(c), id)
	if err != nil {
		return s.askIfFrozen(c, err)
	}
	return s.started(c, again)
}

func (s *Server) deleteExecution(c *gin.Context, e scheduler.Execution) error {
	if err := s.Scheduler.DeleteExecution(c.Request.Context(), e.ID); err != nil {
		return err
	}
	return s.goTo(c, views.ListOf(e), phrase.New("The execution is deleted."))
}
