package schedule

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

// MostSteps is how many jobs one workflow can have, with its root.
const MostSteps = 200

// Condition says which outcomes of its upstream jobs let a job run.
type Condition string

// The conditions. Each waits until all of the upstream jobs have ended.
const (
	Succeeded Condition = "succeeded" // All of them succeeded.
	Failed    Condition = "failed"    // At least one failed.
	Finished  Condition = "finished"  // At least one ran to its end, whatever the outcome.
)

// JobRef names an upstream job. A stored schedule has its id. Code and files have its group and name.
type JobRef struct {
	ID    int64  `json:"-"`
	Group string `json:"group,omitempty"` // Empty for the group of the job that follows it.
	Name  string `json:"name"`
}

// JobList is a list of upstream jobs. It is kept as its JSON, so that a [Spec] compares with ==.
type JobList string

// ListJobs makes a list, in one order and without repeats.
func ListJobs(refs ...JobRef) JobList {
	if len(refs) == 0 {
		return ""
	}
	refs = slices.Compact(slices.SortedFunc(slices.Values(refs), func(a, b JobRef) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	}))
	items := make([]any, len(refs))
	for i, ref := range refs {
		items[i] = ref
		if ref.ID != 0 {
			items[i] = strconv.FormatInt(ref.ID, 10)
		}
	}
	encoded, _ := json.Marshal(items) // Texts always encode.
	return JobList(encoded)
}

// Refs gives the jobs of the list.
func (l JobList) Refs() []JobRef {
	refs, _ := readJobRefs([]byte(l)) // The list was made by ListJobs, or is empty.
	return refs
}

// readJobs reads the key "jobs" of a schedule's JSON.
func readJobs(spec []byte) (JobList, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(spec, &members); err != nil {
		return "", err
	}
	refs, err := readJobRefs(members["jobs"])
	return ListJobs(refs...), err
}

func readJobRefs(list []byte) ([]JobRef, error) {
	var items []json.RawMessage
	if json.Unmarshal(list, &items) != nil {
		return nil, problem.New(problem.Invalid, "must be a list of jobs, each given by its id or by its group and name")
	}
	refs := make([]JobRef, len(items))
	for i, item := range items {
		var ok bool
		if refs[i], ok = readJobRef(item); !ok {
			return nil, problem.New(problem.Invalid, "%q is neither a job's id nor its group and name", clip(string(item)))
		}
	}
	return refs, nil
}

// readJobRef reads an id, an object with a group and a name, or a text such as "billing/export" or "export".
func readJobRef(item json.RawMessage) (ref JobRef, ok bool) {
	var text string
	isText := json.Unmarshal(item, &text) == nil
	if id, err := strconv.ParseInt(strings.TrimSpace(cmp.Or(text, string(item))), 10, 64); err == nil {
		return JobRef{ID: id}, id > 0
	}
	switch group, name, hasGroup := strings.Cut(text, "/"); {
	case hasGroup:
		ref.Group, ref.Name = group, name
	case isText:
		ref.Name = text
	default:
		decoder := json.NewDecoder(bytes.NewReader(item))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&ref) != nil {
			return JobRef{}, false
		}
	}
	ref.Group, ref.Name = strings.TrimSpace(ref.Group), strings.TrimSpace(ref.Name)
	return ref, ref.Name != ""
}

func (s *Schedule) readAfter(spec Spec, fields *problem.Fields) {
	s.zone = nil // A step has the due time of its root, in the root's zone.
	s.spec.Jobs, s.spec.When = spec.Jobs, cmp.Or(keyword(spec.When), Succeeded)
	switch count := len(spec.Jobs.Refs()); {
	case count == 0:
		fields.Add("jobs", "needs at least one job to run after")
	case count >= MostSteps:
		fields.Add("jobs", "has %d jobs, and a workflow can have at most %d steps", count, MostSteps)
	}
	if !slices.Contains([]Condition{Succeeded, Failed, Finished}, s.spec.When) {
		fields.Add("when", "must be succeeded, failed or finished")
	}
}

// afterWords names the upstream jobs if the schedule has their names and they are few, and counts them otherwise.
func (s *Schedule) afterWords() words {
	refs := s.spec.Jobs.Refs()
	named := len(refs) <= mostListed && !slices.ContainsFunc(refs, func(ref JobRef) bool { return ref.Name == "" })
	all, anyOne := say("%d jobs", "%d 个任务", len(refs)), say("any of %d jobs", "%d 个任务中任一个", len(refs))
	switch {
	case named:
		names := make([]words, len(refs))
		for i, ref := range refs {
			names[i] = words{ref.Name, "“" + ref.Name + "”"}
		}
		all, anyOne = list(names), join(names, words{" or ", "或"})
	case len(refs) == 1:
		all = words{"another job", "另一个任务"}
		anyOne = all
	}
	switch {
	case s.spec.When == Failed:
		return say("after %s fails", "%s失败后", anyOne)
	case s.spec.When == Finished && len(refs) == 1:
		return say("after %s finishes", "%s结束后", all)
	case s.spec.When == Finished:
		return say("after %s finish", "%s都结束后", all)
	case len(refs) == 1:
		return say("after %s succeeds", "%s成功后", all)
	}
	return say("after %s succeed", "%s都成功后", all)
}
