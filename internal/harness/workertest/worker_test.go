package workertest

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/worker"
)

// serve runs the worker that Belfry ships. The first server that it is given is down.
func (s *site) serve(token string, definitions ...job.Definition) (stop func(), ended func() error) {
	down := httptest.NewServer(nil)
	down.Close()
	ctx, stop := context.WithCancel(s.t.Context())
	result := make(chan error, 1)
	go func() {
		result <- worker.Run(ctx, worker.Config{
			Servers: []string{down.URL, s.URL + "/"}, Token: token, Concurrency: 4, Grace: time.Millisecond,
			Log: slog.New(slog.NewTextHandler(s.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		}, definitions...)
	}()
	ended = sync.OnceValue(func() error { return <-result })
	s.t.Cleanup(func() { _ = ended() })
	return stop, ended
}

func (s *site) awaitHandler(key string) (handler scheduler.Handler) {
	s.eventually("the handler is known", func() bool {
		var err error
		handler, err = s.Scheduler.Handler(s.t.Context(), key)
		return err == nil
	})
	return handler
}

type exportParams struct {
	Target  string            `json:"target" label:"Where to" masked:"url"`
	Key     job.Secret        `json:"key" sentto:"target"`
	Every   time.Duration     `json:"every" default:"90s" min:"1s"`
	Lines   int               `json:"lines"`
	Headers map[string]string `json:"headers"`
}

func TestAProgramsHandlersRunOnAWorkerUnchanged(t *testing.T) {
	s := start(t, 0)
	export := job.NewHandler("export", "Exports", func(ctx context.Context, p exportParams) error {
		run := job.From(ctx)
		if p.Lines < 0 {
			panic("no such count")
		}
		for i := range p.Lines {
			run.Log.Info("row", "n", i, "key", p.Key.Reveal())
		}
		run.Progress(3, 3)
		run.SetResult(fmt.Sprint(run.JobName, " ", run.Attempt, " ", p.Every, " ", len(p.Key)))
		return nil
	})
	s.serve(s.caller().token, export)
	own, _ := params.Of(reflect.TypeFor[exportParams]())
	if got := s.awaitHandler("export").Params.Fields; !reflect.DeepEqual(got, own.Fields) {
		t.Errorf("the form has the fields %+v, want %+v", got, own.Fields)
	}

	const lines = 15_000 // More than the worker holds, and than one call carries.
	e := s.endsAs(s.Begin(s.AddJob("rows", "export", params.Values{"key": "s3cret-key", "lines": lines}).ID).ID, "SUCCESS: SUCCESS")
	same(t, fmt.Sprint(e.Result, " ", e.ProgressDone), "rows 1 1m30s 10 3")
	log := s.logOf(e.ID)
	same(t, log[0]+", "+log[len(log)-1], "row n=0 key=[secret], row n=14999 key=[secret]")

	e = s.endsAs(s.Begin(s.AddJob("panics", "export", params.Values{"lines": -1}, retryOnce).ID).ID, "FAILED: FAILED")
	contains(t, e.Attempts[0].Error, "panic: no such count")
}

func TestAWorkersHandlerHearsWhyItIsToStop(t *testing.T) {
	s := start(t, 0)
	called, causes := make(chan struct{}, 9), make(chan error, 9)
	waits := job.NewHandler("waits", "", func(ctx context.Context, _ struct{}) error {
		called <- struct{}{}
		<-ctx.Done()
		causes <- context.Cause(ctx)
		return nil
	})
	token := s.caller().token
	stop, ended := s.serve(token, waits)
	s.awaitHandler("waits")

	slow := s.Begin(s.AddJob("slow", "waits", nil, func(d *scheduler.Definition) { d.Timeout = time.Second }).ID)
	<-called
	same(t, <-causes, job.ErrTimeout)
	contains(t, s.endsAs(slow.ID, "FAILED: FAILED").Attempts[0].Error, "timed out")

	j := s.AddJob("long", "waits", nil)
	e := s.Begin(j.ID)
	<-called
	stop()
	same(t, <-causes, job.ErrShutdown)
	s.Must(ended())

	_, ended = s.serve(token, waits)
	<-called
	_, err := s.Scheduler.Cancel(s.As("dana"), e.ID)
	s.Must(err)
	same(t, <-causes, job.ErrCancelled)
	contains(t, s.endsAs(e.ID, "CANCELLED: CANCELLED CANCELLED").Attempts[0].Error, "handed over: the worker shut down")

	s.Begin(j.ID)
	<-called
	tokens, err := s.Access.Tokens(t.Context(), s.user.ID)
	s.Must(err)
	s.Must(s.Access.RevokeToken(s.As("dana"), s.user.ID, tokens[0].ID))
	same(t, <-causes, job.ErrLeaseLost)
	contains(t, fmt.Sprint(ended()), "no longer let in", "revoked")
	_, ended = s.serve(token, waits)
	contains(t, fmt.Sprint(ended()), "could not register", "revoked")
}
