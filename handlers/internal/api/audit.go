package api

import (
	"context"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// AuditEvent is one entry of the audit trail.
type AuditEvent struct {
	ID          string `json:"id"`
	At          Time   `json:"at"`
	Actor       string `json:"actor"`
	UserID      string `json:"user_id" doc:"Empty if the actor is no stored user, as on the command line."`
	Via         string `json:"via"`
	Address     string `json:"address"`
	Action      string `json:"action" doc:"Such as job.create."`
	SubjectKind string `json:"subject_kind"`
	SubjectID   string `json:"subject_id"`
	Subject     string `json:"subject" doc:"Its name at the time."`
	Detail      string `json:"detail" doc:"For people to read. Its form may change."`
}

func presentAuditEvent(e audit.Event) AuditEvent {
	return AuditEvent{
		ID: scheduler.ID(e.ID).String(), At: Time{e.At},
		Actor: e.Actor.Name, UserID: idText(scheduler.ID(e.Actor.UserID)), Via: e.Actor.Via, Address: e.Actor.Address,
		Action: e.Action, SubjectKind: e.SubjectKind, SubjectID: e.SubjectID, Subject: e.Subject, Detail: e.Detail,
	}
}

func (s *server) auditOperations() {
	serve(s, operation{"listAuditEvents", "GET /audit", "List the audit trail, newest first", rbac.AuditList, http.StatusOK}, s.listAuditEvents)
}

type auditQuery struct {
	Actor       string    `query:"actor"`
	UserID      int64     `query:"user_id" minimum:"1"`
	JobID       int64     `query:"job_id" minimum:"1" doc:"Events of the job, and of its executions."`
	Via         string    `query:"via" enum:"portal,api,cli,client,system"`
	Action      string    `query:"action"`
	SubjectKind string    `query:"subject_kind"`
	SubjectID   string    `query:"subject_id"`
	From        time.Time `query:"from" doc:"Included."`
	To          time.Time `query:"to" doc:"Not included."`
	Paging
}

func (s *server) listAuditEvents(ctx context.Context, in auditQuery) (List[AuditEvent], error) {
	filter := audit.Filter{
		Actor: in.Actor, JobID: in.JobID, Via: in.Via, Action: in.Action, SubjectKind: in.SubjectKind, SubjectID: in.SubjectID,
		From: in.From, To: in.To, Cursor: in.Cursor, Limit: in.Limit,
	}
	if in.UserID != 0 {
		filter.UserID = &in.UserID
	}
	events, err := audit.List(ctx, s.Stores.DB, filter)
	return listOf(events, presentAuditEvent), err
}
