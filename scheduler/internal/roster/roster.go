// Package roster is a node's view of the workers, and of the handlers that they have announced.
package roster

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// Version is one description of a handler. In a rolling deploy, workers have different ones.
type Version struct {
	*registry.Handler // It cannot be called here.

	Digest       string
	Announcement string
}

// NewVersion reads an announcement. Its refusal is about the schema.
func NewVersion(announced protocol.Announcement) (*Version, error) {
	schema, err := params.FromJSONSchema(announced.ParamsSchema)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(announced)
	digest := sha256.Sum256(encoded)
	return &Version{
		Handler: &registry.Handler{
			Key: announced.Key, Description: announced.Description, Formerly: announced.Formerly, Markdown: announced.Markdown, Params: schema,
		},
		Digest: hex.EncodeToString(digest[:16]), Announcement: string(encoded),
	}, err
}

// Keys are all that a job may name the handler by.
func (v *Version) Keys() []string { return append([]string{v.Key}, v.Formerly...) }

// Kind is what workers with the same labels and handlers share. A thousand workers are seldom more than a few kinds.
type Kind struct {
	// Node is the kind as the rules for nodes see it. It has only labels and abilities.
	store.Node
	Handlers map[string]*Version // By every key.
}

// Worker is one registration.
type Worker struct {
	store.Worker
	Kind *Kind
}

// Roster keeps the latest view. Of what never changes, it reads each thing once.
type Roster struct {
	own  *registry.Registry
	view atomic.Pointer[View]

	mu       sync.Mutex
	workers  map[string]*Worker
	versions map[string]*Version // It holds nil for one that only a newer version of Belfry can read.
}

// New returns an empty roster for a node with these handlers of its own.
func New(own *registry.Registry) *Roster {
	r := &Roster{own: own}
	r.view.Store(&View{})
	return r
}

// View is the view as it was last read.
func (r *Roster) View() *View { return r.view.Load() }

// Read reads the view afresh.
func (r *Roster) Read(session *store.Session, now int64) (*View, error) {
	// A worker is stored with its handlers, so in this order none is read without them.
	states, err := session.AllWorkerStates()
	if err != nil {
		return nil, err
	}
	times, err := session.WorkerHandlerTimes()
	if err != nil {
		return nil, err
	}
	var nodes []store.Node
	if len(times) > 0 {
		if nodes, err = session.NodesWithLease(); err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	knownVersions, knownWorkers := r.versions, r.workers
	r.mu.Unlock()
	versions, err := readVersions(session, times, knownVersions)
	if err != nil {
		return nil, err
	}
	workers, err := readWorkers(session, states, knownWorkers, versions)
	if err != nil {
		return nil, err
	}
	view := newView(now, states, workers, times, versions, func(key string) bool {
		_, own := r.own.Handler(key)
		return own || slices.ContainsFunc(nodes, func(node store.Node) bool { return node.Can(key) })
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.versions, r.workers = versions, workers
	return view, nil
}

// Refresh reads the view that the node goes by. Only one goroutine calls it.
func (r *Roster) Refresh(session *store.Session, now int64) error {
	view, err := r.Read(session, now)
	if err == nil {
		r.view.Store(view)
	}
	return err
}

func readVersions(session *store.Session, times []store.WorkerHandler, known map[string]*Version) (map[string]*Version, error) {
	versions := make(map[string]*Version, len(times))
	var unread []string
	for _, row := range times {
		if version, read := known[row.Digest]; read {
			versions[row.Digest] = version
		} else {
			unread = append(unread, row.Digest)
		}
	}
	rows, err := session.WorkerHandlers(unread)
	for _, row := range rows {
		versions[row.Digest] = nil
		var announced protocol.Announcement
		if json.Unmarshal([]byte(row.Announcement), &announced) != nil {
			continue
		}
		if version, err := NewVersion(announced); err == nil {
			version.Digest = row.Digest
			versions[row.Digest] = version
		}
	}
	return versions, err
}

func readWorkers(session *store.Session, states []store.WorkerState, known map[string]*Worker, versions map[string]*Version) (map[string]*Worker, error) {
	workers, kinds := make(map[string]*Worker, len(states)), map[string]*Kind{}
	var unread []string
	for _, state := range states {
		if worker := known[state.ID]; worker != nil {
			workers[state.ID], kinds[worker.Kind.ID] = worker, worker.Kind
		} else {
			unread = append(unread, state.ID)
		}
	}
	rows, err := session.Workers(unread...)
	for _, row := range rows {
		digest := sha256.Sum256([]byte(row.Labels.String() + "\n" + strings.Join(row.Handlers, " ")))
		id := store.WorkerKindID(digest[:12])
		if kinds[id] == nil {
			kinds[id] = newKind(id, row, versions)
		}
		row.Handlers = nil // The kind has them.
		workers[row.ID] = &Worker{Worker: row, Kind: kinds[id]}
	}
	return workers, err
}

func newKind(id string, row store.Worker, versions map[string]*Version) *Kind {
	kind := &Kind{Node: store.Node{ID: id, Labels: row.Labels, Abilities: map[string]string{}}, Handlers: map[string]*Version{}}
	for _, digest := range row.Handlers {
		if version := versions[digest]; version != nil {
			for _, key := range version.Keys() {
				kind.Handlers[key], kind.Abilities[key] = version, ""
			}
		}
	}
	return kind
}

// Keys lists the present keys of the kind's handlers.
func (k *Kind) Keys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k.Handlers)), func(key string) bool { return k.Handlers[key].Key != key })
}
