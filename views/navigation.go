package views

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
)

type section struct {
	route Route
	icon  string
	label phrase.Phrase
}

// sectionGroup is a part of the sidebar, which is folded away under its heading if it has one.
type sectionGroup struct {
	heading  phrase.Phrase
	sections []section
}

// navigation is the sidebar, in groups. A viewer sees the sections whose route allows them.
var navigation = []sectionGroup{
	{sections: []section{
		{OverviewRoute, "icon-layout-dashboard", phrase.New("Overview")},
		{JobsRoute, "icon-calendar-clock", phrase.New("Jobs")},
		{ExecutionsRoute, "icon-history", phrase.New("Executions")},
		{TasksRoute, "icon-inbox", phrase.New("Tasks")},
	}},
	{sections: []section{
		// What jobs run on and with.
		{NodesRoute, "icon-server", phrase.New("Nodes")},
		{HandlersRoute, "icon-square-function", phrase.New("Handlers")},
		{AgentsRoute, "icon-bot", phrase.New("Agents")},
		{AlertsRoute, "icon-bell", phrase.New("Alerts")},
	}},
	{heading: phrase.New("Settings"), sections: []section{
		// What is set once and seldom looked at. Everyone has an account, so this group is never empty.
		{CalendarsRoute, "icon-calendar-days", phrase.New("Calendars")},
		{FreezesRoute, "icon-snowflake", phrase.New("Freezes")},
		{PoolsRoute, "icon-layers", phrase.New("Pools")},
		{SecretsRoute, "icon-lock-keyhole", phrase.New("Secrets")},
		{UsersRoute, "icon-users", phrase.New("Users")},
		{RolesRoute, "icon-shield", phrase.New("Roles")},
		{AuditRoute, "icon-scroll-text", phrase.New("Audit trail")},
		{AccountRoute, "icon-key-round", phrase.New("Account")},
	}},
}

// shown leaves out Tasks until there are some, since many installations have only jobs.
func (s section) shown(ctx context.Context) bool {
	return can(ctx, s.route) && (s.route.Pattern != TasksRoute.Pattern || ViewerOf(ctx).HasTasks || s.current(ctx))
}

func (s section) current(ctx context.Context) bool {
	pattern := ViewerOf(ctx).Route.Pattern
	if strings.HasPrefix(pattern, GroupLimitsRoute.Pattern) {
		pattern = RolesRoute.Pattern // They are reached from there.
	}
	return pattern == s.route.Pattern || strings.HasPrefix(pattern, s.route.Pattern+"/")
}

func (g sectionGroup) current(ctx context.Context) bool {
	return slices.ContainsFunc(g.sections, func(s section) bool { return s.current(ctx) })
}

// Home is the first section that the viewer may see.
func Home(ctx context.Context) (Link, bool) {
	for _, group := range navigation {
		for _, s := range group.sections {
			if can(ctx, s.route) {
				return s.route.To(), true
			}
		}
	}
	return Link{}, false
}
