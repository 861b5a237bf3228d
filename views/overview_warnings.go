package views

import (
	"context"
	"slices"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

// warning is something on the overview that is wrong, and is not a job.
type warning struct {
	state state
	text  string
	wayOn Act
}

func nodeWarnings(ctx context.Context, nodes []scheduler.Node) (warnings []warning) {
	seeNodes := Act{To: NodesRoute.To(), Label: t(ctx, "See the nodes")}
	isUp := func(node scheduler.Node) bool { return node.State == scheduler.NodeUp }
	if !slices.ContainsFunc(nodes, isUp) && !ViewerOf(ctx).Health.Blocked() { // An outage has a banner of its own.
		warnings = append(warnings, warning{nodeStates[scheduler.NodeLost], t(ctx, "No node is taking work, so due times are missed."), seeNodes})
	}
	switch lost := goneNodes(nodes, scheduler.NodeLost); {
	case len(lost) == 1:
		text := t(ctx, "The node “%s” is lost. It was last heard from %s.", lost[0].Name, relative(ctx, lost[0].SeenAt))
		warnings = append(warnings, warning{nodeStates[scheduler.NodeLost], text, seeNodes})
	case len(lost) > 1:
		warnings = append(warnings, warning{nodeStates[scheduler.NodeLost], t(ctx, "%d nodes are lost.", len(lost)), seeNodes})
	}
	return warnings
}

// channelWarnings names a channel only to those who manage channels.
func channelWarnings(ctx context.Context, failing []alert.Channel) []warning {
	if len(failing) == 0 {
		return nil
	}
	text := tn(ctx, len(failing), "%d alert channel is failing, so its alerts are not arriving.",
		"%d alert channels are failing, so their alerts are not arriving.", len(failing))
	if len(failing) == 1 && can(ctx, AlertsRoute) {
		text = t(ctx, "The alert channel “%s” is failing: %s", failing[0].Name, failing[0].Explanation())
	}
	return []warning{{state{tone: Bad, icon: "icon-bell-off"}, text, Act{To: AlertsRoute.To(), Label: t(ctx, "See the alert channels")}}}
}

// taskWarningsShown keeps many handlers that fail together from filling the page.
const taskWarningsShown = 3

func taskWarnings(ctx context.Context, troubles []scheduler.TaskTrouble) (warnings []warning) {
	if len(troubles) > taskWarningsShown {
		text := t(ctx, "Many handlers' tasks are failing, or have nothing to run them.")
		return []warning{{statuses[scheduler.Failed], text, Act{To: TasksRoute.To(), Label: t(ctx, "See the tasks")}}}
	}
	for _, trouble := range troubles {
		look, text := statuses[scheduler.Failed], t(ctx, "Tasks of %s in “%s” began failing %s.", trouble.Handler, trouble.Group, relative(ctx, trouble.Since))
		if trouble.Stranded {
			look, text = jobStates[scheduler.StateHandlerMissing], t(ctx, "Tasks of %s in “%s” are ready, and no live node or worker has that handler, with settings that let them run.", trouble.Handler, trouble.Group)
		}
		warnings = append(warnings, warning{look, text, Act{To: tasksOf(trouble.Handler, trouble.Group), Label: t(ctx, "See the tasks")}})
	}
	return warnings
}
