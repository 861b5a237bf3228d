package stores_test

import (
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestInstallationsThatShareARedisHaveTheirOwnKeys(t *testing.T) {
	production, staging := testserver.Stores(t), testserver.Stores(t)
	staging.KeyPrefix = production.KeyPrefix
	key := testserver.Connect(t, production).Key("leader")
	if again := testserver.Connect(t, production).Key("leader"); again != key {
		t.Errorf("two nodes of one installation have the keys %s and %s", key, again)
	}
	if testserver.Connect(t, staging).Key("leader") == key {
		t.Errorf("both installations have the key %s", key)
	}
}
