package executor

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/xxl"
)

// Settings are the operator's. With no token, executors are switched off.
type Settings struct {
	Token     string            // Every app that has no token of its own uses this one.
	AppTokens map[string]string // By app.
	Networks  []string          // Addresses and CIDR ranges.

	// Patience is how long a run may show no sign of life before it is lost. Only tests set it.
	Patience time.Duration
}

// defaultPatience outlasts the 30 seconds after which the Java executor sends a failed callback again.
const defaultPatience = 40 * time.Second

// stockToken is the one that xxl-job ships with, and that scanners therefore try.
const stockToken = "default_token"

func (s Settings) isOn() bool { return s.Token != "" || len(s.AppTokens) > 0 }

// Check reports every mistake, by its command-line flag. It never quotes a token.
func (s Settings) Check() error {
	var mistakes []error
	if s.Token != "" {
		mistakes = append(mistakes, checkToken("--xxl-job-token", s.Token))
	}
	for _, app := range slices.Sorted(maps.Keys(s.AppTokens)) {
		mistakes = append(mistakes, checkToken(fmt.Sprintf("--xxl-job-app-token: that of %.128q", app), s.AppTokens[app]))
	}
	if _, err := xxl.ParseNetworks(s.Networks); err != nil {
		mistakes = append(mistakes, fmt.Errorf("--xxl-job-network: %w", err))
	}
	if s.isOn() && len(s.Networks) == 0 {
		mistakes = append(mistakes, errors.New("--xxl-job-network: say where executors may be, such as 10.0.0.0/8"))
	}
	return errors.Join(mistakes...)
}

func checkToken(subject, token string) error {
	token = strings.TrimSpace(token)
	switch {
	case token == stockToken:
		return fmt.Errorf("%s: is xxl-job's stock token, which everyone knows: choose another, and give it to the executors", subject)
	case token == "" || strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }):
		return fmt.Errorf("%s: must be one line of ASCII text", subject)
	}
	return nil
}

// tokenOf is empty for an app that has none.
func (s Settings) tokenOf(app string) string {
	return strings.TrimSpace(cmp.Or(s.AppTokens[app], s.Token))
}

func (s Settings) tokens() (all []string) {
	for _, token := range append(slices.Collect(maps.Values(s.AppTokens)), s.Token) {
		if token != "" {
			all = append(all, strings.TrimSpace(token))
		}
	}
	return all
}

// sameToken takes as long whatever the tokens are.
func sameToken(given, wanted string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(wanted))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && wanted != ""
}
