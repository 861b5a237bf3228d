package registry_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

type cleanup struct {
	Days  int        `json:"days" default:"30" min:"1"`
	Token job.Secret `json:"token"`
}

func clean(context.Context, cleanup) error { return nil }

func register(t testing.TB, definitions ...job.Definition) *registry.Registry {
	t.Helper()
	r, err := registry.New(definitions...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestNewReportsEveryMistake(t *testing.T) {
	good := job.NewHandler("files.clean", "", clean)
	_, err := registry.New(
		nil, (*job.SystemJob)(nil), good,
		job.NewHandler("has space", "", clean),
		job.NewHandler("other", "", clean, job.Formerly("files.clean"), job.Check(func(int) error { return nil })),
		job.NewHandler[int]("scalar", "", nil),
		good.SystemJob("a", job.Cron("61 * * * *", "UTC"), cleanup{Days: -1}),
		good.SystemJob("A", job.FixedDelay(time.Second), cleanup{}, job.Retry(101, -1), job.AllowOverlap()),
		job.NewHandler("absent", "", clean).SystemJob("", job.Manual().InitialDelay(time.Second), cleanup{}),
	)
	want := []string{
		"definition 1 is nil", "definition 2 is nil", `key "has space" must be`,
		"its Check takes int", `key "files.clean" is registered twice`, "its function is nil", "params must be a struct",
		`system job "a": schedule.cron: `, `system job "a": params.days: must be at least 1`,
		"max_retries: must be from 0 to 100", "retry_interval: must be 0, or from 1ms", "overlap: must be forbid", "another job of that name",
		"name: is required", `handler "absent" is not among`, "has an initial delay",
	}
	got := strings.Split(fmt.Sprint(err), "\n")
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got:\n%v\nwant lines containing %q", err, want)
	}
}

func TestFormerKeyFindsTheHandler(t *testing.T) {
	r := register(t, job.NewHandler("new", "", clean, job.Formerly("old"), job.AsTool(), job.MarkdownResult()))
	h, ok := r.Handler("old")
	if !ok || h.Key != "new" || !h.Tool || !h.Markdown || !strings.HasSuffix(h.Function, "registry_test.clean") || len(r.Handlers()) != 1 {
		t.Errorf("got %+v", h)
	}
}

func TestSystemJobsCarryTheirOptions(t *testing.T) {
	h, at := job.NewHandler("h", "Cleans", clean), time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)
	jobs := register(t,
		h.SystemJob("cron", job.Cron("0 0 2 ? * 2", "Asia/Shanghai").Dialect(job.Quartz), cleanup{}, job.Retry(3, time.Minute), job.ExponentialBackoff(), job.FireOnce()),
		h.SystemJob("rate", job.FixedRate(time.Minute).InitialDelay(time.Second), cleanup{}, job.AllowOverlap(), job.Timeout(time.Hour)),
		h.SystemJob("delay", job.FixedDelay(time.Minute), cleanup{}, job.NoTakeover(), job.ExpectedDuration(time.Second)),
		h.SystemJob("once", job.Once(at), cleanup{}),
		h.SystemJob("skip", job.Once(at), cleanup{}, job.SkipMissed()),
		h.SystemJob("manual", job.Manual(), cleanup{}, job.Disabled(), job.LateLimit(time.Minute), job.Group("ops"), job.Description("By hand")),
		h,
	).SystemJobs()
	for i, right := range []func(j definition.Definition, s schedule.Spec) bool{
		func(j definition.Definition, s schedule.Spec) bool {
			return s.Dialect == schedule.Quartz && s.Zone == "Asia/Shanghai" && j.MaxRetries == 3 && j.RetryInterval == time.Minute &&
				j.Backoff == definition.Exponential && j.Misfire == definition.FireOnce && j.LateLimit == 0 && j.Group == "system" && j.Description == "Cleans" && fmt.Sprint(j.Params) == "map[days:30]"
		},
		func(j definition.Definition, s schedule.Spec) bool {
			return s.Kind == schedule.Rate && s.InitialDelay == time.Second && j.Overlap == definition.Allow && j.Timeout == time.Hour &&
				j.Misfire == definition.FireOnce && j.LateLimit == time.Hour
		},
		func(j definition.Definition, s schedule.Spec) bool {
			return s.Kind == schedule.Delay && s.Every == time.Minute && !j.Takeover && j.ExpectedDuration == time.Second
		},
		func(j definition.Definition, s schedule.Spec) bool {
			return s.At.Equal(at) && j.Misfire == definition.FireOnce
		},
		func(j definition.Definition, _ schedule.Spec) bool { return j.Misfire == definition.Skip },
		func(j definition.Definition, s schedule.Spec) bool {
			return s.Kind == schedule.Manual && jobs[5].Disabled && j.LateLimit == time.Minute && j.Group == "ops" && j.Description == "By hand"
		},
	} {
		if !right(jobs[i].Definition, jobs[i].Schedule.Spec()) {
			t.Errorf("got %+v", jobs[i])
		}
	}
}

func TestCallOutcomes(t *testing.T) {
	for _, c := range []struct {
		values    params.Values
		handler   func(cleanup) error
		want      string
		permanent bool
	}{
		{nil, func(cleanup) error { return job.Permanent(nil) }, "<nil>", false},
		{nil, func(cleanup) error { return errors.New("busy") }, "busy", false},
		{nil, func(cleanup) error { return fmt.Errorf("a: %w", job.Permanent(errors.New("b"))) }, "a: b", true},
		{nil, func(cleanup) error { panic("boom") }, "panic: boom\n\ngoroutine", true},
		{nil, func(cleanup) error { return (*fs.PathError)(nil) }, "panic: runtime error", true},
		{params.Values{"days": 0}, nil, "invalid params: days: must be at least 1", true},
		{params.Values{"token": "hunter2"}, func(p cleanup) error { return job.Permanent(errors.New("GET /" + p.Token.Reveal())) }, "GET /********", true},
	} {
		h, _ := register(t, job.NewHandler("h", "", func(_ context.Context, p cleanup) error { return c.handler(p) })).Handler("h")
		err := h.Call(t.Context(), &job.Run{}, nil, c.values)
		if !strings.HasPrefix(fmt.Sprint(err), c.want) || registry.IsPermanent(err) != c.permanent {
			t.Errorf("got %v, permanent %v; want %q, %v", err, registry.IsPermanent(err), c.want, c.permanent)
		}
	}
}

func TestMiddlewareNestsInOrder(t *testing.T) {
	named := func(name string) job.Middleware {
		return func(ctx context.Context, next func(context.Context) error) error {
			return fmt.Errorf("%s(%s) %w", name, job.From(ctx).Handler, next(ctx))
		}
	}
	fail := job.NewHandler("h", "", func(context.Context, struct{}) error { return fs.ErrClosed }, job.Use(named("own")))
	h, _ := register(t, named("first"), fail, named("second")).Handler("h")
	err := h.Call(t.Context(), &job.Run{}, nil, nil)
	if !errors.Is(err, fs.ErrClosed) || !strings.HasPrefix(err.Error(), "first(h) second(h) own(h) ") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCall(b *testing.B) {
	h, _ := register(b, job.NewHandler("h", "", clean)).Handler("h")
	values, _ := h.Params.Resolve(params.Values{"days": 7}, nil)
	for b.Loop() {
		if err := h.Call(b.Context(), &job.Run{}, nil, values); err != nil {
			b.Fatal(err)
		}
	}
}
