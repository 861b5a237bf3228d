package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/suggest"
	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/params"
)

// Handler describes a handler that this node, or another live one, has registered, or that a worker has announced.
type Handler struct {
	Key         string               `json:"key"`
	Description string               `json:"description"`
	Function    string               `json:"function"`
	Formerly    []string             `json:"formerly,omitempty"`
	Params      *params.Schema       `json:"params"`
	Tool        bool                 `json:"tool,omitempty"`     // Agents may be given it.
	Markdown    bool                 `json:"markdown,omitempty"` // Its result is Markdown.
	Command     declared.Fingerprint `json:"command,omitzero"`   // Of the declared command that it runs.
	OnWorkers   bool                 `json:"-"`                  // Only workers have it.
}

// Keys are all that a job may name the handler by.
func (h Handler) Keys() []string { return append([]string{h.Key}, h.Formerly...) }

func describe(r *registry.Registry) []Handler {
	var handlers []Handler
	for _, h := range r.Handlers() {
		handlers = append(handlers, Handler{
			Key: h.Key, Description: h.Description, Function: h.Function, Formerly: h.Formerly, Params: h.Params, Tool: h.Tool, Markdown: h.Markdown,
			Command: h.Command,
		})
	}
	return handlers
}

type handlerSet []Handler

func (set handlerSet) find(key string) (Handler, bool) {
	for _, h := range set {
		if h.Key == key || slices.Contains(h.Formerly, key) {
			return h, true
		}
	}
	return Handler{}, false
}

func (set handlerSet) unknown(key string) error {
	keys := make([]string, len(set))
	for i, h := range set {
		keys[i] = h.Key
	}
	return UnknownHandler(key, keys)
}

// UnknownHandler refuses a key, and offers the known one that it may be a slip for.
func UnknownHandler(key string, known []string) *problem.Error {
	if meant, ok := suggest.Closest(key, known); ok {
		return problem.New(problem.NotFound, "no live node has a handler %.128q; did you mean %s?", key, meant)
	}
	return problem.New(problem.NotFound, "no live node has a handler %.128q", key)
}

// Handlers lists, by key, this node's handlers and those that only other live nodes or workers have. The
// checks that the others make in Go are made when they run.
func (s *Scheduler) Handlers(ctx context.Context) ([]Handler, error) {
	members, err := s.members(ctx)
	if err != nil {
		return nil, err
	}
	var others []string
	for _, member := range members {
		if member.Alive && !member.ReadOnly && member.ID != s.node.Cluster.ID {
			others = append(others, member.ID)
		}
	}
	lists, err := s.store.Session(ctx).NodeHandlers(others)
	if err != nil {
		return nil, err
	}
	handlers := handlerSet(slices.Clone(s.handlers))
	for _, list := range lists {
		var theirs []Handler
		if err := json.Unmarshal([]byte(list), &theirs); err != nil {
			return nil, err
		}
		for _, h := range theirs {
			if _, known := handlers.find(h.Key); !known {
				handlers = append(handlers, h)
			}
		}
	}
	announced, err := s.workersHandlers(s.store.Session(ctx))
	if err != nil {
		return nil, err
	}
	ofNodes := handlers
	for _, h := range announced {
		if _, known := ofNodes.find(h.Key); !known {
			handlers = append(handlers, h)
		}
	}
	slices.SortFunc(handlers, func(a, b Handler) int { return cmp.Compare(a.Key, b.Key) })
	return handlers, nil
}

// handlersFor asks other nodes only about a key that this one lacks.
func (s *Scheduler) handlersFor(ctx context.Context, key string) (handlerSet, error) {
	if _, local := handlerSet(s.handlers).find(strings.TrimSpace(key)); local {
		return s.handlers, nil
	}
	return s.Handlers(ctx)
}

// Handler finds a handler by its key, or by a former one.
func (s *Scheduler) Handler(ctx context.Context, key string) (Handler, error) {
	handlers, err := s.handlersFor(ctx, key)
	if err != nil {
		return Handler{}, err
	}
	handler, known := handlers.find(key)
	if !known {
		return Handler{}, handlers.unknown(key)
	}
	return handler, nil
}

// Registry holds this node's own handlers, for one that calls others.
func (s *Scheduler) Registry() *registry.Registry { return s.registry }

// HandlerUses counts the jobs that name each key, whether or not a node has it.
func (s *Scheduler) HandlerUses(ctx context.Context) (map[string]int64, error) {
	view, err := s.visibleJobs(s.store.Session(ctx))
	if err != nil {
		return nil, err
	}
	return maps.Clone(view.Uses), nil
}
