package migrations_test

import (
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/scheduler/transfer"
)

// No node has the job's label, so the node also stores that it refuses the job.
var mediaFiles = transfer.SyncRequest{Groups: []string{"media"}, Files: []transfer.File{{Name: "jobs/media.yaml", Content: `
version: 2
jobs:
- name: thumbnails
  group: media
  owner: The media team
  handler: demo.noop
  labels: {gpu: large}
  overlap: queue
  max_waiting: 3
  jitter: 30s
  schedule: {kind: cron, cron: 0 3 * * *, zone: Europe/Paris, start_at: "2150-01-01T00:00:00Z"}
  enabled: true
`}}}

func fillAppliedFiles(t *testing.T, p *portaltest.Portal) {
	if report := got(transfer.Sync(p.As("ann"), p.Scheduler, mediaFiles))(t); !report.Applied {
		t.Fatalf("the files were not applied: %+v", report)
	}
}

func checkAppliedFiles(t *testing.T, p *portaltest.Portal) {
	source := got(p.Scheduler.SourceOf(t.Context(), jobsByName(t, p)["thumbnails"]))(t)
	if source == nil {
		t.Fatal("the job has no source")
	}
	same(t, "a job's source", []any{source.File, source.AppliedBy, source.Edit == nil}, []any{"jobs/media.yaml", "ann", true})
	again := mediaFiles
	again.DryRun = true
	if report := got(transfer.Sync(p.As("ann"), p.Scheduler, again))(t); report.Differs {
		t.Errorf("the stored job differs from its file: %+v", report.Items)
	}
}
