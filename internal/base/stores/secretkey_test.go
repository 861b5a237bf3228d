package stores_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

// keyed is one installation, opened with one key after another.
type keyed struct {
	*testing.T
	cfg stores.Config
}

func (k keyed) command(key string) *stores.Stores {
	k.cfg.SecretKey = key
	return testserver.Connect(k.T, k.cfg)
}

func (k keyed) adopt(key string) ([]stores.Sealed, error) {
	opened := k.command(key)
	return opened.AdoptKey(opened.DB)
}

func (k keyed) serves(key string, want bool) {
	k.Helper()
	k.cfg.SecretKey, k.cfg.Serve = key, true
	opened, err := stores.Open(k.Context(), k.cfg)
	if err == nil {
		err = opened.Close()
	}
	if want && err != nil || !want && (err == nil || !strings.Contains(err.Error(), "belfry key adopt")) {
		k.Fatalf("a server should start: %t, but got %v", want, err)
	}
}

func (k keyed) storeSecret(key string) {
	k.Helper()
	opened := k.command(key)
	text, err := opened.Sealer.Seal([]byte("sk-123"))
	if err == nil {
		err = opened.DB.Table("belfry_agents").Create(map[string]any{
			"id": 7, "name": "Analyst", "folded_name": "analyst", "base_url": "", "model": "", "system_prompt": "", "api_key": text,
			"tools": "[]", "max_steps": 1, "enabled": true, "version": 1, "created_at": 0, "updated_at": 0,
		}).Error
	}
	if err != nil {
		k.Fatal(err)
	}
}

func TestAServerNeedsTheKeyOfTheStoredSecrets(t *testing.T) {
	for name, serverFirst := range map[string]bool{"a server came first": true, "an import came first": false} {
		t.Run(name, func(t *testing.T) {
			k, right, wrong := keyed{t, testserver.Stores(t)}, seal.NewKey(), seal.NewKey()
			if serverFirst {
				k.serves("", true)
				k.serves(right, true)
			}
			k.storeSecret(right)
			for _, key := range []string{wrong, ""} {
				k.serves(key, false)
				if _, err := k.command(key).Sealer.Seal([]byte("more")); err == nil {
					t.Error("a command sealed a secret that no node could open")
				}
			}
			k.serves(right, true)
		})
	}
}

func TestNodesAgreeOnAKeyBeforeAnySecretIsStored(t *testing.T) {
	k := keyed{t, testserver.Stores(t)}
	k.serves(seal.NewKey(), true)
	k.serves(seal.NewKey(), k.cfg.MySQL == "") // An embedded server has nobody to agree with.
	k.serves("", true)
}

func TestAdoptingAKeyLosesNoSecret(t *testing.T) {
	k, old, fresh := keyed{t, testserver.Stores(t)}, seal.NewKey(), seal.NewKey()
	k.serves(old, true)
	k.storeSecret(old)
	unreadable, err := k.adopt(fresh)
	if err != nil || len(unreadable) != 1 || unreadable[0].Holder+" "+unreadable[0].Name != "agent Analyst" {
		t.Fatalf("unreadable: %v, %v", unreadable, err)
	}
	k.serves(fresh, true)
	k.serves(old, false)
	if unreadable, err := k.adopt(old); err != nil || len(unreadable) != 0 {
		t.Fatalf("unreadable with the old key: %v, %v", unreadable, err)
	}
	k.serves(old, true)
}

func TestADataFolderThatLostItsKeyFileCanAdoptANewOne(t *testing.T) {
	k := keyed{t, testserver.Embedded(t)}
	k.serves("", true)
	k.storeSecret("")
	if err := os.Remove(filepath.Join(k.cfg.DataDir, "secret.key")); err != nil {
		t.Fatal(err)
	}
	k.serves("", false)
	if _, err := k.adopt(""); err != nil {
		t.Fatal(err)
	}
	k.serves("", true)
}
