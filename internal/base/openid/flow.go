package openid

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"time"
)

// FlowLifetime is how long someone may take at the provider.
const FlowLifetime = 15 * time.Minute

// Flow is the secret of one trip to the provider and back, which only the browser keeps. The state,
// the nonce and the PKCE verifier all follow from it, so any node can end what another began, and a
// visitor who never comes back leaves nothing in the stores.
type Flow string

// NewFlow begins with the time, which cannot be changed without changing the nonce too.
func NewFlow(now time.Time) Flow {
	return Flow(strconv.FormatInt(now.Unix(), 10) + "." + rand.Text())
}

// State is what the provider hands back, and tells nothing of the secret.
func (f Flow) State() string { return f.derive("state") }

func (f Flow) nonce() string { return f.derive("nonce") }

func (f Flow) verifier() string { return f.derive("verifier") }

func (f Flow) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + " " + string(f)))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// isCurrent allows as much before the beginning as after it, since nodes' clocks differ.
func (f Flow) isCurrent(now time.Time) bool {
	began, _, _ := strings.Cut(string(f), ".")
	seconds, err := strconv.ParseInt(began, 10, 64)
	return err == nil && now.Sub(time.Unix(seconds, 0)).Abs() < FlowLifetime
}
