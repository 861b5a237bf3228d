package handlers

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) groupLimitRoutes() {
	s.handle(views.GroupLimitsRoute, s.groupLimits)
	s.handle(views.NewGroupLimitRoute, withNew(s.editGroupLimit))
	s.handle(views.CreateGroupLimitRoute, withNew(s.saveGroupLimit))
	s.handle(views.EditGroupLimitRoute, with(s.Scheduler.GroupLimit, s.editGroupLimit))
	s.handle(views.UpdateGroupLimitRoute, with(s.Scheduler.GroupLimit, s.saveGroupLimit))
	s.handle(views.DeleteGroupLimitRoute, with(s.Scheduler.GroupLimit, s.deleteGroupLimit))
}

func (s *Server) groupLimits(c *gin.Context) error {
	limits, err := s.Scheduler.GroupLimits(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.GroupLimits(limits))
}

func (s *Server) editGroupLimit(c *gin.Context, limit scheduler.GroupLimit) error {
	values := url.Values{"group": {limit.Group}, "version": {strconv.Itoa(limit.Version)}}
	for name, list := range map[string][]string{
		"handlers": limit.Handlers, "urls": limit.URLs, "secrets": limit.Secrets, "agents": limit.Agents, "pools": limit.Pools,
	} {
		values.Set(name, strings.Join(list, "\n"))
	}
	return s.render(c, views.GroupLimitForm(limit, views.NewForm(values)))
}

// saveGroupLimit saves the form, over a stored limit unless that is zero.
func (s *Server) saveGroupLimit(c *gin.Context, stored scheduler.GroupLimit) (err error) {
	in := formOf(c)
	definition := scheduler.GroupLimitDefinition{Group: in.Get("group"), LimitLists: scheduler.LimitLists{
		Handlers: in.lines("handlers"), URLs: in.lines("urls"), Secrets: in.lines("secrets"), Agents: in.lines("agents"), Pools: in.lines("pools"),
	}}
	if stored.ID == 0 {
		_, err = s.Scheduler.CreateGroupLimit(c.Request.Context(), definition)
	} else {
		definition.Group = stored.Group
		_, err = s.Scheduler.UpdateGroupLimit(c.Request.Context(), stored.ID, in.version(), definition)
	}
	if err != nil {
		return s.render(c, views.GroupLimitForm(stored, s.refused(c, err)))
	}
	return s.goTo(c, views.GroupLimitsRoute.To(), phrase.New("The limit is saved."))
}

func (s *Server) deleteGroupLimit(c *gin.Context, limit scheduler.GroupLimit) error {
	if err := s.Scheduler.DeleteGroupLimit(c.Request.Context(), limit.ID); err != nil {
		return err
	}
	return s.goTo(c, views.GroupLimitsRoute.To(), phrase.New("The limit is deleted."))
}
