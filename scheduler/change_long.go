package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// An import, or an alignment with files, can write 100,000 jobs in one transaction. This file has what
// both need for a change that lasts so long.

const (
	// longestSilence stays well under the time after which MySQL drops an idle transaction.
	longestSilence = 250 * time.Millisecond
	// firstPace is a guess at what one job takes to write, until a batch has shown it.
	firstPace = 500 * time.Microsecond
)

// inBatches writes the items a batch at a time. It tells write how much longer the transaction is
// expected to go on, judging by the batches so far.
func inBatches[T any](items []T, write func(batch []T, untilCommit time.Duration) error, progress func(done int)) error {
	began, done, pace := time.Now(), 0, firstPace
	for batch := range slices.Chunk(items, store.BatchSize) {
		if err := write(batch, time.Duration(len(items)-done)*pace); err != nil {
			return err
		}
		done += len(batch)
		pace = time.Since(began) / time.Duration(done)
		progress(done)
	}
	return nil
}

// refusalOfWholeChange rewords the refusal of one job to say that it has undone the whole change.
// It returns any other error as it is.
func refusalOfWholeChange(jobName string, err error) error {
	if refusal, _ := problem.Split(err); refusal != nil {
		return problem.New(refusal.Kind, "nothing was changed, because %q was refused: %s", jobName, refusal.Error())
	}
	return err
}

// keepAlive flushes a change that has written nothing for longestSilence, and then moves lastWrite.
func (c *change) keepAlive(ctx context.Context, lastWrite *time.Time) error {
	if time.Since(*lastWrite) <= longestSilence {
		return nil
	}
	err := c.flush(ctx)
	*lastWrite = time.Now()
	return err
}

// flush writes what a long change has gathered so far.
func (c *change) flush(ctx context.Context) error {
	if len(c.jobs) == 0 {
		return nil
	}
	err := c.writeJobs()
	if err == nil {
		err = c.session.Audit(ctx, c.entries...)
	}
	c.jobs, c.marks, c.versions, c.entries = c.jobs[:0], c.marks[:0], c.versions[:0], c.entries[:0]
	return err
}
