package transfer

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Options say how to import a file.
type Options struct {
	Format   string // YAML by default.
	Encoding string // UTF-8 by default.
	Zone     string // The time zone for cron schedules that name none.
	Group    string // The group for jobs that another scheduler puts in none.
	Enable   bool   // It enables the new jobs, unless the file marks them as stopped.
	// Mapping gives registered handlers to use in place of those that the file names.
	Mapping map[string]string
	// Secrets are those that a person has typed, by the ID of the Need that each is for.
	Secrets map[string]string
	// Progress, if set, hears how many entries a stage has done.
	Progress func(stage Stage, done, total int)
}

// Stage is a part of an import that takes time.
type Stage string

// The stages.
const (
	Checking Stage = "Checking"
	Saving   Stage = "Saving"
)

// Action is what an import does with an entry.
type Action string

// The actions.
const (
	Create    Action = "create"
	Update    Action = "update"
	Unchanged Action = "unchanged"
	Blocked   Action = "blocked"
)

// Plan is what an import would do. Making it changes nothing.
type Plan struct {
	Items []Item // One for each entry, in the file's order.
	// Notes say what does not carry over, and belongs to no one entry.
	Notes []phrase.Phrase
	// Absent are the jobs of the file's groups that it lacks. The import leaves them as they are.
	Absent []scheduler.Absent

	scheduler    *scheduler.Scheduler
	options      Options
	handlers     map[string]scheduler.Handler
	now          time.Time
	calendars    map[string]plannedCalendar           // By nameKey.
	missingPools map[string]*scheduler.PoolDefinition // By nameKey.
}

// Item is the plan for one entry.
type Item struct {
	Action Action
	// Foreign is the handler that the file names, if it is mapped or unknown.
	Foreign string

	plan   *Plan
	entry  *entry
	wanted *scheduler.Wanted // Both this and step are nil if the file alone shows that the entry is blocked.
	step   *scheduler.PlanStep
}

// NewPlan reads a file. It fails only if that cannot be read: a faulty entry is blocked instead.
func NewPlan(ctx context.Context, s *scheduler.Scheduler, file io.Reader, options Options) (*Plan, error) {
	return newPlan(ctx, s, options, func(format string) (contents, error) { return read(file, format, options.Encoding) })
}

// NewPlanFromDatabase is NewPlan for the MySQL database of xxl-job or RuoYi, which it only reads.
func NewPlanFromDatabase(ctx context.Context, s *scheduler.Scheduler, dsn string, options Options) (*Plan, error) {
	return newPlan(ctx, s, options, func(format string) (contents, error) {
		t, isTable := tables[format]
		if !isTable {
			return contents{}, problem.InField(problem.Invalid, "format", "must be xxl-job or ruoyi, to read a database")
		}
		return t.readDatabase(ctx, dsn)
	})
}

func newPlan(ctx context.Context, s *scheduler.Scheduler, options Options, read func(format string) (contents, error)) (*Plan, error) {
	handlers, err := handlersOf(ctx, s)
	if err != nil {
		return nil, err
	}
	p := &Plan{scheduler: s, options: options, handlers: handlers, now: s.Now()}
	if err := p.checkOptions(); err != nil {
		return nil, err
	}
	file, err := read(p.options.Format)
	if err != nil {
		return nil, err
	}
	if err := p.replaceStockGroups(ctx, &file); err != nil {
		return nil, err
	}
	entries, err := withChildJobs(file.entries)
	if err != nil {
		return nil, err
	}
	p.Items, p.Notes = make([]Item, len(entries)), file.notes
	if err := p.planPools(ctx, file.pools); err != nil {
		return nil, err
	}
	if err := p.planCalendars(ctx, file.calendars); err != nil {
		return nil, err
	}
	wanted := make([]scheduler.Wanted, 0, len(entries))
	binder, lineOf := binder{handlers, options.Mapping, newCommandKeys(handlers, entries)}, map[string]int{}
	for i := range entries {
		e := &entries[i]
		p.Items[i] = Item{Action: Blocked, Foreign: binder.bind(e), plan: p, entry: e}
		p.giveZone(e)
		if key := e.Key(); lineOf[key] == 0 {
			lineOf[key] = e.line
		} else if e.Name != "" {
			e.fault("the job on line %d has the same group and name", lineOf[key])
		}
		if len(e.faults) == 0 {
			wanted = append(wanted, scheduler.Wanted{
				Definition: e.Definition, Enable: options.Enable && (e.running == nil || *e.running), LeftOut: e.secrets, Typed: p.Items[i].typed,
				NewCalendar: p.calendarOf(e).missing, NewPool: p.missingPools[nameKey(e.Pool)],
			})
			p.Items[i].wanted = &wanted[len(wanted)-1]
		} else {
			p.blameRest(e)
		}
	}
	steps, err := s.PlanJobs(ctx, wanted, p.progress(Checking, len(wanted)))
	if err != nil {
		return nil, err
	}
	for i := range p.Items {
		if item := &p.Items[i]; item.wanted != nil {
			item.step, steps = &steps[0], steps[1:]
			item.settle()
		}
	}
	p.Absent, err = s.AbsentJobs(ctx, slices.Collect(maps.Keys(lineOf)))
	return p, err
}

func (p *Plan) checkOptions() error {
	var wrong problem.Fields
	p.options.Zone = strings.TrimSpace(p.options.Zone)
	if p.options.Zone != "" {
		_, err := schedule.LoadZone(p.options.Zone)
		wrong.Nest("zone", err)
	}
	for _, key := range p.options.Mapping {
		if _, known := p.handlers[key]; !known {
			wrong.Nest("map", p.unknownHandler(key))
		}
	}
	p.options.Format = typed.Choice(&wrong, "format", p.options.Format, YAML, YAML, Crontab, CronD, XXLJob, RuoYi)
	return wrong.Err()
}

func (p *Plan) unknownHandler(key string) *problem.Error {
	return scheduler.UnknownHandler(key, slices.Sorted(maps.Keys(p.handlers)))
}

func (p *Plan) progress(stage Stage, total int) func(done int) {
	return func(done int) {
		if p.options.Progress != nil {
			p.options.Progress(stage, done, total)
		}
	}
}

// giveZone assumes UTC only in Belfry's own format, where that is what no zone means.
func (p *Plan) giveZone(e *entry) {
	if spec := &e.Schedule; spec.Zone == "" && strings.EqualFold(string(spec.Kind), string(schedule.Cron)) && !strings.Contains(spec.Cron, "TZ=") {
		spec.Zone = p.options.Zone
		if spec.Zone == "" && p.options.Format != YAML {
			e.fault("the file does not say which time zone its times are in: give one (--zone)")
		}
	}
}

// blameRest finds the likeliest other faults of an entry that is not worth checking in full.
func (p *Plan) blameRest(e *entry) {
	if p.options.Format == YAML {
		return // A field that could not be read would be blamed twice.
	}
	if _, known := p.handlers[e.Handler]; !known && e.Handler != "" && !e.script && e.command == nil {
		e.fault("%s: %s", "handler", p.unknownHandler(e.Handler).Message)
	}
	_, err := schedule.Parse(e.Schedule)
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		var wrong problem.Fields
		wrong.Nest("schedule", refusal)
		e.blame(&problem.Error{Fields: wrong})
	}
}

func (item *Item) settle() {
	e, step := item.entry, item.step
	switch {
	case step.Refusal != nil:
		e.blame(step.Refusal)
		return
	case step.Action == scheduler.Created:
		item.Action = Create
	case step.Action == scheduler.Edited:
		item.Action = Update
	default:
		item.Action = Unchanged
	}
	if item.Action == Create && e.former != nil {
		e.note("an import never renames a job, so this one is new")
	}
	item.noteNewCalendar()
	item.noteNewPool()
	for _, slot := range step.Lacks {
		name := slot.Param
		if slot.Part != "" {
			name += " (" + slot.Part + ")"
		}
		e.note("the secret %.128s is not in the file: enter it in the plan, or in the job's form before the job is enabled", name)
	}
	if item.Action != Create && e.running != nil && *e.running != step.Enabled {
		e.note("the file has it switched the other way, but an import never enables or disables a job that exists")
	}
}

// Count says how many items have the action.
func (p *Plan) Count(action Action) (n int) {
	for i := range p.Items {
		if p.Items[i].Action == action {
			n++
		}
	}
	return n
}

// nameKey is alike for the spellings of the name of one calendar or pool.
func nameKey(name string) string { return typed.Fold(strings.TrimSpace(name)) }
