package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

const (
	functionNameLimit = 64 // The API's own.
	toolResultLimit   = 64 << 10
)

// toolbox is the tools of one agent, by the names that its model knows them by.
type toolbox struct {
	handlers  map[string]*registry.Handler
	described []object
}

func newToolbox(handlers *registry.Registry, keys []string) (toolbox, error) {
	box := toolbox{handlers: map[string]*registry.Handler{}}
	for _, key := range keys {
		handler, ok := handlers.Handler(key)
		if !ok || !handler.Tool || needsSecret(handler.Params) {
			return box, fmt.Errorf("the agent has the tool %q, which this node does not offer", key)
		}
		name := strings.ReplaceAll(handler.Key, ".", "_") // The API allows no dots.
		if len(name) > functionNameLimit || box.handlers[name] != nil {
			name = fmt.Sprintf("%.32s_%s", name, store.Digest(handler.Key))
		}
		box.handlers[name] = handler
		box.described = append(box.described, object{"type": "function", "function": object{
			"name": name, "description": handler.Description, "parameters": withoutSecrets(handler.Params).JSONSchema(),
		}})
	}
	return box, nil
}

func isSecret(field params.Field) bool { return field.Type == params.TypeSecret }

func needsSecret(schema *params.Schema) bool {
	return slices.ContainsFunc(schema.Fields, func(field params.Field) bool { return isSecret(field) && field.Required })
}

func withoutSecrets(schema *params.Schema) *params.Schema {
	return &params.Schema{Fields: slices.DeleteFunc(slices.Clone(schema.Fields), isSecret)}
}

// call gives what to tell the model. A call that was wrong in itself runs nothing, and the model
// is told so that it can correct it. A tool that fails is an error.
func (box toolbox) call(ctx context.Context, name, arguments string) (string, error) {
	run := *job.From(ctx)
	handler, values, err := box.read(name, arguments)
	if err != nil {
		run.Log.Warn("refused a tool call", "tool", name, "error", err)
		return "Error: " + err.Error(), nil
	}
	encoded, _ := json.Marshal(values) // Resolved params always encode.
	shown, _ := json.Marshal(handler.Params.Masked(values))
	log := run.Log
	log.Info("calling " + handler.Key + " " + string(shown))

	// As an idempotency key, the id must tell this call from the execution's others, and recur in a retry.
	suffix := "-" + store.Digest(handler.Key+string(encoded))
	run.ExecutionID, run.IdempotencyKey = run.ExecutionID+suffix, run.IdempotencyKey+suffix
	// The execution's own params say nothing of the tool's, so what those hide is hidden before it is stored.
	conceal := handler.Params.Concealer(values)
	if conceal != nil {
		log = slog.New(concealingHandler{log.Handler(), conceal})
	}
	run.Log = log.With("tool", handler.Key)
	var printed output
	if isCommand := handler.Command.Line != ""; isCommand {
		run.Log = slog.New(keepingHandler{run.Log.Handler(), &printed})
	}
	var sink resultSink
	if err := handler.Call(ctx, &run, &sink, values); err != nil {
		return "", fmt.Errorf("the tool %s failed: %w", handler.Key, concealedError{err, handler.Params.Conceal(values, err.Error())})
	}
	result := *cmp.Or(sink.result.Load(), new(""))
	if text := printed.String(); result == "" && text != "" { // The log has it already.
		return runlog.NewCleaner(handler.Params.Secrets(values)).Clean(text, toolResultLimit), nil
	}
	result = runlog.Cleaner{}.Clean(cmp.Or(result, "Done."), toolResultLimit)
	log.Info(handler.Key + " answered: " + result)
	return result, nil
}

func (box toolbox) read(name, arguments string) (*registry.Handler, params.Values, error) {
	handler := box.handlers[name]
	if handler == nil {
		return nil, nil, errors.New("there is no such tool")
	}
	var given params.Values
	if !json.Valid([]byte(arguments)) || decodeJSON([]byte(arguments), &given) != nil {
		return nil, nil, errors.New("the arguments must be one JSON object")
	}
	// The first look refuses secrets as unknown. The second applies the handler's own rules.
	if _, err := withoutSecrets(handler.Params).Resolve(given, nil); err != nil {
		return nil, nil, err
	}
	values, err := handler.Params.Resolve(given, nil)
	return handler, values, err
}

// resultSink keeps a tool's result from becoming the execution's.
type resultSink struct{ result atomic.Pointer[string] }

func (*resultSink) Progress(_, _ int64) {}

func (s *resultSink) SetResult(text string) { s.result.Store(&text) }
