package params

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Slot is a place in the params that holds one secret.
type Slot struct {
	Param string
	// Part is the name of a map's entry or of a value in a text. It is empty for a secret param. A
	// name that a text repeats is numbered from its second use, as in "token#2".
	Part string
}

// String gives a path such as "authorization" or "headers.X-Api-Key".
func (slot Slot) String() string { return strings.TrimSuffix(slot.Param+"."+slot.Part, ".") }

// content is what stands in a slot.
type content struct {
	Slot
	value string // As it is written there.
	pair  *pair  // Set in a text.
	// secret is false for an ordinary value, a reference and a mask.
	secret bool
}

// escape writes a value so that it can stand in the slot.
func (c content) escape(value string) string {
	if c.pair == nil {
		return value
	}
	return c.pair.escape(value)
}

// rewrite gives the values with a new text in each place that could hold a secret. It leaves out a
// secret param, or an entry of a map with credentials, that was changed to nothing.
func (s *Schema) rewrite(values Values, change func(content) string) Values {
	changed := make(Values, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		field, _ := s.Field(name)
		text, isText := values[name].(string)
		entries, isMap := field.entriesOf(values[name])
		switch {
		case isText && field.Type == TypeSecret:
			after := change(content{Slot: Slot{Param: name}, value: text, secret: text != "" && text != Mask && !isReference(text)})
			if after != "" || text == "" {
				changed[name] = after
			}
		case isMap:
			changed[name] = field.rewriteEntries(entries, change)
		case isText:
			changed[name] = rewriteText(name, text, change)
		default:
			changed[name] = values[name]
		}
	}
	return changed
}

// entriesOf reads a valid map with credentials, in any of the forms that it can be given in.
func (f Field) entriesOf(value any) (map[string]string, bool) {
	if !f.Credentials || value == nil {
		return nil, false
	}
	entries, err := readMap(value)
	return entries, err == nil
}

func (f Field) rewriteEntries(entries map[string]string, change func(content) string) map[string]any {
	changed := make(map[string]any, len(entries))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		before := entries[name]
		after := change(content{Slot: Slot{f.Name, name}, value: before, secret: f.isCredential(name, before)})
		if after != "" || before == "" {
			changed[name] = after
		}
	}
	return changed
}

func rewriteText(param, text string, change func(content) string) string {
	uses := map[string]int{}
	return replacePairs(text, func(found pair) string {
		part := found.name
		uses[found.name]++
		if uses[found.name] > 1 {
			part += "#" + strconv.Itoa(uses[found.name])
		}
		return change(content{Slot: Slot{param, part}, value: found.value, pair: &found, secret: mayBeCredential(found.value)})
	})
}

func (s *Schema) contents(values Values) (all []content) {
	s.rewrite(values, func(found content) string {
		all = append(all, found)
		return found.value
	})
	return all
}

// SecretsBySlot gives each secret among the values, as it is written there.
func (s *Schema) SecretsBySlot(values Values) map[Slot]string {
	secrets := map[Slot]string{}
	for _, found := range s.contents(values) {
		if found.secret {
			secrets[found.Slot] = found.value
		}
	}
	return secrets
}

// MaskedSlots lists the slots that hold a mask.
func (s *Schema) MaskedSlots(values Values) (slots []Slot) {
	for _, found := range s.contents(values) {
		if found.value == Mask {
			slots = append(slots, found.Slot)
		}
	}
	return slots
}

// Fill puts secrets, as a person types them, in place of masks and of secret params. An empty one
// takes its slot's mask away.
func (s *Schema) Fill(values Values, typed map[Slot]string) Values {
	filled := s.rewrite(values, func(found content) string {
		if secret, given := typed[found.Slot]; given && found.value == Mask {
			return found.escape(secret)
		}
		return found.value
	})
	for slot, secret := range typed {
		if slot.Part == "" {
			filled[slot.Param] = secret
		}
	}
	return filled
}

// SortSlots orders slots by their paths.
func SortSlots(slots []Slot) {
	slices.SortFunc(slots, func(a, b Slot) int { return strings.Compare(a.String(), b.String()) })
}

// CutMasks parts a map into the entries that have their values, and the names of those that have a
// mask. Any other value has no such names.
func CutMasks(value any) (rest map[string]any, masked []string) {
	entries, _ := value.(map[string]any)
	rest = map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name] == Mask {
			masked = append(masked, name)
		} else {
			rest[name] = entries[name]
		}
	}
	return rest, masked
}
