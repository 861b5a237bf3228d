package typed_test

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
)

func TestNamesThatDifferOnlyInCaseFoldAlike(t *testing.T) {
	for one, other := range map[string]string{"Report": "rEPORT", "Straße": "STRASSE", "caf\u00e9": "CAFE\u0301", "ΟΔΟΣ": "οδος"} {
		if typed.Fold(one) != typed.Fold(other) {
			t.Errorf("%q and %q differ", one, other)
		}
	}
	if typed.Fold("cafe") == typed.Fold("café") {
		t.Error("an accent made no difference")
	}
}

func TestAFaultyNameGetsOneReason(t *testing.T) {
	for name, want := range map[string]string{
		" 发票 ":                   "",
		strings.Repeat("票", 128): "",
		" \t":                    "name: is required",
		"a\nb":                   "name: must be one line, with no control characters",
		"a\u202eb":               "name: must be one line, with no control characters",
		"a\xff":                  "name: must be UTF-8 text",
		strings.Repeat("a", 129): "name: must be at most 128 characters",
		strings.Repeat("ß", 65):  "name: must be at most 128 characters",
	} {
		var wrong problem.Fields
		tidied := typed.Name(&wrong, "name", name)
		if got := (&problem.Error{Fields: wrong}).Error(); got != want || tidied != strings.TrimSpace(name) {
			t.Errorf("%.20q gave %.20q and %q, want %q", name, tidied, got, want)
		}
	}
}
