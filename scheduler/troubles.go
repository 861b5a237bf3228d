package scheduler

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// noteTroubles finds which of the jobs are stuck, and drops their links to executions that have been deleted.
func (s *Scheduler) noteTroubles(session *store.Session, jobs []Job) error {
	var running, troubles []ID
	for _, j := range jobs {
		if len(j.Unfinished) > 0 {
			running = append(running, j.ID)
		}
		if j.TroubleID != 0 {
			troubles = append(troubles, j.TroubleID)
		}
	}
	// While the database stores no executions, reading them may hang too, and the pages have to say why.
	if s.Health().Stall != nil {
		return nil
	}
	blocks, err := session.BlocksOf(running, s.clock.Millis())
	if err != nil {
		return err
	}
	kept, err := session.ExistingExecutions(troubles)
	if err != nil {
		return err
	}
	blockOf := byJob(blocks, func(b store.Block) ID { return b.JobID })
	for i := range jobs {
		j := &jobs[i]
		for _, block := range blockOf[j.ID] {
			j.StuckBehind, j.StuckSince = block.ExecutionID, instant(block.StartedAt)
		}
		if !slices.Contains(kept, j.TroubleID) {
			j.TroubleID = 0
		}
	}
	return nil
}
