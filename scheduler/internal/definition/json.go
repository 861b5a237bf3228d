package definition

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

// SetJSON reads the field from its JSON. Null leaves it as it is, and so does an empty duration.
func (f Field) SetJSON(d *Definition, value json.RawMessage) error {
	if string(value) == "null" {
		return nil
	}
	if _, ok := f.Pointer(d).(*time.Duration); ok {
		var length string
		if json.Unmarshal(value, &length) != nil {
			return problem.New(problem.Invalid, "must be text")
		}
		if length == "" {
			return nil
		}
		return f.SetText(d, length)
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber() // A float64 would round a large integer param.
	decoder.DisallowUnknownFields()
	err := decoder.Decode(f.Pointer(d))
	if _, isNumber := f.Pointer(d).(*int); isNumber && err != nil {
		return problem.New(problem.Invalid, "must be a whole number of at most 18 digits, with no point or exponent")
	}
	return err
}

// JSONBetween writes one JSON object: the members of first, the definition's fields, and the
// members of last. Either may be nil. Definition has no MarshalJSON, because every struct that
// embeds it would inherit that and lose its own fields.
func (d Definition) JSONBetween(first, last any) ([]byte, error) {
	objects := []any{first}
	for _, field := range fields {
		objects = append(objects, map[string]any{field.Name: field.Value(&d)})
	}
	objects = append(objects, last)

	var members [][]byte
	for _, object := range objects {
		if object == nil {
			continue
		}
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(object); err != nil {
			return nil, err
		}
		inside, isObject := bytes.CutPrefix(bytes.TrimSuffix(encoded.Bytes(), []byte("}\n")), []byte("{"))
		if !isObject {
			return nil, errors.New("only an object can be joined to a definition")
		}
		members = append(members, inside)
	}
	return []byte("{" + string(bytes.Join(members, []byte(","))) + "}"), nil
}
