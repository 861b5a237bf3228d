package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/suggest"
)

const maxFieldsNamed = 20

// rewordValidation gives huma's refusals of a request's shape the form and words of ours. As they
// come they echo the request, secrets and all.
func (s *server) rewordValidation(ctx huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok || model.Type != "" || len(model.Errors) == 0 {
		return body, nil
	}
	slices.SortStableFunc(model.Errors, func(a, b *huma.ErrorDetail) int { return strings.Compare(a.Location, b.Location) })
	var wrong problem.Fields
	for _, detail := range model.Errors[:min(len(model.Errors), maxFieldsNamed)] {
		_, name, _ := strings.Cut(detail.Location, ".") // After "body", "query" or "path".
		name, cause := s.reword(ctx.Operation(), name, detail.Message)
		wrong = append(wrong, problem.Field{Name: fmt.Sprintf("%.128s", cmp.Or(name, "body")), Message: cause})
	}
	return fromRefusal(&problem.Error{Kind: problem.Invalid, Fields: wrong}), nil
}

var (
	notWhole = phrase.New("must be a whole number")
	notTruth = phrase.New("must be true or false")
	notTime  = phrase.New("must be a time with its offset, such as 2030-01-31T09:00:00Z")
)

// causes are by huma's message, which differs between a body and a query.
var causes = map[string]phrase.Phrase{
	validation.MsgExpectedString:          phrase.New("must be text"),
	validation.MsgExpectedArray:           phrase.New("must be a list"),
	validation.MsgExpectedObject:          phrase.New("must be an object"),
	validation.MsgExpectedInteger:         notWhole,
	validation.MsgExpectedBoolean:         notTruth,
	validation.MsgExpectedRFC3339DateTime: notTime,
	"expected length >= 1":                phrase.New("must not be empty"),

	"invalid integer": notWhole,
	"invalid boolean": notTruth,
	"invalid date/time for format " + time.RFC3339Nano: notTime,
	"required query parameter is missing":              phrase.New("is required"),
}

func (s *server) reword(op *huma.Operation, name, message string) (field string, cause phrase.Phrase) {
	var detail string
	is := func(format string) bool {
		before, after, _ := strings.Cut(strings.Replace(format, "%v", "%s", 1), "%s")
		detail = strings.TrimSuffix(strings.TrimPrefix(message, before), after)
		return before+detail+after == message
	}
	switch {
	case !causes[message].IsZero():
		return name, causes[message]
	case message == validation.MsgUnexpectedProperty:
		return name, s.unknownField(op, name)
	case message == "unknown query parameter":
		return name, unknownParameter(op, name)
	case is(validation.MsgExpectedRequiredProperty): // Huma blames the object around it.
		return strings.TrimPrefix(name+"."+detail, "."), phrase.New("is required")
	case is(validation.MsgExpectedMinimumNumber):
		return name, phrase.New("must be at least %s", detail)
	case is(validation.MsgExpectedMaximumNumber):
		return name, phrase.New("must be at most %s", detail)
	case is(validation.MsgExpectedOneOf):
		return name, phrase.New("must be one of: %s", detail)
	case is(unfitNumber):
		return detail, phrase.New("must be a whole number of at most 18 digits, with no point or exponent")
	}
	return name, phrase.Verbatim(message)
}

const unfitNumber = "the number in %s does not fit"

// blameNumber names the field of a number such as 1.0 or 1e99, which the schema takes for an
// integer and Go does not. Huma passes on only an error's text.
func blameNumber(err error) error {
	unfit, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok || !strings.HasPrefix(unfit.Value, "number") {
		return err
	}
	return fmt.Errorf(unfitNumber, unfit.Field)
}

func (s *server) unknownField(op *huma.Operation, path string) phrase.Phrase {
	schema, steps := op.RequestBody.Content["application/json"].Schema, strings.Split(path, ".")
	for ; schema != nil; schema, steps = schema.Properties[steps[0]], steps[1:] {
		if schema.Ref != "" {
			schema = s.api.OpenAPI().Components.Schemas.SchemaFromRef(schema.Ref)
		}
		if len(steps) > 1 {
			continue
		}
		if meant, ok := suggest.Closest(steps[0], slices.Sorted(maps.Keys(schema.Properties))); ok {
			return phrase.New("is not a field of this call; did you mean %s?", meant)
		}
		break
	}
	return phrase.New("is not a field of this call")
}

func unknownParameter(op *huma.Operation, name string) phrase.Phrase {
	var known []string
	for _, parameter := range op.Parameters {
		if parameter.In == "query" {
			known = append(known, parameter.Name)
		}
	}
	if len(known) == 0 {
		return phrase.New("is not a parameter of this call, which takes none")
	}
	return phrase.New("is not a parameter of this call, which takes %s", strings.Join(known, ", "))
}
