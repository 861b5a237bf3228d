package views

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/transfer"
)

// Review is an import's plan, with what the viewer has chosen so far.
type Review struct {
	*transfer.Plan
	transfer.Choices
	Mapping  map[string]string
	Handlers []scheduler.Handler
	Show     transfer.Action // Empty for every entry.
	From     int
	Refusal  *problem.Error
}

const (
	reviewPage      = 100
	unmappedAtATime = 50
	absentAtATime   = 30
	commandsAtATime = 500 // The rest stay blocked, and show once these are declared.
)

type planAction struct {
	action transfer.Action
	tone   Tone
	icon   string
	word   phrase.Phrase
}

var planActions = []planAction{
	{transfer.Blocked, Bad, "icon-ban", phrase.New("Blocked")},
	{transfer.Create, Good, "icon-plus", phrase.New("To create")},
	{transfer.Update, Busy, "icon-pencil", phrase.New("To update")},
	{transfer.Unchanged, Quiet, "icon-equal", phrase.New("Unchanged")},
}

func lookOf(action transfer.Action) planAction {
	return planActions[slices.IndexFunc(planActions, func(a planAction) bool { return a.action == action })]
}

// reviewed is the part of a plan that is on screen.
type reviewed struct {
	indexes     []int
	from, total int
}

func (r Review) page() reviewed {
	var matching []int
	for i, item := range r.Items {
		if r.Show == "" || item.Action == r.Show {
			matching = append(matching, i)
		}
	}
	from := either(r.From < 0 || r.From >= len(matching), 0, r.From)
	return reviewed{matching[from:min(from+reviewPage, len(matching))], from, len(matching)}
}

// showing is the value of a button that shows the entries of an action, from a position among them.
func showing(action transfer.Action, from int) string { return fmt.Sprint(string(action), " ", from) }

// leftOutElsewhere lists the entries that are left out and have no checkbox on the page.
func (r Review) leftOutElsewhere(page reviewed) (indexes []string) {
	for _, index := range slices.Sorted(maps.Keys(r.LeaveOut)) {
		if !slices.Contains(page.indexes, index) {
			indexes = append(indexes, strconv.Itoa(index))
		}
	}
	return indexes
}

// ImportSecretPrefix starts the name of each input for a secret. The rest is the ID of its Need.
const ImportSecretPrefix = "secret-"

// typedElsewhere lists the secrets that have been typed for entries that are not on the page.
func (r Review) typedElsewhere(page reviewed) (needs []transfer.Need) {
	for index, item := range r.Items {
		for _, need := range item.Needs() {
			if need.Typed && !slices.Contains(page.indexes, index) {
				needs = append(needs, need)
			}
		}
	}
	return needs
}

type foreignHandler struct {
	key     string
	entries int
}

// foreignHandlers are those that are mapped, and the next that could be. more counts the rest.
func (r Review) foreignHandlers() (shown []foreignHandler, more int) {
	counts, unmapped := map[string]int{}, 0
	for _, item := range r.Items {
		key := item.Foreign
		if key == "" || item.Action != transfer.Blocked && r.Mapping[key] == "" || len(key) > 4*scheduler.NameLimit || strings.Contains(key, "\n") {
			continue
		}
		counts[key]++
		if counts[key] > 1 {
			continue
		}
		if r.Mapping[key] == "" {
			unmapped++
		}
		if r.Mapping[key] != "" || unmapped <= unmappedAtATime {
			shown = append(shown, foreignHandler{key: key})
		}
	}
	for i := range shown {
		shown[i].entries = counts[shown[i].key]
	}
	return shown, max(0, unmapped-unmappedAtATime)
}
