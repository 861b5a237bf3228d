// Package templated knows which of a job's params may hold placeholders, and how such params are stored.
//
// In memory, on pages, in the API and in exports, those params are always templates. In SQL they
// are templates only under a marker. The first release had no placeholders and wrote no marker, so
// its text is sent as it is, and is quoted whenever it is read for anything else.
package templated

import (
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/params"
)

// RequestHandler is the stock handler that sends HTTP requests.
const RequestHandler = "http.request"

// ExecutorHandler is the stock handler that runs jobs on xxl-job's executors.
const ExecutorHandler = "xxl.executor"

// selfFilled lists the handlers that fill in placeholders themselves, each with the params that may
// hold them. It goes by key, because a node must read the jobs of a handler that it does not have.
// For any other handler, only the whole value of a secret param can be a placeholder.
var selfFilled = map[string][]string{RequestHandler: {"url", "headers", "body", "authorization"}, ExecutorHandler: {"param"}}

// FillsItself reports whether a handler fills in its own placeholders, from the scope in its context.
func FillsItself(handler string) bool { return selfFilled[handler] != nil }

// texts gives a text param's value, or the values of a map.
func texts(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case map[string]string:
		return slices.Sorted(maps.Values(value))
	case map[string]any:
		var all []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			all = append(all, texts(value[name])...)
		}
		return all
	}
	return nil
}

// rewritten gives a copy of a text or a map, with each text rewritten.
func rewritten(value any, rewrite func(string) string) any {
	switch value := value.(type) {
	case string:
		return rewrite(value)
	case map[string]any:
		entries := make(map[string]any, len(value))
		for name, entry := range value {
			entries[name] = rewritten(entry, rewrite)
		}
		return entries
	}
	return value
}

// looksWhole reports whether a value is one reference to a secret, or such a text quoted with more dollars.
func looksWhole(value any) bool {
	text, _ := value.(string)
	if !strings.HasPrefix(text, "$") {
		return false
	}
	_, whole := placeholder.WholeSecret("$" + strings.TrimLeft(text, "$"))
	return whole
}

// HasSyntax reports whether some params mean anything else as templates than as plain text.
func HasSyntax(handler string, values params.Values) bool {
	for name, value := range values {
		if looksWhole(value) || slices.Contains(selfFilled[handler], name) && slices.ContainsFunc(texts(value), placeholder.HasSyntax) {
			return true
		}
	}
	return false
}

// Quote gives the templates that stand for exactly these params.
func Quote(handler string, schema *params.Schema, values params.Values) params.Values {
	return quote(handler, values, func(name string) bool {
		field, _ := schema.Field(name)
		return field.Type == params.TypeSecret
	})
}

func quote(handler string, values params.Values, isSecret func(name string) bool) params.Values {
	if !HasSyntax(handler, values) {
		return values
	}
	quoted := maps.Clone(values)
	for name, value := range values {
		switch {
		case slices.Contains(selfFilled[handler], name):
			quoted[name] = rewritten(value, placeholder.Quote)
		case looksWhole(value) && isSecret(name):
			quoted[name] = "$" + value.(string)
		}
	}
	return quoted
}

// FillSecrets fills in the secret params of a handler that does not do so itself.
func FillSecrets(schema *params.Schema, templates params.Values, scope *placeholder.Scope) params.Values {
	filled := maps.Clone(templates)
	for _, field := range schema.Fields {
		if field.Type != params.TypeSecret || !looksWhole(templates[field.Name]) {
			continue
		}
		filled[field.Name] = scope.Expand(templates[field.Name].(string), placeholder.AsItIs)
	}
	return filled
}
