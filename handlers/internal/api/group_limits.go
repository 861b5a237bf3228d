package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// GroupLimit says what a group's jobs may use. A list that is empty or left out allows nothing, and ["*"] allows all.
type GroupLimit struct {
	ID        string   `json:"id" readOnly:"true"`
	Group     string   `json:"group" doc:"Unique, ignoring case. * stands for every group that has no limit of its own."`
	Handlers  []string `json:"handlers" required:"false" doc:"Keys, in which * stands for any text. xxl.executor/APP allows one app's executors."`
	URLs      []string `json:"urls" required:"false" doc:"Prefixes of the URLs that http.request may call."`
	Secrets   []string `json:"secrets" required:"false" doc:"Names, in which * stands for any text."`
	Agents    []string `json:"agents" required:"false" doc:"Names, in which * stands for any text."`
	Pools     []string `json:"pools" required:"false" doc:"Names, in which * stands for any text."`
	Version   int      `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the limit has been edited since this version."`
	CreatedAt Time     `json:"created_at" readOnly:"true"`
	UpdatedAt Time     `json:"updated_at" readOnly:"true"`
}

func presentGroupLimit(l scheduler.GroupLimit) GroupLimit {
	return GroupLimit{
		ID: l.ID.String(), Group: l.Group, Handlers: l.Handlers, URLs: l.URLs, Secrets: l.Secrets, Agents: l.Agents, Pools: l.Pools,
		Version: l.Version, CreatedAt: Time{l.CreatedAt}, UpdatedAt: Time{l.UpdatedAt},
	}
}

func (l GroupLimit) parse() scheduler.GroupLimitDefinition {
	lists := scheduler.LimitLists{Handlers: l.Handlers, URLs: l.URLs, Secrets: l.Secrets, Agents: l.Agents, Pools: l.Pools}
	return scheduler.GroupLimitDefinition{Group: l.Group, LimitLists: lists}
}

func (s *server) groupLimitOperations() {
	const one = " /group-limits/{id}"
	serve(s, operation{"listGroupLimits", "GET /group-limits", "List the limits on what groups may use", rbac.RoleManage, http.StatusOK}, s.listGroupLimits)
	serve(s, operation{"createGroupLimit", "POST /group-limits", "Limit what a group may use", rbac.RoleManage, http.StatusCreated}, s.createGroupLimit)
	serve(s, operation{"getGroupLimit", "GET" + one, "Get a group's limit", rbac.RoleManage, http.StatusOK}, withID(idOnly(s.getGroupLimit)))
	serve(s, operation{"updateGroupLimit", "PUT" + one, "Replace a group's limit", rbac.RoleManage, http.StatusOK}, withID(s.updateGroupLimit))
	serveDelete(s, operation{"deleteGroupLimit", "DELETE" + one, "Delete a group's limit", rbac.RoleManage, http.StatusNoContent}, s.Scheduler.DeleteGroupLimit)
}

func (s *server) listGroupLimits(ctx context.Context, in Paging) (List[GroupLimit], error) {
	all, err := s.Scheduler.GroupLimits(ctx)
	if err != nil {
		return List[GroupLimit]{}, err
	}
	found, err := pageOf(all, in)
	return listOf(found, presentGroupLimit), err
}

func (s *server) createGroupLimit(ctx context.Context, in struct{ Body GroupLimit }) (GroupLimit, error) {
	created, err := s.Scheduler.CreateGroupLimit(ctx, in.Body.parse())
	return presentGroupLimit(created), err
}

func (s *server) getGroupLimit(ctx context.Context, id scheduler.ID) (GroupLimit, error) {
	found, err := s.Scheduler.GroupLimit(ctx, id)
	return presentGroupLimit(found), err
}

type groupLimitEdit struct {
	ByID
	Body GroupLimit
}

func (s *server) updateGroupLimit(ctx context.Context, id scheduler.ID, in groupLimitEdit) (GroupLimit, error) {
	updated, err := s.Scheduler.UpdateGroupLimit(ctx, id, in.Body.Version, in.Body.parse())
	return presentGroupLimit(updated), err
}
