package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Job is a stored job. Calls that take one ignore its read-only fields.
type Job struct {
	JobID
	JobStanding
	definition Definition
}

// JobID is the part of a job's JSON that comes before its definition.
type JobID struct {
	ID string `json:"id" readOnly:"true"`
}

// JobStanding is the part of a job's JSON that comes after its definition.
type JobStanding struct {
	Version           int         `json:"version" required:"false" minimum:"0" maximum:"2147483647" doc:"PUT is refused if the job has been edited since this version. Without it, PUT replaces whatever is there."`
	Enabled           bool        `json:"enabled" readOnly:"true"`
	System            bool        `json:"system" readOnly:"true"`
	State             string      `json:"state" readOnly:"true" doc:"The first that fits of deleted, disabled, handler_missing, failing, missed, past_deadline, finished and enabled."`
	Secrets           []string    `json:"secrets" readOnly:"true" doc:"The names of the params that hold secrets."`
	Words             string      `json:"schedule_description" readOnly:"true"`
	NextDueAt         Time        `json:"next_due_at" readOnly:"true"`
	Refusal           string      `json:"refusal,omitempty" readOnly:"true" doc:"Why a node that has the handler may not run the job, if no live node may."`
	SettledAheadUntil Time        `json:"settled_ahead_until" readOnly:"true" doc:"Set if a clock that was ahead has settled due times up to then."`
	DisabledBy        string      `json:"disabled_by" readOnly:"true"`
	DisabledReason    string      `json:"disabled_reason" readOnly:"true"`
	DisabledUntil     Time        `json:"disabled_until" readOnly:"true"`
	CreatedAt         Time        `json:"created_at" readOnly:"true"`
	UpdatedAt         Time        `json:"updated_at" readOnly:"true"`
	ReadOnlyReason    string      `json:"read_only_reason" readOnly:"true" doc:"Empty unless a newer version of Belfry stored the job. This node then shows the fields that it knows, and refuses to run or change it."`
	InCode            *Definition `json:"in_code,omitempty" readOnly:"true" doc:"A system job as its code has it. Present only while a person's retry settings replace the code's."`
}

// MarshalJSON puts the definition's fields among the job's own.
func (j Job) MarshalJSON() ([]byte, error) {
	return j.definition.value.JSONBetween(j.JobID, j.JobStanding)
}

// UnmarshalJSON reads the definition and the version, since all else is read-only.
func (j *Job) UnmarshalJSON(object []byte) (err error) {
	var edit struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(object, &edit); err != nil {
		return err
	}
	j.Version = edit.Version
	j.definition, err = readDefinition(object)
	return err
}

// TransformSchema implements huma.SchemaTransformer.
func (j Job) TransformSchema(registry huma.Registry, schema *huma.Schema) *huma.Schema {
	return j.definition.TransformSchema(registry, schema)
}

func presentJob(j scheduler.Job) Job {
	standing := JobStanding{
		Version: j.Version, Enabled: j.Enabled, System: j.System, State: string(j.State), Secrets: append([]string{}, j.Secrets...),
		NextDueAt: Time{j.NextDueAt}, ReadOnlyReason: readOnlyReason(j.Newer),
		Refusal: j.Refusal, SettledAheadUntil: Time{j.SettledAheadUntil},
		DisabledBy: j.DisabledBy, DisabledReason: j.DisabledReason, DisabledUntil: Time{j.DisabledUntil},
		CreatedAt: Time{j.CreatedAt}, UpdatedAt: Time{j.UpdatedAt},
	}
	if j.Newer == nil {
		standing.Words = j.Times.Describe(schedule.English)
	}
	if j.InCode != nil {
		standing.InCode = new(presentDefinition(*j.InCode))
	}
	return Job{JobID: JobID{j.ID.String()}, JobStanding: standing, definition: presentDefinition(j.Definition)}
}

// serveJob adds a call about one job that answers with it.
func serveJob[In identified](s *server, op operation, call func(context.Context, scheduler.ID, In) (scheduler.Job, error)) {
	serve(s, op, withID(func(ctx context.Context, id scheduler.ID, in In) (Job, error) {
		job, err := call(ctx, id, in)
		if err != nil {
			return Job{}, err
		}
		return presentJob(job), nil
	}))
}

func (s *server) jobOperations() {
	serve(s, operation{"listJobs", "GET /jobs", "List jobs", rbac.JobList, http.StatusOK}, s.listJobs)
	serve(s, operation{"createJob", "POST /jobs", "Create a job, disabled", rbac.JobAdd, http.StatusCreated}, s.createJob)
	serveJob(s, operation{"getJob", "GET /jobs/{id}", "Get a job", rbac.JobList, http.StatusOK}, idOnly(s.Scheduler.Job))
	serveJob(s, operation{"updateJob", "PUT /jobs/{id}", "Replace a job's definition", rbac.JobEdit, http.StatusOK}, s.updateJob)
	serveDelete(s, operation{"deleteJob", "DELETE /jobs/{id}", "Delete a job, and keep its history", rbac.JobRemove, http.StatusNoContent}, s.Scheduler.DeleteJob)
	serveJob(s, operation{"undeleteJob", "POST /jobs/{id}/undelete", "Bring a deleted job back, disabled", rbac.JobAdd, http.StatusOK}, s.undeleteJob)
	serveJob(s, operation{"resetRetries", "POST /jobs/{id}/reset-retries", "Have a system job's retry settings follow its code again", rbac.JobEdit, http.StatusOK}, idOnly(s.Scheduler.ResetRetries))
	serveJob(s, operation{"rewindJob", "POST /jobs/{id}/rewind", "Bring back a job that is settled ahead of the clock", rbac.JobEdit, http.StatusOK}, idOnly(s.Scheduler.RewindJob))
	serveJob(s, operation{"enableJob", "POST /jobs/{id}/enable", "Enable a job", rbac.JobChangeStatus, http.StatusOK}, idOnly(s.Scheduler.EnableJob))
	serveJob(s, operation{"disableJob", "POST /jobs/{id}/disable", "Disable a job", rbac.JobChangeStatus, http.StatusOK}, s.disableJob)
	serveJob(s, operation{"changePause", "PUT /jobs/{id}/pause", "Replace the reason and the end of a disabled job's pause", rbac.JobChangeStatus, http.StatusOK}, s.changePause)
}

type jobQuery struct {
	Paging
	Search     string `query:"search" doc:"Words, each of which is part of the name, the group or the handler."`
	Group      string `query:"group"`
	Name       string `query:"name" doc:"The whole name, in any letter case. With group, it finds one job."`
	Handler    string `query:"handler"`
	State      string `query:"state" doc:"Any job that the state is true of: enabled includes failing."`
	System     string `query:"system" enum:"true,false"`
	Order      string `query:"order" doc:"name (the default), next or created."`
	Descending bool   `query:"descending"`
}

func (s *server) listJobs(ctx context.Context, in jobQuery) (List[Job], error) {
	filter := scheduler.JobFilter{
		Search: in.Search, Group: in.Group, Name: in.Name, Handler: in.Handler, State: scheduler.JobState(in.State),
		Order: scheduler.JobOrder(in.Order), Descending: in.Descending, Limit: in.Limit, Cursor: in.Cursor,
	}
	if in.System != "" {
		filter.System = new(in.System == "true")
	}
	jobs, err := s.Scheduler.Jobs(ctx, filter)
	return listOf(jobs, presentJob), err
}

func (s *server) createJob(ctx context.Context, in struct{ Body Job }) (Job, error) {
	definition, err := in.Body.definition.parse(ctx, s.Scheduler, 0)
	if err != nil {
		return Job{}, err
	}
	job, err := s.Scheduler.CreateJob(ctx, definition)
	if err != nil {
		return Job{}, err
	}
	return presentJob(job), nil
}

type jobEdit struct {
	ByID
	Body Job
}

func (s *server) updateJob(ctx context.Context, id scheduler.ID, in jobEdit) (scheduler.Job, error) {
	definition, err := in.Body.definition.parse(ctx, s.Scheduler, id)
	if err != nil {
		return scheduler.Job{}, err
	}
	return s.Scheduler.UpdateJob(ctx, id, in.Body.Version, definition)
}

// Pause is why a job is disabled, and until when.
type Pause struct {
	Reason string `json:"reason,omitempty"`
	Until  Time   `json:"until" required:"false" doc:"When the job enables itself again."`
}

type jobPause struct {
	ByID
	Body *Pause
}

func (s *server) disableJob(ctx context.Context, id scheduler.ID, in jobPause) (scheduler.Job, error) {
	pause := cmp.Or(in.Body, &Pause{})
	return s.Scheduler.DisableJob(ctx, id, scheduler.Pause{Reason: pause.Reason, Until: pause.Until.Time})
}

type pauseChange struct {
	ByID
	Body Pause
}

func (s *server) changePause(ctx context.Context, id scheduler.ID, in pauseChange) (scheduler.Job, error) {
	return s.Scheduler.ChangePause(ctx, id, 0, scheduler.Pause{Reason: in.Body.Reason, Until: in.Body.Until.Time})
}

// Undeletion is how a job differs when it comes back.
type Undeletion struct {
	Name string `json:"name,omitempty" doc:"A new name, for when another job has taken its own."`
}

type jobUndeletion struct {
	ByID
	Body *Undeletion
}

func (s *server) undeleteJob(ctx context.Context, id scheduler.ID, in jobUndeletion) (scheduler.Job, error) {
	return s.Scheduler.UndeleteJob(ctx, id, cmp.Or(in.Body, &Undeletion{}).Name)
}
