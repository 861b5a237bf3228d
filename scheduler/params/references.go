package params

import (
	"errors"
	"slices"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/internal/base/problem"
)

// refersToSecret reports whether a secret param's whole value is the name of a stored secret. The
// rules about the value must then wait for an attempt, which has it.
func (f Field) refersToSecret(value any) bool {
	text, _ := value.(string)
	_, whole := placeholder.WholeSecret(text)
	return whole && f.Type == TypeSecret
}

// exceptReferences drops from what the handler's own rules said all that may be about a reference
// to a named secret: what blames such a param, and what blames none.
func (s *Schema) exceptReferences(read []any, err error) error {
	var references []string
	for i, field := range s.Fields {
		if field.refersToSecret(read[i]) {
			references = append(references, field.Name)
		}
	}
	refused, ok := errors.AsType[*problem.Error](err)
	if !ok || len(references) == 0 {
		return err
	}
	isReference := func(blamed problem.Field) bool { return slices.Contains(references, blamed.Name) }
	return slices.DeleteFunc(slices.Clone(refused.Fields), isReference).Err()
}
