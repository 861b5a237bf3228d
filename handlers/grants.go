package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

// renderWithGrants renders a page that offers roles, and groups too unless there is only one team.
func (s *Server) renderWithGrants(c *gin.Context, page func(views.GrantChoices) templ.Component) error {
	ctx := c.Request.Context()
	roles, err := s.Access.Roles(ctx)
	if err != nil {
		return err
	}
	groups, err := s.Scheduler.Groups(ctx)
	if err != nil {
		return err
	}
	byGroup, err := s.hasTeams(ctx)
	if err != nil {
		return err
	}
	return s.render(c, page(views.GrantChoices{Roles: roles, Groups: groups, ByGroup: byGroup}))
}

// hasTeams reports whether jobs are in several groups, or someone has a role for some only.
func (s *Server) hasTeams(ctx context.Context) (bool, error) {
	groups, err := s.Scheduler.Groups(ctx)
	if err != nil {
		return false, err
	}
	if severalTeams(groups) {
		return true, nil
	}
	return s.Access.GrantsByGroup(ctx)
}

// severalTeams does not count the group of Belfry's own jobs, which every installation has.
func severalTeams(groups []string) bool {
	return len(slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return group == scheduler.SystemGroup })) > 1
}

// grants reads the ticked roles, each with its groups.
func (in *inputs) grants() []rbac.Grant {
	grants := rbac.ForAllGroups(in.Values["roles"]...)
	for i, grant := range grants {
		grants[i].Groups = in.groupNames(views.GroupsInput(grant.Role))
	}
	return grants
}

func (in *inputs) groupNames(name string) []string {
	return slices.DeleteFunc(in.lines(name), func(line string) bool { return strings.TrimSpace(line) == "" })
}
