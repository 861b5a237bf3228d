package transfer

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// yamlFile is a file being read.
type yamlFile struct {
	*yamlStream
	entries []entry
	seen    map[string]bool // Top-level keys.
	version string

	calendars map[string]*calendar.Definition      // By nameKey.
	pools     map[string]*scheduler.PoolDefinition // By nameKey.
}

func readYAML(text string) (contents, error) { return readYAMLWithOneOf(text, "jobs") }

// readYAMLWithOneOf reads a file that has its version, and at least one of some top-level keys.
func readYAMLWithOneOf(text string, keys ...string) (contents, error) {
	stream, err := newYAMLStream(text)
	if err != nil {
		return contents{}, err
	}
	f := yamlFile{yamlStream: stream, entries: make([]entry, 0, stream.jobs), seen: map[string]bool{}}
	for index := 0; ; index++ {
		root, err := f.next(index)
		switch {
		case err != nil:
		case root == nil && f.seen["version"] && slices.ContainsFunc(keys, func(key string) bool { return f.seen[key] }):
			return contents{entries: f.finish(), calendars: f.calendars, pools: f.pools}, nil
		case root == nil, index == 0 && root.Kind != yaml.MappingNode:
			err = atLine(1, phrase.New("Belfry's YAML has version: 2 and a list under jobs; for another kind of file, give its format"))
		case index > 0 && index <= f.jobs && root.Kind == yaml.SequenceNode:
			err = f.readJobs(root)
		case index == 0, index > f.jobs && index == len(f.added) && root.Kind == yaml.MappingNode:
			err = f.readTop(root)
		case !isNull(root):
			err = atLine(f.line(root.Line), phrase.New("this is neither a job under jobs nor a setting; a file holds one YAML document"))
		}
		if err != nil {
			return contents{}, err
		}
	}
}

// finish applies the file's version, which may have come after its jobs.
func (f *yamlFile) finish() []entry {
	for i := range f.entries {
		if f.version == "1" {
			f.entries[i].keepMeaningOfVersion1()
		} else {
			f.entries[i].hasTemplates = true
		}
	}
	return f.entries
}

// keepMeaningOfVersion1 states what a job meant in a file of version 1, where that differs today.
func (e *entry) keepMeaningOfVersion1() {
	if strings.TrimSpace(string(e.Misfire)) == "" && !e.HasKind(schedule.Once) {
		e.Misfire = scheduler.Skip
	}
	if e.HasKind(schedule.Delay) && strings.EqualFold(strings.TrimSpace(string(e.Overlap)), string(scheduler.Allow)) {
		e.Overlap = scheduler.Forbid
		e.note("a fixed delay never overlaps itself, so its overlap policy is forbid")
	}
	if e.Schedule.InitialDelay == schedule.GivenDelay(0) {
		e.Schedule.InitialDelay = 0
	}
}

func (f *yamlFile) readTop(root *yaml.Node) error {
	for pair := range slices.Chunk(root.Content, 2) {
		key, value, line := strings.ToLower(pair[0].Value), target(pair[1]), f.line(pair[0].Line)
		switch {
		case f.seen[key]:
			return atLine(line, phrase.New("%.40s is given twice", key))
		case key == "version" && value.Value != "1" && value.Value != "2":
			return atLine(line, phrase.New("version must be 1 or 2"))
		case key == "version":
			f.version = value.Value
		case key == "jobs" && value.Kind != yaml.SequenceNode && !isNull(value):
			return atLine(line, phrase.New("jobs must be a list, with a dash before each job"))
		case key == "jobs":
			if err := f.readJobs(value); err != nil {
				return err
			}
		case key == "pools":
			if err := f.readPools(value, line); err != nil {
				return err
			}
		case key == "calendars":
			if err := f.readCalendars(value, line); err != nil {
				return err
			}
		case !strings.HasPrefix(key, "x-"):
			return atLine(line, phrase.New("%.40q is unknown: the keys are version, jobs, calendars, pools and, to hold anchors, any that starts with x-", key))
		}
		f.seen[key] = true
	}
	return nil
}

func (f *yamlFile) readJobs(list *yaml.Node) (err error) {
	for _, node := range list.Content {
		e := entry{Definition: scheduler.NewDefinition(), line: f.line(node.Line)}
		var wrong problem.Fields
		given := map[string]bool{}
		for key, value := range mapping(&wrong, "job", node) {
			field := strings.ToLower(key)
			if given[field] {
				wrong.Add(field, "is given twice")
			}
			given[field] = true
			if !isNull(value) {
				e.set(&wrong, field, value)
			}
		}
		slices.SortStableFunc(wrong, func(a, b problem.Field) int { return strings.Compare(a.Name, b.Name) })
		const most = 20
		e.blame(&problem.Error{Fields: wrong[:min(len(wrong), most)]})
		if f.entries, err = add(f.entries, e); err != nil {
			return err
		}
	}
	return nil
}

// readOnly are the fields of the API's answers that say nothing about what a job should be.
var readOnly = []string{
	"id", "version", "system", "state", "schedule_description", "next_due_at",
	"disabled_by", "disabled_reason", "disabled_until", "created_at", "updated_at", "read_only_reason", "in_code",
}

func (e *entry) set(wrong *problem.Fields, field string, node *yaml.Node) {
	known, isField := scheduler.FieldNamed(field)
	var err error
	switch {
	case field == "enabled":
		e.running = new(bool)
		*e.running, err = definition.ParseBool(node.Value)
	case field == "renamed_from":
		e.former = readFormer(wrong, node)
	case field == "secrets":
		if node.Decode(&e.secrets) != nil {
			err = problem.New(problem.Invalid, "must be a list of names; a secret's value goes under params")
		}
	case field == "schedule":
		parts := map[string]any{}
		for key, value := range mapping(wrong, field, node) {
			if strings.EqualFold(key, "jobs") {
				parts["jobs"] = upstreamJobs(wrong, value)
			} else {
				parts[strings.ToLower(key)] = scalar(wrong, field+"."+key, value)
			}
		}
		encoded, _ := json.Marshal(parts) // Strings always encode.
		err = e.Schedule.UnmarshalJSON(encoded)
	case field == "params":
		e.Params = params.Values{}
		for name, value := range mapping(wrong, field, node) {
			e.Params[name] = paramValue(wrong, field+"."+name, value)
		}
	case field == "labels":
		e.Labels = readLabels(wrong, node)
	case field == "fan_out":
		e.FanOut = readFanOut(wrong, node)
	case isField && known.Scalar():
		err = known.SetText(&e.Definition, scalar(wrong, field, node))
	case isField:
		err = e.setThroughJSON(known, node)
	case !slices.Contains(readOnly, field):
		err = problem.New(problem.Invalid, "is not a field of a job")
	}
	wrong.Nest(field, err)
}

// readFormer reads a name, a text such as "billing/export", or a mapping with a group and a name.
func readFormer(wrong *problem.Fields, node *yaml.Node) *scheduler.Definition {
	const field = "renamed_from"
	var former scheduler.Definition
	if node.Kind != yaml.MappingNode {
		former.Name = scalar(wrong, field, node)
		if group, name, hasGroup := strings.Cut(former.Name, "/"); hasGroup {
			former.Group, former.Name = strings.TrimSpace(group), strings.TrimSpace(name)
		}
		return &former
	}
	for key, value := range mapping(wrong, field, node) {
		switch strings.ToLower(key) {
		case "name":
			former.Name = scalar(wrong, field, value)
		case "group":
			former.Group = scalar(wrong, field, value)
		default:
			wrong.Add(field, "must be a name, or a group and a name")
		}
	}
	return &former
}

// upstreamJobs reads a list of jobs, or a single one, each as a text or by its group and name.
func upstreamJobs(wrong *problem.Fields, node *yaml.Node) (jobs []any) {
	const field = "schedule.jobs"
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		item = target(item)
		if item.Kind != yaml.MappingNode {
			jobs = append(jobs, scalar(wrong, field, item))
			continue
		}
		parts := map[string]string{}
		for key, value := range mapping(wrong, field, item) {
			parts[key] = scalar(wrong, field+"."+key, value)
		}
		jobs = append(jobs, parts)
	}
	return jobs
}

// setThroughJSON reads a list, or a value with parts, as the API would.
func (e *entry) setThroughJSON(field scheduler.Field, node *yaml.Node) error {
	var value any
	if err := node.Decode(&value); err != nil {
		return err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return field.SetJSON(&e.Definition, encoded)
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
