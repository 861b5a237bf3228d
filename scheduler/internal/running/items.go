package running

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// itemsFrom reads an upstream job's result as a fan-out's items. Its error quotes nothing of the result.
func itemsFrom(jobID string, upstream []job.Upstream) (definition.Items, error) {
	at := slices.IndexFunc(upstream, func(u job.Upstream) bool { return u.JobID == jobID })
	switch {
	case len(upstream) == 0:
		return nil, errors.New("it fans out over an upstream job's result, and a step that is run by itself has none: run its workflow's first job, or resume a run")
	case at < 0:
		return nil, errors.New("it fans out over the result of a job that it did not run after in this run")
	}
	items, err := readItems(upstream[at].Result)
	if err != nil {
		return nil, fmt.Errorf("it cannot fan out, because the result of %q %w", upstream[at].JobName, err)
	}
	return items, nil
}

// readItems takes null for an empty array, since that is how Go writes an empty slice.
func readItems(result string) (items definition.Items, err error) {
	result = strings.TrimSpace(strings.TrimPrefix(result, "\uFEFF"))
	switch {
	case result == "":
		return nil, errors.New("is empty, and must be a JSON array")
	case runlog.WasCut(result):
		return nil, fmt.Errorf("was cut at its limit of %d MiB", runlog.ResultLimit>>20)
	case strings.HasPrefix(result, "[") && strings.HasSuffix(result, "…"):
		return nil, errors.New(`was cut short: an HTTP request keeps only 4 KiB of its reply, unless its "Reply to keep" is 1MiB`)
	case json.Unmarshal([]byte(result), &items) != nil:
		return nil, errors.New("is not a JSON array")
	}
	return items, items.Check()
}

// sharingTime is how long the parts of a step share one reading of its upstream results, which can be long.
const sharingTime = 2 * time.Second

// sharedReading names the parts that share one. A resume may bring new results, and also new attempts.
type sharedReading struct {
	executionID store.ID
	attempt     int
}

// inheritanceOfPart is inheritanceOf, with one reading for the parts that start at about the same time.
func (r *Runner) inheritanceOfPart(x store.Execution) (inheritance queue.Inheritance) {
	key := sharedReading{x.Part.Of, x.Attempt}
	read, isShared := r.sharedReadings.LoadOrStore(key, sync.OnceValue(func() queue.Inheritance {
		r.insist(r.life, "reading upstream results", func(session *store.Session) (err error) {
			inheritance, err = queue.InheritanceOf(session, &x)
			return err
		})
		return inheritance
	}))
	if !isShared {
		r.clock.AfterFunc(sharingTime, func() { r.sharedReadings.Delete(key) })
	}
	return read.(func() queue.Inheritance)()
}
