package firing

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// lockPause is how long a claim waits between tries when its job's mark is locked, or a write has failed.
const lockPause = 100 * time.Millisecond

// slotPause is how soon a batch that has to wait for slots looks again. Quick handlers have returned by then.
const slotPause = 10 * time.Millisecond

const admitting = "storing executions"

// admit settles the intake's claims, in batches.
func (f *Firer) admit(ctx context.Context) {
	relay := loop.NewRelay(f.clock)
	defer relay.Wait()
	var alarm <-chan time.Time
	alarmAt := store.Never
	for {
		select {
		case <-f.intake.filled:
			room := f.batchRoom()
			if room == 0 {
				loop.Pause(ctx, f.clock, slotPause, f.intake.filled)
				f.intake.filled.Raise()
			} else if claims := f.intake.take(room); len(claims) > 0 {
				relay.Go(func() { f.intake.done(claims, f.admitBatch(ctx, claims)) })
			}
		case <-alarm:
			f.intake.unparkDue(max(alarmAt, f.clock.Millis())) // The clock may have stepped back meanwhile.
			alarmAt = store.Never
		case <-ctx.Done():
			return
		}
		if next := f.intake.nextUnpark(); next < alarmAt {
			alarm, alarmAt = f.clock.After(min(f.clock.Until(time.UnixMilli(next)), f.Window/5)), next
		}
	}
}

// batchRoom is how many claims the next batch may have. Beside other batches it gets only the slots
// that those cannot want, since an execution that is born without a slot costs twice as much.
// It is 0 if those are so few that the batch would not be worth its round trips.
func (f *Firer) batchRoom() int {
	settling := f.intake.settling()
	if settling == 0 {
		return store.BatchSize
	}
	room := min(f.Runner.SlotsBesideLaunches()-settling, store.BatchSize)
	if room < min(max(f.intake.backlog(), 1), store.BatchSize/2) {
		return 0
	}
	return room
}

// admitBatch returns the claims that have to wait.
func (f *Firer) admitBatch(ctx context.Context, claims []claim) (waiting []claim) {
	if !f.Cluster.ReachesStores() || !f.Cluster.ClocksAgree() {
		f.release(ctx, claims)
		return nil
	}
	if oldest := slices.IndexFunc(claims, func(c claim) bool { return c.comeBackAt == 0 }); oldest >= 0 {
		f.Cluster.NoteDelay(f.clock.Since(time.UnixMilli(claims[oldest].queuedAt)))
	}
	failed, err := loop.Isolate(claims, func(claims []claim) error {
		waits, err := f.settleClaims(ctx, claims)
		if len(claims) == 1 && stores.IsDuplicate(err) && !claims[0].idTaken {
			claims[0].idTaken = true
			waits, err = f.settleClaims(ctx, claims)
		}
		waiting = append(waiting, waits...)
		return err
	})
	f.Cluster.Report(admitting, err)
	for _, c := range failed {
		c.comeBackAt = f.clock.Now().Add(lockPause).UnixMilli()
		waiting = append(waiting, c)
	}
	return waiting
}

// settleClaims stores what became of the claims, starts the executions, and returns the claims that have to wait.
func (f *Firer) settleClaims(ctx context.Context, claims []claim) ([]claim, error) {
	byJob := make(map[store.ID]claim, len(claims))
	for _, c := range claims {
		byJob[c.JobID] = c
	}
	launch := f.Runner.NewLaunch()
	defer launch.Abandon()
	var settled *settlement
	var marks []store.Mark
	err := f.Cluster.WriteHistory(ctx, admitting, func(session *store.Session) (err error) {
		launch.Abandon()
		marks, err = session.LockFreeMarks(store.IDsOf(claims, func(c claim) store.ID { return c.JobID })...)
		if err != nil {
			return err
		}
		settled = &settlement{Firer: f, session: session, mode: ledger.Claim, claims: byJob, launch: launch}
		return settled.settle(marks)
	})
	if err != nil {
		return nil, err
	}
	hasExecution := make(map[store.ID]bool, len(settled.enqueued))
	for _, work := range settled.enqueued {
		hasExecution[work.JobID] = true
		if work.Owner == "" {
			f.Cluster.Notices.Queue.SendSoon()
		}
	}
	launch.Start()
	if f.Cluster.Leaving() {
		settled.leaveLaterDueTimes(marks)
	}
	var waiting []claim
	for _, c := range claims {
		comeBackAt, wasLocked := settled.comeBackAt[c.JobID]
		if !wasLocked {
			comeBackAt = f.clock.Now().Add(lockPause).UnixMilli()
		}
		switch {
		case comeBackAt != 0:
			c.comeBackAt = comeBackAt
			waiting = append(waiting, c)
		case !hasExecution[c.JobID]:
			f.completed.Push(c.Claim)
		}
	}
	return waiting, nil
}

// leaveLaterDueTimes ends each claim whose own due time is settled, though later ones wait. A node that
// is stopping leaves those to the others, since to come back for each in turn could take for ever.
func (s *settlement) leaveLaterDueTimes(marks []store.Mark) {
	for _, mark := range marks {
		if mark.LastDueAt >= s.claims[mark.JobID].Due {
			s.comeBackAt[mark.JobID] = 0
		}
	}
}
