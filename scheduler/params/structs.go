package params

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// Decode checks values, secrets included, and returns the params struct that they fill.
// Like Encode, it needs a schema made by Of.
func (s *Schema) Decode(values Values) (any, error) {
	read, wrong := s.readAll(values, nil)
	if len(wrong) > 0 {
		return nil, wrong.Err()
	}
	return s.build(read)
}

// Encode gives the values of a params struct, unchecked. Go cannot tell a zero from a field that
// was left out, so a zero counts as left out exactly where the field's tags would refuse it.
func (s *Schema) Encode(params any) Values {
	source := reflect.ValueOf(params)
	values := make(Values, len(s.Fields))
	for i, field := range s.Fields {
		member := source.FieldByIndex(s.indexes[i])
		value := field.valueOf(member)
		if _, err := field.settle(value); err == nil || !member.IsZero() {
			values[field.Name] = value
		}
	}
	return values
}

func (f Field) valueOf(member reflect.Value) any {
	switch {
	case f.Type == TypeDuration:
		return jsonValue(time.Duration(member.Int()))
	case f.Type == TypeBool:
		return member.Bool()
	case f.Type == TypeList:
		return jsonValue(member.Convert(reflect.TypeFor[[]string]()).Interface())
	case f.Type == TypeMap:
		return jsonValue(member.Convert(reflect.TypeFor[map[string]string]()).Interface())
	case member.CanInt():
		return jsonValue(member.Int())
	case member.CanUint():
		return json.Number(strconv.FormatUint(member.Uint(), 10))
	case member.CanFloat():
		return json.Number(strconv.FormatFloat(member.Float(), 'f', -1, member.Type().Bits()))
	}
	return member.String()
}

// build fills the struct and applies the rules written in Go.
func (s *Schema) build(read []any) (any, error) {
	target := reflect.New(s.structType)
	var wrong problem.Fields
	for i, value := range read {
		if value == nil {
			continue
		}
		member, source := target.Elem().FieldByIndex(s.indexes[i]), reflect.ValueOf(value)
		if overflows(member, source) {
			wrong.Nest(s.Fields[i].Name, outOfRange())
			continue
		}
		member.Set(source.Convert(member.Type()))
	}
	if len(wrong) > 0 {
		return nil, wrong.Err()
	}
	if validator, ok := target.Interface().(interface{ Validate() error }); ok {
		if err := validator.Validate(); err != nil {
			return nil, refusal(err)
		}
	}
	params := target.Elem().Interface()
	if err := s.check(params); err != nil {
		return nil, err
	}
	return params, nil
}

func overflows(member, source reflect.Value) bool {
	switch {
	case member.CanInt():
		return member.OverflowInt(source.Int())
	case member.CanUint():
		return source.Int() < 0 || member.OverflowUint(uint64(source.Int()))
	case member.CanFloat():
		return member.OverflowFloat(source.Float())
	}
	return false
}

// refusal turns what a handler's own rule said, one error or several joined, into one problem.
func refusal(err error) *problem.Error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		if refused, ok := errors.AsType[*problem.Error](err); ok {
			return refused
		}
		return &problem.Error{Kind: problem.Invalid, Message: phrase.Verbatim(err.Error())}
	}
	all := &problem.Error{Kind: problem.Invalid}
	for _, part := range joined.Unwrap() {
		one := refusal(part)
		all.Fields = append(all.Fields, one.Fields...)
		if all.Message.IsZero() {
			all.Message = one.Message
		} else if !one.Message.IsZero() {
			all.Message = phrase.Verbatim(all.Message.String() + "; " + one.Message.String())
		}
	}
	return all
}
