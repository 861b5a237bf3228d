package params

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
)

// A map with the tag credentials, such as a request's headers, mixes ordinary entries with secret
// ones. One that has any is sealed whole, and its public copy has a mask in place of each.

var (
	credentialName = regexp.MustCompile(
		`(?i)auth([^o]|ori[sz]|$)|cookie|keys?([^a-z]|$)|token|secret|passw|passphrase|passcode|pwd|credential|session|signature|jwt|bearer`)
	credentialScheme = regexp.MustCompile(`(?i)^(bearer|basic|token) \S+$`)
	// These can hold something random, such as a boundary or a build number, and never a credential.
	ordinaryName = regexp.MustCompile(`(?i)^(content-type|accept.*|user-agent)$`)
)

// shortestCredential spares entries such as "X-Auth-Version: 2" and "X-Partition-Key: eu".
const shortestCredential = 6

func isCredential(name string, entry any) bool {
	value, _ := entry.(string)
	return len(value) >= shortestCredential && !ordinaryName.MatchString(name) &&
		(credentialName.MatchString(name) || credentialScheme.MatchString(value) || seal.LooksRandom(value))
}

// namedValue is a pair in a URL's query, a form body or JSON: its lead, then its value.
var namedValue = regexp.MustCompile(`((?:^|[?&])[\w.-]{1,64}=)([^&#\s]+)|("[\w.-]{1,64}"\s*:\s*")((?:[^"\\]|\\.)+)`)

// replaceCredentials rewrites the values that a text gives under the name of a credential.
func replaceCredentials(text string, replace func(value string) string) string {
	return namedValue.ReplaceAllStringFunc(text, func(pair string) string {
		parts := namedValue.FindStringSubmatch(pair)
		lead, value := parts[1]+parts[3], parts[2]+parts[4]
		if len(value) < shortestCredential || !credentialName.MatchString(strings.Trim(lead, "?&=\": \t\r\n")) {
			return pair
		}
		return lead + replace(value)
	})
}

// CredentialsIn lists the values that a text gives under the name of a credential.
func CredentialsIn(text string) (values []string) {
	replaceCredentials(text, func(value string) string {
		values = append(values, value)
		return value
	})
	return values
}

// credentials picks the secret entries out of the field's value.
func (f Field) credentials(value any) map[string]any {
	entries, _ := value.(map[string]any)
	if !f.Credentials {
		return nil
	}
	found := maps.Clone(entries)
	maps.DeleteFunc(found, func(name string, entry any) bool { return !isCredential(name, entry) })
	return found
}

// keepCredentials puts the stored credentials back where the given map has their masks, or all of
// them if the map is left out.
func (s *Schema) keepCredentials(field Field, given, stored Values) (any, error) {
	kept := field.credentials(stored[field.Name])
	value, mentioned := given[field.Name]
	if !mentioned && len(kept) > 0 {
		value = mask(kept)
	}
	if len(kept) == 0 || value == nil {
		return value, nil
	}
	entries, err := readMap(value)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		if entries[name] != Mask {
			continue
		}
		if moved, ok := s.changedDestination(field, given, stored); ok {
			return nil, problem.New(problem.Invalid, "the value of %.64q must be entered again or removed, because %s has changed", name, moved)
		}
		entries[name] = kept[name].(string)
	}
	return jsonValue(entries), nil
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

// WithCredentialsOf gives an earlier version's public values the masks of the present ones in place
// of their own, so that saving them keeps exactly the credentials that are stored.
func WithCredentialsOf(earlier, present Values) Values {
	values := maps.Clone(earlier)
	for name, value := range earlier {
		if _, isMap := value.(map[string]any); !isMap {
			continue
		}
		entries, _ := CutMasks(value)
		_, stored := CutMasks(present[name])
		for _, entry := range stored {
			entries[entry] = Mask
		}
		values[name] = entries
	}
	return values
}
