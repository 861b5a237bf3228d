package migrations_test

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

// startReceiver gives the URL of a server that accepts any request.
func startReceiver(t *testing.T) string {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	return receiver.URL
}

// deliveredTo names the channel of each delivered alert of an event.
func deliveredTo(t *testing.T, p *portaltest.Portal, event alert.Event) (channels []string) {
	for _, logged := range got(p.Alerts.Recent(t.Context(), 100))(t) {
		if logged.Event == event && logged.Delivered {
			channels = append(channels, logged.Channel)
		}
	}
	return channels
}

// jobsByName has the deleted jobs too.
func jobsByName(t *testing.T, p *portaltest.Portal) map[string]scheduler.Job {
	jobs := map[string]scheduler.Job{}
	for _, state := range []scheduler.JobState{"", scheduler.StateDeleted} {
		for _, found := range got(p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{State: state}))(t).Items {
			jobs[found.Name] = found
		}
	}
	return jobs
}

// executionsOf lists a job's executions in the order of their due times.
func executionsOf(t *testing.T, p *portaltest.Portal, name string) []scheduler.Execution {
	found, exists := jobsByName(t, p)[name]
	if !exists {
		t.Fatalf("there is no job %q", name)
	}
	executions := got(p.Scheduler.Executions(t.Context(), scheduler.ExecutionFilter{JobID: found.ID}))(t).Items
	slices.SortFunc(executions, func(a, b scheduler.Execution) int { return a.ScheduledAt.Compare(b.ScheduledAt) })
	return executions
}

func latestExecution(t *testing.T, p *portaltest.Portal, name string) scheduler.Execution {
	executions := executionsOf(t, p, name)
	if len(executions) == 0 {
		t.Fatalf("the job %q has no execution", name)
	}
	return got(p.Scheduler.Execution(t.Context(), executions[len(executions)-1].ID))(t)
}

// awaitRunning waits until one of a job's executions has begun.
func awaitRunning(t *testing.T, p *portaltest.Portal, name string) {
	t.Helper()
	testserver.Eventually(t, name+" is running", func() bool {
		return slices.ContainsFunc(executionsOf(t, p, name), func(e scheduler.Execution) bool { return e.Status == scheduler.Running })
	})
}

// outcomeOf waits until an execution has finished.
func outcomeOf(t *testing.T, p *portaltest.Portal, id scheduler.ID) (execution scheduler.Execution) {
	t.Helper()
	testserver.Eventually(t, "the execution has finished", func() bool {
		execution = got(p.Scheduler.Execution(t.Context(), id))(t)
		return execution.Status.Finished()
	})
	return execution
}

// summaryOf gives an execution's status with its result or error.
func summaryOf(e scheduler.Execution) string { return string(e.Status) + " " + e.Result + e.Error }

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}

// succeeds gives a check for calls whose value is not needed.
func succeeds(t *testing.T) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		must(t, err)
	}
}
