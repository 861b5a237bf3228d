package roster

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// View is the workers and their handlers at one moment. It never changes.
type View struct {
	At      int64
	Workers map[string]Worker // All that are remembered, by id.
	// Handlers holds, by every key, the version that forms and checks go by. It leaves out the keys that nodes have.
	Handlers map[string]*Version
	Times    map[string]store.WorkerHandler // Of every version, by digest.

	alive map[*Kind]bool     // The kinds that have a live worker, and whether one of those takes work.
	ready map[string][]*Kind // By key, the kinds that have a worker that takes work.
	live  map[string]bool    // The digests of the versions that live workers have.
}

func newView(
	now int64, states []store.WorkerState, workers map[string]*Worker, times []store.WorkerHandler, versions map[string]*Version, nodeHas func(string) bool,
) *View {
	v := &View{
		At: now, Workers: make(map[string]Worker, len(states)), Handlers: map[string]*Version{}, Times: make(map[string]store.WorkerHandler, len(times)),
		alive: map[*Kind]bool{}, ready: map[string][]*Kind{}, live: map[string]bool{},
	}
	for _, state := range states {
		if workers[state.ID] == nil {
			continue
		}
		worker := *workers[state.ID]
		worker.WorkerState = state
		v.Workers[state.ID] = worker
		if state.AliveAt(now) {
			v.alive[worker.Kind] = v.alive[worker.Kind] || !state.Drained
		}
	}
	for kind, takesWork := range v.alive {
		for key, version := range kind.Handlers {
			v.live[version.Digest] = true
			if takesWork {
				v.ready[key] = append(v.ready[key], kind)
			}
		}
	}
	for _, row := range slices.SortedFunc(slices.Values(times), v.precedence) {
		v.Times[row.Digest] = row
		if version := versions[row.Digest]; version != nil {
			for _, key := range version.Keys() {
				if v.Handlers[key] == nil && !nodeHas(key) {
					v.Handlers[key] = version
				}
			}
		}
	}
	maps.DeleteFunc(v.ready, func(key string, _ []*Kind) bool { return v.Handlers[key] == nil })
	return v
}

// precedence puts first the version that live workers have had the longest. So a newcomer changes nothing
// for anyone, and a deploy's new params are offered once no old worker is left. With no live worker, the latest counts.
func (v *View) precedence(a, b store.WorkerHandler) int {
	switch liveA, liveB := v.live[a.Digest], v.live[b.Digest]; {
	case liveA && liveB:
		return cmp.Or(cmp.Compare(a.ServedSince, b.ServedSince), cmp.Compare(a.Digest, b.Digest))
	case liveA:
		return -1
	case liveB:
		return 1
	}
	return cmp.Or(cmp.Compare(b.AnnouncedAt, a.AnnouncedAt), cmp.Compare(a.Digest, b.Digest))
}

// IsLive reports whether a live worker has a version.
func (v *View) IsLive(digest string) bool { return v.live[digest] }

// Differs reports whether a version's schema is not the one that forms and checks go by.
func (v *View) Differs(version *Version) bool {
	current := v.Handlers[version.Key]
	return current != nil && current.Digest != version.Digest && !reflect.DeepEqual(current.Params.JSONSchema(), version.Params.JSONSchema())
}

// Knows reports whether a need is the key of a handler that only workers have, up or down.
func (v *View) Knows(need string) bool { return v.Handlers[need] != nil }

// Serves reports whether a worker that takes work has a handler and some labels.
func (v *View) Serves(key string, labels label.Set) bool {
	return slices.ContainsFunc(v.ready[key], func(kind *Kind) bool { return labels.MetBy(kind.Labels) })
}

// ServedKeys lists the keys of the workers that take work.
func (v *View) ServedKeys() []string { return slices.Collect(maps.Keys(v.ready)) }

// VersionsServing lists the versions of a handler that the workers with some labels take work for.
func (v *View) VersionsServing(key string, labels label.Set) (versions []*Version) {
	for _, kind := range v.ready[key] {
		if version := kind.Handlers[key]; labels.MetBy(kind.Labels) && !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	return versions
}

// Kinds gives each kind of live worker as one node, which is drained if all of its workers are.
func (v *View) Kinds() (kinds []store.Node) {
	for kind, takesWork := range v.alive {
		node := kind.Node
		node.Leased, node.Drained, node.Abilities = true, !takesWork, maps.Clone(node.Abilities)
		maps.DeleteFunc(node.Abilities, func(key, _ string) bool { return !v.Knows(key) })
		kinds = append(kinds, node)
	}
	return kinds
}

// With lists the remembered workers that have a handler and some labels, by name.
func (v *View) With(key string, labels label.Set) (workers []Worker) {
	for _, worker := range v.Workers {
		if worker.Kind.Handlers[key] != nil && labels.MetBy(worker.Labels) {
			workers = append(workers, worker)
		}
	}
	slices.SortFunc(workers, ByName)
	return workers
}

// ByName orders workers by their names, and those of one name by age.
func ByName(a, b Worker) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.StartedAt, b.StartedAt), cmp.Compare(a.ID, b.ID))
}

// Attended reports whether a worker with a handler and some labels was taking work at a time. It also
// gives the last instant for which the answer is the same.
func (v *View) Attended(key string, labels label.Set, at int64) (attended bool, through int64) {
	through = store.Never
	for _, worker := range v.Workers {
		until := worker.AliveUntil
		switch {
		case worker.Drained || worker.Kind.Handlers[key] == nil || !labels.MetBy(worker.Labels):
		case at < worker.UpSince:
			through = min(through, worker.UpSince-1)
		case at < until:
			return true, until - 1
		}
	}
	return false, through
}
