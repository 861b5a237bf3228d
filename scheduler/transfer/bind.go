package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// handlersOf gives the registered handlers by each of their keys.
func handlersOf(ctx context.Context, s *scheduler.Scheduler) (map[string]scheduler.Handler, error) {
	list, err := s.Handlers(ctx)
	handlers := map[string]scheduler.Handler{}
	for _, handler := range list {
		for _, key := range handler.Keys() {
			handlers[key] = handler
		}
	}
	return handlers, err
}

// binder gives entries their handlers and params.
type binder struct {
	handlers map[string]scheduler.Handler
	mapping  map[string]string
	commands *commandKeys
}

// bind returns the handler that the file names, if that is not a registered one.
func (b *binder) bind(e *entry) (foreign string) {
	if e.command != nil {
		e.Handler = b.commands.keyOf(e.command)
		e.Name = b.commands.nameAfter(e.Handler)
	}
	e.Handler = strings.TrimSpace(e.Handler)
	_, known := b.handlers[e.Handler]
	mapped := b.mapping[e.Handler]
	switch staysAsItIs := !known && mapped == "" || mapped == templated.ExecutorHandler; {
	case staysAsItIs && b.leaveOnExecutor(e):
	case !known && mapped == "":
		foreign = e.Handler
	case mapped != "":
		e.note("it runs %s in place of %.128s", mapped, e.Handler)
		foreign, e.Handler = e.Handler, mapped
	}
	handler, known := b.handlers[e.Handler]
	switch {
	case known:
		e.fillParams(handler.Params)
		if !e.hasTemplates {
			e.Params = templated.Quote(handler.Key, handler.Params, e.Params)
		}
		if e.command != nil && e.command.fingerprint.Env != handler.Command.Env {
			noteVariables(e)
		}
		if e.command != nil && e.command.fingerprint.Dir != handler.Command.Dir {
			e.note("cron ran it in %.200s: if it uses relative paths, see that the declared command has the same under dir", e.command.Dir)
		}
	case e.script:
		e.fault("%.40s is a script, and scripts cannot carry over: declare it as a command, and map it to that", e.Handler)
	case e.command != nil && !e.atReboot:
		e.fault("no declared command runs this line: add it to the config file")
	}
	return foreign
}

func (e *entry) fillParams(schema *params.Schema) {
	for name, value := range e.Params {
		switch field, _ := schema.Field(name); value.(type) {
		case json.Number, bool: // YAML takes 123 for a number even where text is wanted.
			if field.Type == params.TypeString || field.Type == params.TypeText || field.Type == params.TypeSecret {
				e.Params[name] = fmt.Sprint(value)
			}
		}
	}
	if e.freeText != "" {
		switch named := namedParams(e.freeText, schema); {
		case named != nil:
			e.Params = named
		case len(schema.Fields) == 0:
			e.note("executor_param cannot carry over: %s takes no params", e.Handler)
		default:
			e.Params = params.Values{schema.Fields[0].Name: e.freeText}
			e.note("executor_param fills the param %s", schema.Fields[0].Name)
		}
	}
	if len(e.arguments) > 0 {
		e.Params = params.Values{}
		for i, argument := range e.arguments[:min(len(e.arguments), len(schema.Fields))] {
			e.Params[schema.Fields[i].Name] = argument
		}
	}
	if len(e.arguments) > len(schema.Fields) {
		e.note("not every argument can carry over: invoke_target has %d, and %s takes %d", len(e.arguments), e.Handler, len(schema.Fields))
	}
}

// namedParams reads a JSON object whose keys are all params. It is nil for any other text.
func namedParams(text string, schema *params.Schema) (values params.Values) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&values) != nil || decoder.InputOffset() != int64(len(text)) {
		return nil
	}
	for name := range values {
		if _, known := schema.Field(name); !known {
			return nil
		}
	}
	return values
}
