package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestASkipIsNeitherSuccessNorFailure(t *testing.T) {
	c := newCluster(t)
	answers := make(chan error, 1)
	n := c.start(defaults, handler("answers", func(context.Context) error { return <-answers }))
	j := n.enabled(define("job", "answers", manual, retries(3, time.Hour)))
	run := func(answer error) scheduler.Execution {
		answers <- answer
		return n.outcome(n.runNow(j.ID).ID)
	}

	skipped := run(fmt.Errorf("reading the inbox: %w", job.Skip("overlap")))
	same(c, "status", skipped.Status, scheduler.Skipped)
	same(c, "reason", skipped.Reason, scheduler.ReasonNothingToDo)
	same(c, "its own words", skipped.ReasonText(), "overlap")
	same(c, "error", skipped.Error+skipped.Attempts[0].Error, "")
	same(c, "attempts", attemptStatuses(skipped), "SKIPPED")
	same(c, "state", n.job(j.ID).State, scheduler.StateEnabled)

	joined := run(job.Permanent(errors.Join(job.Skip("no file"), errors.New("the disk is full"))))
	same(c, "a skip that is joined with an error", joined.Status, scheduler.Failed)
	same(c, "with no words", run(job.Skip("")).ReasonText(), "nothing to do")
	same(c, "a long reason is cut", len(run(job.Skip(strings.Repeat("长", 1<<20))).SkipText) < 400, true)
	same(c, "state after a failure and a skip", n.job(j.ID).State, scheduler.StateFailing)
}
