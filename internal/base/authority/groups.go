package authority

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/typed"
)

// Groups is all job groups, or some of them by name, in any letter case. The zero value is none.
// A value never changes.
type Groups struct {
	all   bool
	names map[string]string // From the folded name to the name as it was given.
}

// AllGroups holds every group, those that do not exist yet too.
func AllGroups() Groups { return Groups{all: true} }

// GroupsNamed holds just these groups, and so none if there is no name.
func GroupsNamed(names ...string) Groups {
	groups := Groups{names: make(map[string]string, len(names))}
	for _, name := range names {
		groups.names[fold(name)] = strings.TrimSpace(name)
	}
	return groups
}

func fold(group string) string { return typed.Fold(strings.TrimSpace(group)) }

// All reports whether it holds every group.
func (g Groups) All() bool { return g.all }

// Any reports whether it holds at least one group.
func (g Groups) Any() bool { return g.all || len(g.names) > 0 }

// Has reports whether it holds the group.
func (g Groups) Has(group string) bool {
	if g.all {
		return true
	}
	_, found := g.names[fold(group)]
	return found
}

// Names gives its groups in order. It is empty for all groups, as for none.
func (g Groups) Names() []string { return slices.Sorted(maps.Values(g.names)) }

// Folded is Names as the database compares them.
func (g Groups) Folded() []string { return slices.Sorted(maps.Keys(g.names)) }

// Union holds the groups that either holds.
func (g Groups) Union(other Groups) Groups {
	if g.all || other.all {
		return AllGroups()
	}
	return GroupsNamed(append(other.Names(), g.Names()...)...)
}

// Intersection holds the groups that both hold.
func (g Groups) Intersection(other Groups) Groups {
	if g.all {
		return other
	}
	return GroupsNamed(slices.DeleteFunc(g.Names(), func(name string) bool { return !other.Has(name) })...)
}

// Key is alike for two values just if they hold the same groups.
func (g Groups) Key() string { return fmt.Sprintf("%t %q", g.all, g.Folded()) }
