package templated

import (
	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/params"
)

// ResultUse is a reference to an upstream job's result in one param.
type ResultUse struct{ Param, Name string }

// ResultUses lists the references to results in some params, which are templates.
func ResultUses(handler string, templates params.Values) (uses []ResultUse) {
	for _, param := range selfFilled[handler] {
		for _, text := range texts(templates[param]) {
			for _, name := range placeholder.ResultsIn(text) {
				uses = append(uses, ResultUse{Param: param, Name: name})
			}
		}
	}
	return uses
}

// RenameResults changes some params in place, so that they refer to results by the new names.
func RenameResults(handler string, templates params.Values, newNames map[string]string) {
	for _, param := range selfFilled[handler] {
		if value, present := templates[param]; present {
			templates[param] = rewritten(value, func(text string) string { return placeholder.RenameResults(text, newNames) })
		}
	}
}
