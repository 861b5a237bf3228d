package alert

import (
	"net/url"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// One group's tasks of one handler alert as if they were one job, which is named after the handler.

// IsAboutTasks reports whether the alert is of the tasks of the handler JobName, in the group JobGroup.
func (a Alert) IsAboutTasks() bool { return a.JobID.IsTaskKind() }

// TasksQuery is the query of the Tasks page that shows what an alert of tasks is about.
func (a Alert) TasksQuery() url.Values {
	query := url.Values{"handler": {a.JobName}, "group": {a.JobGroup}}
	switch a.Event {
	case HandlerMissing:
		query.Set("state", "waiting")
	case Failed, Flapping:
		query.Set("state", "failed")
	}
	return query
}

func (a Alert) sentenceOfTasks() phrase.Phrase {
	tasks := a.JobGroup + "/" + a.JobName
	switch a.Event {
	case Failed:
		return phrase.New("Tasks of %s are failing", tasks)
	case HandlerMissing:
		return phrase.New("Tasks of %s cannot run: no live node or worker has their handler, with settings that let them run", tasks)
	case Flapping:
		return phrase.New("Tasks of %s keep getting into trouble and recovering", tasks)
	case Unresolved:
		return phrase.New("Tasks of %s have still not recovered", tasks)
	default:
		return phrase.New("Tasks of %s have recovered", tasks)
	}
}

func (a Alert) explanationOfTasks() phrase.Phrase {
	switch a.Event {
	case Recovered:
		return phrase.New("None has failed for %d minutes. Those that failed earlier stay failed until they are retried.", int(scheduler.TaskQuietTime/time.Minute))
	case Flapping:
		return phrase.New("Their ups and downs are not told until they have settled.")
	case Unresolved:
		since, _ := time.Parse(time.RFC3339, a.Detail) // It was written in that layout.
		return phrase.New("Their trouble began at %s UTC.", since.Format(time.DateTime))
	}
	return phrase.Verbatim(a.Detail)
}

// kindsAsJobs returns the kinds of tasks that are among some ids, each as the job that it alerts as.
func (s session) kindsAsJobs(ids []scheduler.ID) (jobs []store.Job, err error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id scheduler.ID) bool { return !id.IsTaskKind() })
	if len(ids) == 0 {
		return nil, nil
	}
	kinds, err := all[store.TaskKind](s.db.Where("id IN ?", ids))
	for _, kind := range kinds {
		job := store.Job{ID: kind.ID, Enabled: true}
		job.Name, job.Group, job.Handler = kind.Handler, kind.Group, kind.Handler
		jobs = append(jobs, job)
	}
	return jobs, err
}
