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
	Changed        []string   `json:"changed" doc:"The fields that differ from the version before, secret and hidden ones among them."`
	SecretsLost    bool       `json:"secrets_lost" doc:"Its secrets are not known, so restoring it takes a body."`
	ReadOnlyReason string     `json:"read_only_reason" doc:"Empty unless a newer version of Belfry stored it. The definition then has only the fields that this node knows."`
}

func presentVersion(v scheduler.Version) Version {
	return Version{
		Number: v.Number, Action: string(v.Action), Actor: v.Actor, At: Time{v.At}, Note: v.Note,
		Enabled: v.Enabled, Definition: presentDefinition(v.Definition), ReadOnlyReason: readOnlyReason(v.Newer),
		Changed: each(v.Changes, func(d scheduler.Difference) string { return d.Field }), SecretsLost: v.SecretsLost,
	}
}

func (s *server) versionOperations() {
	serve(s, operation{"listVersions", "GET /jobs/{id}/versions", "List a job's versions, newest first", rbac.JobList, http.StatusOK}, withID(s.listVersions))
	serveJob(s, operation{"restoreVersion", "POST /jobs/{id}/versions/{number}/restore", "Go back to an earlier definition", rbac.JobEdit, http.StatusOK}, s.restoreVersion)
}

func (s *server) listVersions(ctx context.Context, id scheduler.ID, in pageOfOne) (List[Version], error) {
	versions, err := s.Scheduler.Versions(ctx, id, in.Limit, in.Cursor)
	return listOf(versions, presentVersion), err
}

// Retyped stands in for the secrets of a version that has lost them.
type Retyped struct {
	Secrets     map[string]string `json:"secrets,omitempty" doc:"By paths such as authorization and headers.X-Api-Key."`
	KeepPresent bool              `json:"keep_present,omitempty" doc:"Use the job's present secrets for the rest. Otherwise it goes without them."`
}

type oneVersion struct {
	ByID
	Number int `path:"number"`
	Seen   int `query:"version" minimum:"0" doc:"The call is refused if the job has been edited since this version."`
	Body   *Retyped
}

func (s *server) restoreVersion(ctx context.Context, id scheduler.ID, in oneVersion) (scheduler.Job, error) {
	return s.Scheduler.RestoreVersion(ctx, id, in.Number, in.Seen, (*scheduler.Retyped)(in.Body))
}
