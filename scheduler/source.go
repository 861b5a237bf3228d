package scheduler

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// Source is the file that a job was last applied from, and how the job has strayed from it.
type Source struct {
	File      string
	AppliedBy string
	AppliedAt time.Time
	// Edit is the latest edit, if the job's definition is no longer the file's.
	Edit *SourceEdit
	// Switched is set if the file has the job's switch the other way.
	Switched bool
}

// SourceEdit is an edit that was made outside a job's file.
type SourceEdit struct {
	Version int
	By      string
	At      time.Time
}

// SourceOf returns nil for a job that came from no file.
func (s *Scheduler) SourceOf(ctx context.Context, j Job) (*Source, error) {
	session := s.store.Session(ctx)
	rows, err := session.JobSources(j.ID)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	row := rows[0]
	source := &Source{File: row.File, AppliedBy: row.AppliedBy, AppliedAt: instant(row.AppliedAt), Switched: row.Enabled != nil && *row.Enabled != j.Enabled}
	if j.Version > row.Version {
		source.Edit, err = s.editSince(session, j, row.Version)
	}
	return source, err
}

// editSince compares definitions and not their numbers, since entering a secret or undoing an edit
// leaves a job as its file says.
func (s *Scheduler) editSince(session *store.Session, j Job, applied int) (*SourceEdit, error) {
	var definitions []Definition
	var latest store.JobVersion
	for _, number := range []int{applied, j.Version} {
		versions, err := session.JobVersions(j.ID, number, 1)
		if err != nil || len(versions) == 0 {
			return nil, err
		}
		latest = versions[0]
		read, err := s.decode(latest.Definition)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, read.Definition)
	}
	if len(Diff(definitions[0], definitions[1])) == 0 {
		return nil, nil
	}
	return &SourceEdit{Version: latest.Number, By: latest.Actor, At: instant(latest.ChangedAt)}, nil
}
