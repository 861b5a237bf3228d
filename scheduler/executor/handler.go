package executor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/internal/process"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
)

// Key is the key of the handler that runs jobs on executors.
const Key = templated.ExecutorHandler

// Params is the params of xxl.executor.
type Params struct {
	App     string `json:"app" label:"App" required:"true" max:"128" help:"The name under which its executors register."`
	Handler string `json:"handler" label:"Executor's handler" required:"true" max:"255" help:"The name that the executor knows it by, as in @XxlJob."`
	Param   string `json:"param" label:"Param" multiline:"true" masked:"true" sentto:"app" help:"The text that the handler is given."`
}

// Definitions has the handler xxl.executor, unless executors are switched off.
func (s *Service) Definitions() []job.Definition {
	if !s.cfg.isOn() {
		return nil
	}
	return []job.Definition{s.definition()}
}

// ForChecking is the handler for a scheduler that only checks and stores jobs, and never runs one.
func ForChecking() job.Definition { return new(Service).definition() }

func (s *Service) definition() job.Definition {
	return &everywhereOnExecutors{job.NewHandler(Key, "Run a handler on an xxl-job executor", s.handle), s}
}

// everywhereOnExecutors makes a fan-out to everywhere one to the app's executors, and not to the nodes.
type everywhereOnExecutors struct {
	job.Definition
	service *Service
}

func (e *everywhereOnExecutors) Declare(set *declared.Set) {
	e.Definition.Declare(set)
	set.Handlers[len(set.Handlers)-1].Everywhere = func(ctx context.Context, values map[string]any) []string {
		app, _ := values["app"].(string)
		executors, _ := e.service.liveExecutors(ctx, strings.TrimSpace(app), allOfThem) // It fails only when the attempt has ended.
		if len(executors) == 0 {
			return []string{""} // This one part says that there is no executor, and can be retried.
		}
		return addressesOf(executors)
	}
}

// attempt is one call of the handler.
type attempt struct {
	*Service
	Params
	run *job.Run
	id  store.ID // Of the execution, or of its part.
}

// stopTime is how long an attempt may take to kill its run and copy the last of its log.
const stopTime = 4 * time.Second

func (s *Service) handle(ctx context.Context, p Params) error {
	process.LinkOf(ctx).SetGrace(stopTime, nil)
	p.App, p.Handler = strings.TrimSpace(p.App), strings.TrimSpace(p.Handler)
	if s.cfg.tokenOf(p.App) == "" {
		return fmt.Errorf("this node has no token for the app %q: give it one with --xxl-job-app-token", p.App)
	}
	if scope := placeholder.ScopeOf(ctx); scope != nil {
		p.Param = scope.Expand(p.Param, placeholder.InFreeText(p.Param))
	}
	a := &attempt{Service: s, Params: p, run: job.From(ctx)}
	if err := s.queryUntilAnswered(ctx, a.findID); err != nil {
		return err
	}
	sent, err := a.pickUpOrStart(ctx)
	if err != nil {
		return err
	}
	ended, err := a.follow(ctx, sent)
	switch {
	case err != nil:
		return err
	case ended.Ending != store.RunSucceeded:
		return errors.New(ended.Message)
	}
	a.run.SetResult(ended.Message)
	return nil
}

func (a *attempt) isPart() bool { return a.run.IdempotencyKey != a.run.ExecutionID }

func (a *attempt) findID(session *store.Session) error {
	a.id = idOf(a.run.ExecutionID)
	if !a.isPart() {
		return nil
	}
	parts, err := session.PartsOf(store.PartQuery{ExecutionID: a.id, From: a.run.Shard, Limit: 1})
	if len(parts) > 0 {
		a.id = parts[0].ID
	}
	return err
}

func idOf(text string) store.ID {
	id, _ := strconv.ParseInt(text, 10, 64) // The runner has just written it.
	return store.ID(id)
}
