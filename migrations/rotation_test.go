package migrations_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{38,}={0,2}`)

// sealedUnder counts, in every column of every table, the texts that a key opens, also within longer text.
func sealedUnder(t *testing.T, opened *stores.Stores, key string) map[string]int {
	sealer, counts := got(seal.New(key))(t), map[string]int{}
	query := "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
	if opened.Embedded {
		query = "SELECT name FROM sqlite_master WHERE type = 'table'"
	}
	var tables []string
	must(t, opened.DB.Raw(query).Scan(&tables).Error)
	// The log of migrations holds no text, and has the only column of a type that GORM cannot read into a map.
	for _, table := range slices.DeleteFunc(tables, func(table string) bool { return table == "belfry_migrations" }) {
		var rows []map[string]any
		must(t, opened.DB.Table(table).Find(&rows).Error)
		for _, row := range rows {
			for column, value := range row {
				for _, text := range base64Run.FindAllString(fmt.Sprintf("%s", value), -1) {
					if sealer.Opens(text) {
						counts[table+"."+column]++
					}
				}
			}
		}
	}
	return counts
}

func TestARotationMissesNoSealedTextInAnyColumn(t *testing.T) {
	cfg, old, next := testserver.Stores(t), seal.NewKey(), seal.NewKey()
	cfg.SecretKey = old
	opened := testserver.Connect(t, cfg)
	fillInstallation(t, opened, quickTopics)
	want := sealedUnder(t, opened, old)
	for _, column := range []string{"belfry_queue.secrets", "belfry_secrets.value", "belfry_tasks.secrets", "belfry_worker_attempts.secrets"} {
		if want[column] == 0 {
			t.Fatalf("the search finds nothing in %s, and only %v", column, want)
		}
	}
	want["belfry_installation.key_check"] = 1

	got(opened.RotateKey(t.Context(), next, func(*gorm.DB, stores.Rotation) error { return nil }))(t)
	if missed := sealedUnder(t, opened, old); len(missed) > 0 {
		t.Errorf("still under the old key, so add it to sealedColumns in internal/base/stores: %v", missed)
	}
	if resealed := sealedUnder(t, opened, next); !maps.Equal(resealed, want) {
		t.Errorf("under the new key: got %v, want %v", resealed, want)
	}
	// The first node has stopped, and the next need not wait for its lease.
	must(t, opened.DB.Exec("UPDATE belfry_nodes SET lease_until = 1").Error)
	must(t, opened.Redis.Del(t.Context(), got(opened.Redis.Keys(t.Context(), opened.Key("*")).Result())(t)...).Err())
	cfg.SecretKey = next
	checkInstallation(t, testserver.Connect(t, cfg), quickTopics)
}
