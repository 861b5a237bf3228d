package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// Version is a job as one change left it.
type Version struct {
	Number         int        `json:"number"`
	Action         string     `json:"action" doc:"create, edit, restore, declare, enable, disable, delete or undelete."`
	Actor          string     `json:"actor"`
	At             Time       `json:"at"`
	Note           string     `json:"note" doc:"The reason for a disable, or the fields that an edit touched."`
	Enabled        bool       `json:"enabled"`
	Definition     Definition `json:"definition"`
	ReadOnlyReason string     `json:"read_only_reason" doc:"Empty unless a newer version of Belfry stored it. The definition then has only the fields that this node knows."`
}

func (p presenter) version(v scheduler.Version) Version {
	return Version{
		Number: v.Number, Action: string(v.Action), Actor: v.Actor, At: Time{v.At}, Note: v.Note,
		Enabled: v.Enabled, Definition: p.definition(v.Definition), ReadOnlyReason: readOnlyReason(v.Newer),
	}
}

func (s *server) versionOperations() {
	serve(s, operation{"listVersions", "GET /jobs/{id}/versions", "List a job's versions, newest first", rbac.JobList, http.StatusOK}, withID(s.listVersions))
	serveJob(s, operation{"restoreVersion", "POST /jobs/{id}/versions/{number}/restore", "Go back to an earlier definition", rbac.JobEdit, http.StatusOK}, s.restoreVersion)
}

func (s *server) listVersions(ctx context.Context, id scheduler.ID, in pageOfOne) (List[Version], error) {
	versions, err := s.Scheduler.Versions(ctx, id, in.Limit, in.Cursor)
	return listOf(versions, s.presenter(ctx).version), err
}

type oneVersion struct {
	ByID
	Number int `path:"number"`
}

func (s *server) restoreVersion(ctx context.Context, id scheduler.ID, in oneVersion) (scheduler.Job, error) {
	return s.Scheduler.RestoreVersion(ctx, id, in.Number)
}
