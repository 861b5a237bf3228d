package handlers

import (
	"net/url"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

func (s *Server) jobVersionRoutes() {
	s.handle(views.VersionsRoute, with(s.Scheduler.JobOrDeleted, s.versions))
	s.handle(views.RestoreVersionFormRoute, withID(s.restoreVersionForm))
	s.handle(views.RestoreVersionRoute, withID(s.restoreVersion))
}

func (s *Server) versions(c *gin.Context, j scheduler.Job) error {
	versions, err := s.Scheduler.Versions(c.Request.Context(), j.ID, 0, c.Query("cursor"))
	if err != nil {
		return err
	}
	if err := s.nameChangedSources(c, versions.Items); err != nil {
		return err
	}
	if err := s.nameChangedUpstream(c, versions.Items); err != nil {
		return err
	}
	handlers, err := s.Scheduler.Handlers(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.Versions(j, versions, handlers))
}

// lostSecrets reads which version a request is about, and what must be typed to restore it.
func (s *Server) lostSecrets(c *gin.Context, id scheduler.ID) (lost views.LostSecrets, err error) {
	j, err := s.Scheduler.Job(c.Request.Context(), id)
	if err != nil {
		return lost, err
	}
	lost.JobID, lost.Version = id, j.Version
	lost.Number, err = strconv.Atoi(c.Param("number"))
	if err != nil {
		return lost, problem.InField(problem.Invalid, "version", "must be a whole number")
	}
	lost.Handler, lost.Slots, err = s.Scheduler.LostSecrets(c.Request.Context(), id, lost.Number)
	return lost, err
}

func (s *Server) restoreVersionForm(c *gin.Context, id scheduler.ID) error {
	lost, err := s.lostSecrets(c, id)
	if err != nil {
		return err
	}
	return s.render(c, views.RestoreVersion(lost, views.NewForm(url.Values{"version": {c.Query("version")}})))
}

func (s *Server) restoreVersion(c *gin.Context, id scheduler.ID) error {
	lost, err := s.lostSecrets(c, id)
	if err != nil {
		return err
	}
	var retyped *scheduler.Retyped
	seen := queryOf(c).version()
	if in := formOf(c); in.checked("warned") {
		seen = in.version()
		retyped = &scheduler.Retyped{Secrets: map[string]string{}, KeepPresent: in.checked("keep_present")}
		for _, slot := range lost.Slots {
			retyped.Secrets[slot.String()] = in.Get("secrets." + slot.String())
		}
	}
	_, err = s.Scheduler.RestoreVersion(c.Request.Context(), id, lost.Number, seen, retyped)
	switch {
	case err == nil:
		return s.done(c, phrase.New("Version %d is restored.", lost.Number))
	case retyped != nil:
		return s.render(c, views.RestoreVersion(lost, s.refused(c, err)))
	}
	return refreshOnConflict(c, err)
}

// nameChangedSources has versions show the job that a fan-out takes its items from by its name.
func (s *Server) nameChangedSources(c *gin.Context, versions []scheduler.Version) error {
	for _, version := range versions {
		for i := range version.Changes {
			change := &version.Changes[i]
			if change.Field != "fan_out.from" {
				continue
			}
			before, after := scheduler.FanOut{From: change.Before}, scheduler.FanOut{From: change.After}
			if err := s.Scheduler.NameSources(c.Request.Context(), &before, &after); err != nil {
				return err
			}
			change.Before, change.After = before.From, after.From
		}
	}
	return nil
}

// nameChangedUpstream has the versions' differences name jobs that they give by id.
func (s *Server) nameChangedUpstream(c *gin.Context, versions []scheduler.Version) error {
	for _, version := range versions {
		for i := range version.Changes {
			change := &version.Changes[i]
			if change.Field != "schedule.jobs" {
				continue
			}
			before := schedule.Spec{Kind: schedule.After, Jobs: schedule.JobList(change.Before)}
			after := schedule.Spec{Kind: schedule.After, Jobs: schedule.JobList(change.After)}
			if err := s.Scheduler.NameUpstream(c.Request.Context(), &before, &after); err != nil {
				return err
			}
			change.Before, change.After = string(before.Jobs), string(after.Jobs)
		}
	}
	return nil
}
