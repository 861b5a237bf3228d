package openid

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Identity is a person whom the provider has vouched for. Only the issuer and the subject say who.
type Identity struct {
	Issuer  string
	Subject string
	Claims  Claims
	State   string // The state of the sign-in flow that brought these claims. No second sign-in may use it.
}

// Claims are what the provider says of a person, as text. A list has a value for each item, and a
// claim inside another is named by its path, such as "realm_access.roles".
type Claims map[string][]string

// These describe the token and not the person, so they are neither shown nor matched.
var tokenClaims = []string{"aud", "azp", "exp", "iat", "nbf", "jti", "sid", "nonce", "at_hash", "c_hash", "s_hash", "auth_time", "_claim_sources"}

// nameClaims may give a person's name, the best first.
var nameClaims = []string{"preferred_username", "email", "name"}

// UnmarshalJSON reads the payload of an ID token, or the provider's user info.
func (c *Claims) UnmarshalJSON(payload []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber() // A long id must keep its digits.
	var object map[string]any
	if err := decoder.Decode(&object); err != nil {
		return err
	}
	*c = Claims{}
	for name, value := range object {
		if !slices.Contains(tokenClaims, name) {
			c.gather(name, value)
		}
	}
	return nil
}

func (c Claims) gather(name string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for inner, item := range value {
			c.gather(name+"."+inner, item)
		}
	case []any:
		for _, item := range value {
			c.gather(name, item)
		}
	default:
		c[name] = append(c[name], fmt.Sprint(value))
	}
}

// Match reports whether a claim has exactly this value. An address counts only once the provider has
// verified it, since many let people type any.
func (c Claims) Match(name, value string) bool {
	if name == "email" && !c.Match("email_verified", "true") {
		return false
	}
	return slices.Contains(c[name], value)
}

// Names gives what the person might be called, the best first.
func (c Claims) Names() (names []string) {
	for _, claim := range nameClaims {
		names = append(names, c[claim]...)
	}
	return names
}

func (c Claims) lackAny(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(c[name]) == 0 })
}
