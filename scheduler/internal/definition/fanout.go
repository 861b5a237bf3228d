package definition

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/schedule"
)

// The limits on a fan-out.
const (
	PartLimit = 10_000
	// ItemLimit bounds one item, and ItemsLimit all that a job lists. Both are bytes.
	ItemLimit  = 16 << 10
	ItemsLimit = 1 << 20
)

// FanOut gives each execution parts, by one of Items, Shards, From and Everywhere. The zero value is no fan-out.
type FanOut struct {
	Items      Items  `json:"items,omitempty"`
	Shards     int    `json:"shards,omitempty"`
	From       string `json:"from,omitempty"` // The upstream job whose result lists the items: its id, or "group/name".
	Everywhere bool   `json:"everywhere,omitempty"`
	Parallel   int    `json:"parallel,omitempty"`
}

// IsZero reports whether the job does not fan out.
func (f FanOut) IsZero() bool { return f.sources() == 0 && f.Parallel == 0 }

func (f FanOut) sources() (count int) {
	for _, given := range []bool{f.Items != nil, f.Shards != 0, f.From != "", f.Everywhere} {
		if given {
			count++
		}
	}
	return count
}

// Items are the texts that a fan-out's parts are given.
type Items []string

// UnmarshalJSON takes an array of any values. A string is its text, and anything else is its JSON.
func (items *Items) UnmarshalJSON(encoded []byte) error {
	var elements []json.RawMessage
	if json.Unmarshal(encoded, &elements) != nil {
		return problem.InField(problem.Invalid, "items", "must be a list")
	}
	if elements == nil {
		return nil
	}
	*items = make(Items, len(elements))
	for i, element := range elements {
		if element[0] == '"' {
			_ = json.Unmarshal(element, &(*items)[i]) // The whole array has just been checked.
			continue
		}
		var compact bytes.Buffer
		_ = json.Compact(&compact, element)
		(*items)[i] = compact.String()
	}
	return nil
}

// Check refuses items that cannot be stored, or given to a command.
func (items Items) Check() error {
	if len(items) > PartLimit {
		return problem.New(problem.Invalid, "has %d items, and a fan-out can have at most %d parts", len(items), PartLimit)
	}
	for i, item := range items {
		switch {
		case len(item) > ItemLimit:
			return problem.New(problem.Invalid, "has an item of more than %d KiB: number %d", ItemLimit>>10, i+1)
		case !utf8.ValidString(item) || strings.Contains(item, "\x00"):
			return problem.New(problem.Invalid, "has an item that is not text: number %d", i+1)
		}
	}
	return nil
}

func (d *Definition) validateFanOut(wrong *problem.Fields) {
	f := &d.FanOut
	f.From = strings.TrimSpace(f.From)
	if !f.IsZero() && f.sources() != 1 {
		wrong.Add("fan_out", "must have exactly one of items, shards, from and everywhere")
	}
	if f.Shards < 0 || f.Shards > PartLimit {
		wrong.Add("fan_out.shards", "must be from %d to %d", 1, PartLimit)
	}
	if f.Parallel < 0 || f.Parallel > PartLimit {
		wrong.Add("fan_out.parallel", "must be from %d to %d", 0, PartLimit)
	}
	typed.Text(wrong, "fan_out.from", f.From, 2*typed.NameLimit+1)
	if f.From != "" && !d.HasKind(schedule.After) {
		wrong.Add("fan_out.from", "must be one of the jobs that this job runs after")
	}
	if f.Items != nil {
		f.Items = f.Items.tidied()
		wrong.Nest("fan_out.items", f.Items.checkListed())
	}
}

// tidied drops blank items, and the spaces around the others.
func (items Items) tidied() Items {
	tidy := make(Items, len(items))
	for i, item := range items {
		tidy[i] = strings.TrimSpace(strings.TrimPrefix(item, "\uFEFF"))
	}
	return slices.DeleteFunc(tidy, func(item string) bool { return item == "" })
}

// checkListed also keeps each item to a line, which is how the form lists them.
func (items Items) checkListed() error {
	size := 0
	for i, item := range items {
		size += len(item)
		if strings.ContainsAny(item, "\r\n") {
			return problem.New(problem.Invalid, "has an item of more than one line: number %d", i+1)
		}
	}
	switch {
	case len(items) == 0:
		return problem.New(problem.Invalid, "must have at least one item")
	case size > ItemsLimit:
		return problem.New(problem.Invalid, "must be at most %d MiB in all", ItemsLimit>>20)
	}
	return items.Check()
}

func (d *Definition) validateLabels(wrong *problem.Fields) {
	tidy, err := d.Labels.Tidy()
	wrong.Nest("labels", err)
	if err == nil {
		d.Labels = tidy
	}
}
