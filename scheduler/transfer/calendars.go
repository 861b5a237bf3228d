package transfer

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/schedule"
)

// exportCalendars writes those of the calendars whose keys are used, if there are any.
func exportCalendars(ctx context.Context, s *scheduler.Scheduler, used map[string]bool, to io.Writer) error {
	calendars, err := s.Calendars(ctx)
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, c := range calendars {
		if used[nameKey(c.Name)] {
			list.Content = append(list.Content, calendarNode(c.Definition))
		}
	}
	if err != nil || len(list.Content) == 0 {
		return err
	}
	return writeYAML(to, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{valueNode("calendars"), list}})
}

// calendarNode gives each day one line.
func calendarNode(d calendar.Definition) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	put := func(key string, value *yaml.Node) { node.Content = append(node.Content, valueNode(key), value) }
	putDays := func(key string, days []calendar.Day) {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, day := range days {
			parts := map[string]any{"date": string(day.Date), "name": day.Name}
			if day.Name == "" {
				delete(parts, "name")
			}
			list.Content = append(list.Content, onOneLine(valueNode(parts)))
		}
		if len(days) > 0 {
			put(key, list)
		}
	}
	put("name", valueNode(d.Name))
	put("working_week", onOneLine(valueNode(d.WorkingWeek)))
	if d.KnownUntil != "" {
		put("known_until", valueNode(string(d.KnownUntil)))
	}
	putDays("days_off", d.DaysOff)
	putDays("extra_working_days", d.ExtraWorkingDays)
	return node
}

func onOneLine(node *yaml.Node) *yaml.Node {
	node.Style = yaml.FlowStyle
	return node
}

// readCalendars refuses the whole file for a faulty calendar, since any of its jobs may depend on it.
func (f *yamlFile) readCalendars(list *yaml.Node, line int) error {
	if list.Kind != yaml.SequenceNode && !isNull(list) {
		return atLine(line, phrase.New("calendars must be a list, with a dash before each calendar"))
	}
	f.calendars = map[string]*calendar.Definition{}
	for _, node := range list.Content {
		var wrong problem.Fields
		d := readCalendar(&wrong, node)
		wrong.AddRest(d.Validate())
		if f.calendars[nameKey(d.Name)] != nil {
			wrong.Add("name", "is given twice")
		}
		if len(wrong) > 0 {
			return atLine(f.line(node.Line), phrase.New("the calendar “%.128s”: %.40s: %s", d.Name, wrong[0].Name, wrong[0].Message))
		}
		f.calendars[nameKey(d.Name)] = &d
	}
	return nil
}

// calendarReadOnly are the fields of the API's answers that say nothing about what a calendar should be.
var calendarReadOnly = []string{"id", "version", "updated_by", "created_at", "updated_at"}

func readCalendar(wrong *problem.Fields, node *yaml.Node) (d calendar.Definition) {
	values := mapping(wrong, "calendar", node)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch field, value := strings.ToLower(key), values[key]; {
		case isNull(value) || slices.Contains(calendarReadOnly, field):
		case field == "name":
			d.Name = scalar(wrong, field, value)
		case field == "known_until":
			d.KnownUntil = calendar.Date(scalar(wrong, field, value))
		case field == "working_week":
			d.WorkingWeek = []string{}
			for _, item := range listItems(wrong, field, value) {
				d.WorkingWeek = append(d.WorkingWeek, scalar(wrong, field, target(item)))
			}
		case field == "days_off":
			d.DaysOff = readDays(wrong, field, value)
		case field == "extra_working_days":
			d.ExtraWorkingDays = readDays(wrong, field, value)
		default:
			wrong.Add(field, "is not a field of a calendar")
		}
	}
	return d
}

func listItems(wrong *problem.Fields, field string, node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		wrong.Add(field, "must be a list")
		return nil
	}
	return node.Content
}

// readDays also takes a bare date for a day with no name.
func readDays(wrong *problem.Fields, field string, node *yaml.Node) (days []calendar.Day) {
	for _, item := range listItems(wrong, field, node) {
		item = target(item)
		if item.Kind == yaml.ScalarNode {
			days = append(days, calendar.Day{Date: calendar.Date(item.Value)})
			continue
		}
		var day calendar.Day
		for key, value := range mapping(wrong, field, item) {
			switch strings.ToLower(key) {
			case "date":
				day.Date = calendar.Date(scalar(wrong, field, value))
			case "name":
				day.Name = scalar(wrong, field, value)
			default:
				wrong.Add(field, "a day has only a date and a name")
			}
		}
		days = append(days, day)
	}
	return days
}

// plannedCalendar is a calendar as the jobs of a plan will find it.
type plannedCalendar struct {
	days    *schedule.WorkingDays
	missing *calendar.Definition // Set if the file has it and the installation does not.
}

// planCalendars sets the file's calendars against the stored ones, which an import never changes.
func (p *Plan) planCalendars(ctx context.Context, inFile map[string]*calendar.Definition) error {
	stored, err := p.scheduler.Calendars(ctx)
	p.calendars = map[string]plannedCalendar{}
	for key, d := range inFile {
		p.calendars[key] = plannedCalendar{days: d.WorkingDays(), missing: d}
	}
	for _, c := range stored {
		p.calendars[nameKey(c.Name)] = plannedCalendar{days: c.WorkingDays()}
		d := inFile[nameKey(c.Name)]
		if d == nil {
			continue
		}
		d.Name = c.Name // Its letter case makes no difference.
		if len(calendar.Changes(c.Definition, *d)) > 0 {
			p.Notes = append(p.Notes, phrase.New("the file's calendar “%s” differs from the stored one, which an import never changes: its jobs follow the stored one", c.Name))
		}
	}
	return err
}

func (p *Plan) calendarOf(e *entry) plannedCalendar {
	return p.calendars[nameKey(e.Schedule.Calendar)]
}

// noteNewCalendar tells of the calendar that is created along with a job.
func (item *Item) noteNewCalendar() {
	if e, d := item.entry, item.wanted.NewCalendar; d != nil && (item.Action == Create || item.Action == Update) {
		e.note("its calendar “%s” does not exist, and is created from the file", d.Name)
	}
}

// newCalendars lists those that the file has and the installation lacks, by name.
func (p *Plan) newCalendars() (found []calendar.Definition) {
	for _, key := range slices.Sorted(maps.Keys(p.calendars)) {
		if d := p.calendars[key].missing; d != nil {
			found = append(found, *d)
		}
	}
	return found
}
