package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// Pool bounds how many attempts of its jobs run at once. Calls that take one ignore its read-only fields.
type Pool struct {
	ID           string `json:"id" readOnly:"true"`
	Name         string `json:"name" doc:"Unique, ignoring case. Its jobs follow a new name."`
	Limit        int    `json:"limit" doc:"How many attempts run at once in the whole cluster, from 1 to 100,000."`
	Running      int    `json:"running" readOnly:"true"`
	Waiting      int    `json:"waiting" readOnly:"true" doc:"Executions of jobs whose time has come, and that have no place."`
	WaitingTasks int    `json:"waiting_tasks" readOnly:"true" doc:"Tasks whose time has come, and that have no place. Counting stops at 1,000."`
	Jobs         int    `json:"jobs" readOnly:"true"`
	Version      int    `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the pool has been edited since this version."`
	CreatedAt    Time   `json:"created_at" readOnly:"true"`
	UpdatedAt    Time   `json:"updated_at" readOnly:"true"`
}

func presentPool(p scheduler.Pool) Pool {
	return Pool{
		ID: p.ID.String(), Name: p.Name, Limit: p.Limit, Running: p.Running, Waiting: p.Waiting, WaitingTasks: p.WaitingTasks, Jobs: p.Jobs,
		Version: p.Version, CreatedAt: Time{p.CreatedAt}, UpdatedAt: Time{p.UpdatedAt},
	}
}

func (p Pool) parse() scheduler.PoolDefinition {
	return scheduler.PoolDefinition{Name: p.Name, Limit: p.Limit}
}

// PoolMember is a job that is in a pool.
type PoolMember struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Group   string `json:"group"`
	Enabled bool   `json:"enabled"`
}

func presentPoolMember(m scheduler.PoolMember) PoolMember {
	return PoolMember{ID: m.ID.String(), Name: m.Name, Group: m.Group, Enabled: m.Enabled}
}

func (s *server) poolOperations() {
	serve(s, operation{"listPools", "GET /pools", "List pools", rbac.JobList, http.StatusOK}, s.listPools)
	serve(s, operation{"createPool", "POST /pools", "Create a pool", rbac.PoolManage, http.StatusCreated}, s.createPool)
	serve(s, operation{"getPool", "GET /pools/{id}", "Get a pool", rbac.JobList, http.StatusOK}, withID(idOnly(s.getPool)))
	serve(s, operation{"updatePool", "PUT /pools/{id}", "Rename a pool or change its limit", rbac.PoolManage, http.StatusOK}, withID(s.updatePool))
	serveDelete(s, operation{"deletePool", "DELETE /pools/{id}", "Delete a pool that no job is in", rbac.PoolManage, http.StatusNoContent}, s.Scheduler.DeletePool)
	serve(s, operation{"listPoolJobs", "GET /pools/{id}/jobs", "List the jobs in a pool", rbac.JobList, http.StatusOK}, withID(s.listPoolJobs))
}

func (s *server) listPools(ctx context.Context, in Paging) (List[Pool], error) {
	all, err := s.Scheduler.Pools(ctx)
	if err != nil {
		return List[Pool]{}, err
	}
	pools, err := pageOf(all, in)
	return listOf(pools, presentPool), err
}

func (s *server) createPool(ctx context.Context, in struct{ Body Pool }) (Pool, error) {
	created, err := s.Scheduler.CreatePool(ctx, in.Body.parse())
	return presentPool(created), err
}

func (s *server) getPool(ctx context.Context, id scheduler.ID) (Pool, error) {
	found, err := s.Scheduler.Pool(ctx, id)
	return presentPool(found), err
}

type poolEdit struct {
	ByID
	Body Pool
}

func (s *server) updatePool(ctx context.Context, id scheduler.ID, in poolEdit) (Pool, error) {
	updated, err := s.Scheduler.UpdatePool(ctx, id, in.Body.Version, in.Body.parse())
	return presentPool(updated), err
}

func (s *server) listPoolJobs(ctx context.Context, id scheduler.ID, in pageOfOne) (List[PoolMember], error) {
	all, err := s.Scheduler.PoolMembers(ctx, id)
	if err != nil {
		return List[PoolMember]{}, err
	}
	members, err := pageOf(all, in.Paging)
	return listOf(members, presentPoolMember), err
}
