package migrations_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestTheManualSaysWhatBoundsEveryTable(t *testing.T) {
	query := "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'belfry%'"
	if dialect() == "mysql" {
		query = "SHOW TABLES"
	}
	var tables []string
	must(t, testserver.Open(t).DB.Raw(query).Scan(&tables).Error)
	if len(tables) == 0 {
		t.Fatal("there are no tables")
	}
	var listed string
	for _, row := range regexp.MustCompile(`(?m)^\|([^|]+)\| \S`).FindAllStringSubmatch(read(t, "../docs/retention.md"), -1) {
		listed += row[1]
	}
	for _, table := range tables {
		if !strings.Contains(listed, "`"+table+"`") {
			t.Errorf("docs/retention.md has no row that says what bounds %s", table)
		}
	}
}
