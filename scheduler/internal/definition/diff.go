package definition

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/belfry/belfry/scheduler/params"
)

// Difference is one field that differs between two definitions, named as in the JSON API.
type Difference struct{ Field, Before, After string }

// Diff compares definitions field by field, and a field that has parts part by part.
func Diff(before, after Definition) []Difference {
	before.Schedule.Zone = cmp.Or(before.Schedule.Zone, "UTC")
	after.Schedule.Zone = cmp.Or(after.Schedule.Zone, "UTC")
	var differences []Difference
	for _, field := range fields {
		was, is := field.texts(&before), field.texts(&after)
		names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
		slices.SortFunc(names, comparePaths)
		for _, name := range slices.Compact(names) {
			if was[name] != is[name] {
				differences = append(differences, Difference{Field: name, Before: was[name], After: is[name]})
			}
		}
	}
	return differences
}

// comparePaths orders the parts of a field by name, except that a schedule's kind leads.
func comparePaths(a, b string) int {
	rank := map[string]int{"schedule.kind": -1}
	return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(a, b))
}

// texts gives a field as text by its name, or each of its parts by a path such as "schedule.cron".
func (f Field) texts(d *Definition) map[string]string {
	value := f.Value(d)
	texts := map[string]string{}
	if values, ok := value.(params.Values); ok {
		for name, param := range values {
			texts[f.Name+"."+name] = params.Text(param)
		}
		return texts
	}
	var parts map[string]any
	if f.Scalar() || json.Unmarshal([]byte(text(value)), &parts) != nil {
		texts[f.Name] = text(value)
		return texts
	}
	for name, part := range parts {
		texts[f.Name+"."+name] = text(part)
	}
	return texts
}
