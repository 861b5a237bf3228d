package params

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/internal/base/seal"
)

// A credential is a secret that stands among ordinary text: an entry of a map with the tag
// credentials, or a value in a URL's query, a form body or JSON. A param that has any is sealed
// whole, and its public copy has a mask in place of each. These guesses decide only what is kept
// from editors too. Those who cannot edit see nothing of a masked param, whatever it holds.

var (
	credentialName = regexp.MustCompile(
		`(?i)auth([^o]|ori[sz]|$)|cookie|keys?([^a-z]|$)|token|secret|passw|passphrase|passcode|pwd|credential|session|signature|jwt|bearer`)
	credentialScheme = regexp.MustCompile(`(?i)^(bearer|basic|token) \S+$`)
	// These can hold something random, such as a boundary or a build number, and never a credential.
	ordinaryName = regexp.MustCompile(`(?i)^(content-type|accept.*|user-agent)$`)
	// framing is a placeholder, and what may stand around one and be no secret: a scheme, or a cookie's name.
	framing = regexp.MustCompile(`\$\{[^{}]*\}|^[A-Za-z][A-Za-z-]* |[\w.-]+=|[\s;:,]`)
)

// shortestCredential spares entries such as "X-Auth-Version: 2" and "X-Partition-Key: eu".
const shortestCredential = 6

// isReference reports whether a value only points to what is filled in later, as "Bearer ${secret:NAME}" does.
func isReference(value string) bool {
	return placeholder.Has(value) && framing.ReplaceAllString(value, "") == ""
}

// mayBeCredential goes by the value alone.
func mayBeCredential(value string) bool {
	return len(value) >= shortestCredential && value != Mask && !isReference(value)
}

// isCredential judges an entry of the field's map.
func (f Field) isCredential(name, value string) bool {
	return f.Credentials && mayBeCredential(value) && !ordinaryName.MatchString(name) &&
		(credentialName.MatchString(name) || credentialScheme.MatchString(value) || seal.LooksRandom(value) || maskCredentials(value) != value)
}

// namedValue is a pair in a URL's query, a form body or JSON.
var namedValue = regexp.MustCompile(`(?:^|[?&])([\w.-]{1,64})=([^&#\s]+)|"([\w.-]{1,64})"\s*:\s*"((?:[^"\\]|\\.)+)`)

// pair is a value that a text gives under the name of a credential, as it is written there.
type pair struct {
	name, value string
	inJSON      bool
}

// escape writes a value so that it can stand in the pair.
func (p pair) escape(value string) string {
	if isReference(value) {
		return value
	}
	if !p.inJSON {
		return url.QueryEscape(value)
	}
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings always encode.
	return strings.TrimSuffix(strings.TrimPrefix(quoted.String(), `"`), "\"\n")
}

// replacePairs rewrites the values that a text gives under the name of a credential.
func replacePairs(text string, replace func(pair) string) string {
	if !strings.ContainsAny(text, `="`) {
		return text
	}
	var out strings.Builder
	done := 0
	for _, match := range namedValue.FindAllStringSubmatchIndex(text, -1) {
		bounds, inJSON := match[2:6], match[2] < 0
		if inJSON {
			bounds = match[6:10]
		}
		found := pair{name: text[bounds[0]:bounds[1]], value: text[bounds[2]:bounds[3]], inJSON: inJSON}
		switch {
		case credentialName.MatchString(found.name):
			out.WriteString(text[done:bounds[2]] + replace(found))
			done = bounds[3]
		case inJSON: // The string may be a URL with a credential. Its quotes are escaped, so it holds no deeper JSON.
			out.WriteString(text[done:bounds[2]] + replacePairs(found.value, replace))
			done = bounds[3]
		}
	}
	return out.String() + text[done:]
}

func pairsIn(text string) (pairs []pair) {
	replacePairs(text, func(found pair) string {
		pairs = append(pairs, found)
		return found.value
	})
	return pairs
}

func maskCredentials(text string) string {
	return replacePairs(text, func(found pair) string {
		if mayBeCredential(found.value) {
			return Mask
		}
		return found.value
	})
}
