package scheduler

import (
	"slices"

	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// TaskSearchLimit is how many unfinished tasks are read in search of one that uses an agent or a named
// secret. No index has their params, and no job can change during the search.
const TaskSearchLimit = 10_000

// TaskSearch is what came of a search among unfinished tasks.
type TaskSearch struct {
	Found ID   // The first that matched, or 0.
	Cut   bool // None of the first TaskSearchLimit matched, and there are more.
}

// searchTasks looks for an unfinished task by its params, among the kinds that may have one.
func (s *Scheduler) searchTasks(session *store.Session, mayHave func(store.TaskKind) bool, matches func(store.TaskKind, params.Values) bool) (TaskSearch, error) {
	kinds, err := session.TaskKinds()
	if err != nil {
		return TaskSearch{}, err
	}
	read := 0
	for _, kind := range kinds {
		for after, more := ID(0), mayHave(kind); more; {
			tasks, err := session.UnfinishedTasksAfter(kind.ID, after, store.BatchSize)
			if err != nil {
				return TaskSearch{}, err
			}
			for _, task := range tasks {
				read++
				if read > TaskSearchLimit {
					return TaskSearch{Cut: true}, nil
				}
				values, err := s.values(kind.Handler, task.Execution.Params, task.Secrets)
				if err != nil { // This node lacks the key, so it goes by what is not sealed.
					values, err = s.values(kind.Handler, task.Execution.Params, "")
				}
				if err != nil {
					return TaskSearch{}, err
				}
				after = task.Slot
				if matches(kind, values) {
					return TaskSearch{Found: task.ExecutionID}, nil
				}
			}
			more = len(tasks) > 0
		}
	}
	return TaskSearch{}, nil
}

// TaskWithParam looks for an unfinished task of a handler that has a text param with a value, in any letter case.
func (a Amendment) TaskWithParam(handler, name, value string) (TaskSearch, error) {
	return a.change.searchTasks(a.Session, func(kind store.TaskKind) bool { return kind.Handler == handler }, func(_ store.TaskKind, values params.Values) bool {
		text, _ := values[name].(string)
		return typed.Fold(text) == typed.Fold(value)
	})
}

// taskUsing returns an unfinished task that refers to a named secret, or 0. One that the search does not reach
// fails when it runs, and is held to the rules of whatever secret then has that name.
func (s *Scheduler) taskUsing(session *store.Session, secret store.Secret) (ID, error) {
	mayHave := func(kind store.TaskKind) bool {
		switch kind.Handler {
		case templated.RequestHandler:
			return len(secret.SendTo) > 0
		case templated.ExecutorHandler: // The secret may list an app, and not this handler.
			return len(secret.Handlers) > 0
		}
		return slices.Contains(secret.Handlers, kind.Handler)
	}
	search, err := s.searchTasks(session, mayHave, func(kind store.TaskKind, values params.Values) bool {
		handler, known := handlerSet(s.handlers).find(kind.Handler)
		if !known {
			handler.Key = kind.Handler
		}
		return slices.ContainsFunc(handler.templated(kind.Group, values).Uses(), func(use templated.Use) bool { return typed.Fold(use.Secret) == secret.FoldedName })
	})
	return search.Found, err
}
