package handlers

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

// actorIn reads what views.ActorKey wrote. A bare name is that of the user who has it now, if one does.
func actorIn(key string, users []rbac.User) (name string, userID *int64) {
	if i := slices.IndexFunc(users, func(user rbac.User) bool { return user.Name == key }); i >= 0 {
		return key, &users[i].ID
	}
	if at := strings.LastIndex(key, "#"); at >= 0 {
		if id, err := strconv.ParseInt(key[at+1:], 10, 64); err == nil {
			return key[:at], &id
		}
	}
	return key, nil
}

// chooseAuditedJob finds the job that the trail is narrowed to, by its id or by a search.
func (s *Server) chooseAuditedJob(c *gin.Context, trail *views.AuditTrail) (err error) {
	in := queryOf(c)
	switch search := in.text("q"); {
	case in.text("job_id") != "":
		id, err := scheduler.ParseID(in.text("job_id"))
		if err != nil {
			return err
		}
		trail.Job, err = s.Scheduler.JobOrDeleted(c.Request.Context(), id)
		return err
	case search != "" && views.JobsRoute.Allows(viewerOf(c)):
		trail.Job, trail.Choices, err = s.findJob(c, scheduler.JobFilter{Search: search})
		trail.NoSuchJob = trail.Job.ID == 0 && len(trail.Choices) == 0
	}
	return err
}

// jobsToWord reads the jobs whose names or params' labels the events lack.
func (s *Server) jobsToWord(ctx context.Context, events []audit.Event) (map[scheduler.ID]scheduler.Job, error) {
	jobs := map[scheduler.ID]scheduler.Job{}
	for _, event := range events {
		id := views.JobToWord(event)
		if _, known := jobs[id]; id == 0 || known {
			continue
		}
		j, err := s.Scheduler.JobOrDeleted(ctx, id)
		if err != nil && !problem.Is(err, problem.NotFound) {
			return nil, err
		}
		jobs[id] = j
	}
	return jobs, nil
}
