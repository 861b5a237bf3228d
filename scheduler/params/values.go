package params

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

// schemaOfType saves reading a struct's tags for each task.
var schemaOfType sync.Map

// FromStruct is Encode by the tags of the struct's own type.
func FromStruct(params any) (Values, error) {
	structType := reflect.TypeOf(params)
	schema, known := schemaOfType.Load(structType)
	if !known {
		read, mistakes := Of(structType)
		if len(mistakes) > 0 {
			return nil, refusal(errors.Join(mistakes...))
		}
		schema, _ = schemaOfType.LoadOrStore(structType, read)
	}
	return schema.(*Schema).Encode(params), nil
}

// FromJSON gives the values of a map or struct as encoding/json would write them, except that
// secrets are revealed and durations are text.
func FromJSON(params any) (Values, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, problem.New(problem.Invalid, "must hold only JSON values")
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var values map[string]any
	if decoder.Decode(&values) != nil {
		return nil, problem.New(problem.Invalid, "must be a JSON object of params")
	}
	if values == nil {
		return Values{}, nil
	}
	restore(values, reflect.ValueOf(params))
	return values, nil
}

// restore walks a value beside its JSON, and puts the secrets and durations right in that.
func restore(written any, source reflect.Value) any {
	for source.Kind() == reflect.Pointer || source.Kind() == reflect.Interface {
		source = source.Elem()
	}
	if !source.IsValid() {
		return written
	}
	switch source.Type() {
	case reflect.TypeFor[Secret]():
		return source.String()
	case reflect.TypeFor[time.Duration]():
		return jsonValue(time.Duration(source.Int()))
	}
	if writesItself(source.Type()) {
		return written
	}
	switch source.Kind() {
	case reflect.Slice, reflect.Array:
		items, _ := written.([]any)
		for i := range min(len(items), source.Len()) {
			items[i] = restore(items[i], source.Index(i))
		}
	case reflect.Map, reflect.Struct:
		entries, _ := written.(map[string]any)
		for name, member := range membersOf(source) {
			if value, present := entries[name]; present {
				entries[name] = restore(value, member)
			}
		}
	}
	return written
}

func writesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// membersOf gives the entries of a map or the fields of a struct, by their names in JSON.
func membersOf(source reflect.Value) map[string]reflect.Value {
	members := map[string]reflect.Value{}
	if source.Kind() == reflect.Map {
		for key, entry := range source.Seq2() {
			if key.Kind() == reflect.String {
				members[key.String()] = entry
			}
		}
		return members
	}
	promoted := map[string]reflect.Value{}
	for field, member := range source.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if inner := reflect.Indirect(member); field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			maps.Copy(promoted, membersOf(inner))
		} else if field.IsExported() && name != "-" {
			members[cmp.Or(name, field.Name)] = member
		}
	}
	maps.Copy(promoted, members)
	return promoted
}
