package seal_test

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
)

func sealer(t *testing.T, key string) *seal.Sealer {
	t.Helper()
	s, err := seal.New(key)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOnlyTheSameKeyOpensAnUnchangedSecret(t *testing.T) {
	key := seal.NewKey()
	sealed, err := sealer(t, key).Seal([]byte("hunter2"))
	if again, _ := sealer(t, key).Seal([]byte("hunter2")); err != nil || again == sealed {
		t.Fatalf("sealed as %q and %q: %v", sealed, again, err)
	}
	if plain, err := sealer(t, " "+key+"\r\n").Open(sealed); err != nil || string(plain) != "hunter2" {
		t.Errorf("opened as %q: %v", plain, err)
	}
	for _, c := range [][2]string{{seal.NewKey(), sealed}, {"", sealed}, {key, sealed[4:]}, {key, ""}, {key, "!"}} {
		if _, err := sealer(t, c[0]).Open(c[1]); !problem.Is(err, problem.Invalid) {
			t.Errorf("key %q and text %q gave %v", c[0], c[1], err)
		}
	}
}

func TestWithoutAKeySealingSaysHowToMakeOne(t *testing.T) {
	if _, err := sealer(t, "").Seal(nil); err == nil || !strings.Contains(err.Error(), "openssl rand -base64 32") {
		t.Errorf("err = %v", err)
	}
	if _, err := seal.New("c2hvcnQ="); err == nil {
		t.Error("a short key was accepted")
	}
}
