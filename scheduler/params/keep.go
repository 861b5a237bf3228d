package params

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

// Nobody is shown a secret, so an edit keeps one by leaving its mask in place, or by leaving out a
// secret param or a map with credentials.

// keep puts the stored secrets back into the given values. It blames each param that it cannot do that for.
func (s *Schema) keep(given, stored Values) (Values, map[string]error) {
	refused := map[string]error{}
	if len(stored) == 0 {
		return given, refused
	}
	kept := s.rewrite(s.withMasksForLeftOut(given, stored), s.keeper(given, stored, func(slot Slot, err error) {
		if refused[slot.Param] == nil {
			refused[slot.Param] = err
		}
	}))
	for _, field := range s.Fields {
		if field.Type != TypeSecret {
			continue
		}
		if value, mentioned := given[field.Name]; mentioned {
			kept[field.Name] = value // A mask does not keep a secret param: only leaving it out does.
		} else if reference, _ := stored[field.Name].(string); isReference(reference) {
			kept[field.Name] = reference // A named secret has its own rule for where it may go.
		}
	}
	return kept, refused
}

// withMasksForLeftOut says with masks what leaving a param out says.
func (s *Schema) withMasksForLeftOut(given, stored Values) Values {
	masked := Values{}
	for slot := range s.SecretsBySlot(stored) {
		switch field, _ := s.Field(slot.Param); {
		case field.Type == TypeSecret:
			masked[slot.Param] = Mask
		case field.Credentials:
			masked[slot.Param] = withMaskFor(masked[slot.Param], slot.Part)
		}
	}
	maps.Copy(masked, given)
	return masked
}

// withMaskFor adds a masked entry to a map that has none of that name in any letter case.
func withMaskFor(value any, name string) any {
	if value == nil {
		return map[string]any{name: Mask}
	}
	entries, err := readMap(value)
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(entries)), func(other string) bool { return strings.EqualFold(other, name) }) {
		return value
	}
	entries[name] = Mask
	return jsonValue(entries)
}

// keeper gives the change that puts a stored secret in place of its mask, or refuses to.
func (s *Schema) keeper(given, stored Values, refuse func(Slot, error)) func(content) string {
	storedIn, storedUses := s.index(stored)
	_, givenUses := s.index(given)
	return func(found content) string {
		before := storedIn[found.Slot]
		if found.value != Mask || !before.secret {
			return found.value
		}
		field, _ := s.Field(found.Param)
		moved, hasMoved := s.changedDestination(field, given, stored)
		switch {
		case hasMoved && found.Part == "":
			refuse(found.Slot, problem.New(problem.Invalid, "must be entered again or cleared, because %s has changed", moved))
		case hasMoved:
			refuse(found.Slot, problem.New(problem.Invalid, "the value of %.64q must be entered again or removed, because %s has changed", found.Part, moved))
		case found.pair != nil && (before.pair == nil || before.pair.inJSON != found.pair.inJSON || givenUses[found.name()] != storedUses[found.name()]):
			refuse(found.Slot, problem.New(problem.Invalid, "the value of %.64q must be entered again, because it is not clear which stored value its mask stands for", found.pair.name))
		default:
			return before.value
		}
		return found.value
	}
}

// name is the slot without the number of a repeated name.
func (c content) name() Slot {
	if c.pair == nil {
		return c.Slot
	}
	return Slot{c.Param, c.pair.name}
}

// index gives what stands in each slot, and how often each name is used.
func (s *Schema) index(values Values) (in map[Slot]content, uses map[Slot]int) {
	in, uses = map[Slot]content{}, map[Slot]int{}
	for _, found := range s.contents(values) {
		in[found.Slot] = found
		uses[found.name()]++
	}
	return in, uses
}

// changedDestination names the param whose change would send a field's secrets somewhere else. A
// credential in a URL goes where that URL does. A URL's query is no part of where it leads.
func (s *Schema) changedDestination(holder Field, given, stored Values) (string, bool) {
	names := holder.SentTo
	if _, isURL := destinationOf(stored[holder.Name]); isURL && holder.Type != TypeSecret {
		names = append([]string{holder.Name}, names...)
	}
	for _, name := range names {
		field, _ := s.Field(name)
		if before, isURL := destinationOf(stored[name]); isURL && given[name] != nil {
			if now, _ := destinationOf(given[name]); now != before {
				return name, true
			}
			continue
		}
		now, _ := field.settle(given[name])
		before, _ := field.settle(stored[name])
		if !reflect.DeepEqual(now, before) {
			return name, true
		}
	}
	return "", false
}

func destinationOf(value any) (destination string, isURL bool) {
	text, _ := value.(string)
	if !webAddress.MatchString(text) {
		return "", false
	}
	text = maskCredentials(strings.TrimSpace(text))
	if at := strings.IndexAny(text, "?#"); at >= 0 {
		text = text[:at]
	}
	return text, true
}

// Unkept sorts out the secrets that Resolve could not keep: those that are stored and must be typed
// again, and the masks that stand for nothing that is stored.
func (s *Schema) Unkept(given, stored Values) (retype, unknown []Slot) {
	kept := s.rewrite(s.withMasksForLeftOut(given, stored), s.keeper(given, stored, func(slot Slot, _ error) { retype = append(retype, slot) }))
	return retype, slices.DeleteFunc(s.MaskedSlots(kept), func(slot Slot) bool { return slices.Contains(retype, slot) })
}

// KeepingAll changes values so that saving them erases no stored secret. It lists those that it
// cannot keep, since the text that had them has no place for them any more.
func (s *Schema) KeepingAll(given, stored Values) (keeping Values, lost []Slot) {
	keeping = Values{}
	maps.Copy(keeping, given)
	givenIn, _ := s.index(given)
	for slot := range s.SecretsBySlot(stored) {
		_, hasPlace := givenIn[slot]
		switch field, known := s.Field(slot.Param); {
		case field.Type == TypeSecret && isEmpty(given[slot.Param]):
			delete(keeping, slot.Param)
		case field.Credentials:
			keeping[slot.Param] = withMaskFor(keeping[slot.Param], slot.Part)
		case known && !hasPlace:
			lost = append(lost, slot)
		}
	}
	SortSlots(lost)
	return keeping, lost
}

// ReplacesAll reports whether the given values have something new for every secret of a stored job.
// It goes by that job's public values and the names of its sealed params, so it needs no key.
func (s *Schema) ReplacesAll(given, public Values, sealed []string) bool {
	slots := s.MaskedSlots(public)
	for _, name := range sealed {
		if field, _ := s.Field(name); field.Type == TypeSecret {
			slots = append(slots, Slot{Param: name})
		}
	}
	givenIn, _ := s.index(given)
	return !slices.ContainsFunc(slots, func(slot Slot) bool { return givenIn[slot].value == "" || givenIn[slot].value == Mask })
}
