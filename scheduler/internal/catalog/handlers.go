package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// Values reads stored params, together with their sealed secrets if there are any.
func (c *Catalog) Values(public, sealed string) (params.Values, error) {
	values, err := decodeValues(public)
	if err != nil || sealed == "" {
		return values, err
	}
	plain, err := c.sealer.Open(sealed)
	if err != nil {
		return nil, err
	}
	secrets, err := decodeValues(string(plain))
	maps.Copy(values, secrets)
	return values, err
}

func decodeValues(text string) (params.Values, error) {
	values := params.Values{}
	if text == "{}" {
		return values, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return values, decoder.Decode(&values)
}

// ClosedError is an execution's error as anyone may see it, which is how the process log has it.
func (c *Catalog) ClosedError(x *store.Execution) string {
	if x.Summary == "" {
		return ""
	}
	text := x.Summary
	for _, source := range x.AllSources() {
		text = c.conceal(source, text)
	}
	return text
}

// Prepare finds the handler for an execution, and its params with their secrets. Unless those are
// templates, the handler is to be given them as they are.
func (c *Catalog) Prepare(work *store.Work) (handler *registry.Handler, values params.Values, areTemplates bool, err error) {
	if code := c.Declared[work.Ability()]; code != nil && work.FromCode {
		return code.Handler, code.Params, templated.HasSyntax(code.Handler.Key, code.Params), nil
	}
	handler, known := c.handler(work.Execution.Handler)
	if !known {
		return nil, nil, false, fmt.Errorf("this node has no handler %q", work.Execution.Handler)
	}
	values, err = c.valuesToRun(work.Execution.Params, work.Secrets)
	return handler, values, templated.IsMarked(work.Execution.Params), err
}

// Refusal says why this node's own settings keep it from calling a handler with some params, or is
// empty. Params that would be wrong on any node are no refusal: the attempt fails, and says why.
func (c *Catalog) Refusal(handlerKey, public, sealed string) string {
	handler, known := c.handler(handlerKey)
	switch {
	case !known:
		return ""
	case sealed != "" && c.sealer.Ready() != nil:
		return "the node has no secret key, and the job has a secret"
	case c.lacksKeyFor(handler.Key, public):
		return "the node has no secret key, and the job uses something that has a secret"
	case !handler.Params.HasChecks() && !templated.IsMarked(public):
		return ""
	}
	values, err := c.valuesToRun(public, sealed)
	if err != nil {
		return ""
	}
	if templated.IsMarked(public) && c.cannotOpenSecretsOf(handler, values) {
		return noKeyForNamedSecret
	}
	if err := handler.Refusal(values); err != nil {
		return err.Error()
	}
	return ""
}

func (c *Catalog) lacksKeyFor(handlerKey, public string) bool {
	needsKey := c.KeyNeeds[handlerKey]
	if needsKey == nil || c.sealer.Ready() == nil {
		return false
	}
	values, err := decodeValues(public)
	return err == nil && needsKey(values)
}

// CanTake reports whether this node is able and allowed to run an execution.
func (c *Catalog) CanTake(work *store.Work) bool {
	if rules, err := c.Rules(work.Policy); errors.Is(err, store.ErrNewerFormat) || !c.HasRunner(work.Ability(), rules.Labels) {
		return false
	}
	if work.FromCode {
		return c.systemRefusal(c.Declared[work.Ability()]) == ""
	}
	return c.Refusal(work.Execution.Handler, work.Execution.Params, work.Secrets) == ""
}
