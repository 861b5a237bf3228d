package scheduler

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/belfry/belfry/internal/base/redact"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// The first release stored a credential in a URL or a body in the clear, and so does a cluster with
// no key. Readers never see it. Once the leader has a key, it seals it in the job and its versions,
// and takes it out of the job's history. A table lists the jobs that are still to be gone through.

const (
	// sealingTime is how long one round of the chore goes on starting steps.
	sealingTime = 150 * time.Millisecond
	sealingRows = 100
)

// sealing is the chore's place in its round of the listed jobs.
type sealing struct {
	*Scheduler
	after ID
}

// holdsUnsealed reports whether stored params have a credential in the clear.
func (s *Scheduler) holdsUnsealed(stored string) bool {
	values, _ := s.node.Catalog.Values(stored, "") // What cannot be read has none to find.
	return len(anyHandler.Secrets(values)) > 0
}

func (s *sealing) sealLeftovers(ctx context.Context) error {
	if s.stores.Sealer.Ready() != nil {
		return nil
	}
	listed, err := s.store.Session(ctx).UnsealedAfter(s.after, sealingRows)
	if len(listed) == 0 {
		s.after = 0
	}
	if err != nil {
		return err
	}
	deadline := time.Now().Add(sealingTime)
	for _, entry := range listed {
		if time.Now().After(deadline) {
			break
		}
		s.after = entry.JobID // A job that fails, or has a long history, holds up no other.
		if err := s.sealOne(ctx, entry, deadline); err != nil {
			return fmt.Errorf("job %s: %w", entry.JobID, err)
		}
	}
	return nil
}

// sealOne begins with the job, so that no more history is made with the credential.
func (s *sealing) sealOne(ctx context.Context, entry store.Unsealed, deadline time.Time) error {
	if err := s.sealJob(ctx, entry.JobID); err != nil {
		return err
	}
	session := s.store.Session(ctx)
	if err := s.sealVersions(session, entry.JobID); err != nil {
		return err
	}
	for {
		rows, err := session.ExecutionsAfter(entry, sealingRows)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if s.holdsUnsealed(row.Params) {
				// An unfinished execution still runs with its params, so it is left for a later round.
				if !row.Status.Finished() {
					return session.SaveUnsealed(entry)
				}
				if err := s.scrub(session, &row); err != nil {
					return err
				}
			}
			entry.ListedAt, entry.ManualID = row.ListedAt, row.ManualID
			if time.Now().After(deadline) {
				return session.SaveUnsealed(entry)
			}
		}
		if len(rows) < sealingRows {
			return session.DropUnsealed(entry)
		}
	}
}

// sealParams moves the credentials of stored params in among their sealed values, and names all of those.
func (s *Scheduler) sealParams(public, sealed *string) (secretNames string, err error) {
	values, err := s.node.Catalog.Values(*public, "")
	if err != nil {
		return "", err
	}
	already, err := s.node.Catalog.Values("{}", *sealed)
	if err != nil {
		return "", err
	}
	values, secrets := anyHandler.Split(values)
	maps.Copy(secrets, already)
	encoded, err := json.Marshal(values)
	if err != nil {
		return "", err
	}
	*public = string(encoded)
	*sealed, err = s.seal(secrets)
	return joinNames(secrets), err
}

// sealJob makes no new version, since the job sends what it sent. A system job keeps nothing sealed,
// because it runs with the params in its code.
func (s *sealing) sealJob(ctx context.Context, id ID) error {
	rows, err := s.store.Session(ctx).Jobs(id)
	if err != nil || len(rows) == 0 || !s.holdsUnsealed(rows[0].Params) {
		return err
	}
	return s.change(ctx, func(c *change) error {
		d, err := c.openOne(id)
		if err != nil {
			return err
		}
		if d.SecretNames, err = s.sealParams(&d.Params, &d.Secrets); err != nil {
			return err
		}
		if d.System() {
			d.Secrets, d.SecretNames = "", ""
		}
		d.Revision, d.mark.Revision = c.revision, c.revision
		c.jobs, c.marks = append(c.jobs, d.Job), append(c.marks, d.mark)
		return nil
	})
}

func (s *sealing) sealVersions(session *store.Session, id ID) error {
	for through := math.MaxInt32; through > 0; {
		rows, err := session.JobVersions(id, through, sealingRows)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			through = row.Number - 1
			if !s.holdsUnsealed(row.Definition.Params) {
				continue
			}
			if _, err := s.sealParams(&row.Definition.Params, &row.Secrets); err != nil {
				return err
			}
			if err := session.SaveVersionParams(&row); err != nil {
				return err
			}
		}
	}
	return nil
}

// scrub takes the credentials out of a finished execution. Its params go last, since they say what to look for.
func (s *sealing) scrub(session *store.Session, row *store.Execution) error {
	values, err := s.node.Catalog.Values(row.Params, "")
	if err != nil {
		return err
	}
	secrets := redact.NewSecrets(anyHandler.Secrets(values))
	clean := func(text string) string { return secrets.Replace(text, params.Mask) }
	if err := session.RewriteTexts(row.ID, clean); err != nil {
		return err
	}
	if err := scrubParts(session, row.ID, clean); err != nil {
		return err
	}
	encoded, err := json.Marshal(anyHandler.Public(values))
	if err != nil {
		return err
	}
	row.Params, row.Summary, row.Result = string(encoded), clean(row.Summary), clean(row.Result)
	return session.SaveScrubbed(row)
}
