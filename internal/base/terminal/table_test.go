package terminal_test

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/terminal"
)

func TestATableLinesUpWideTextAndObeysNoCodes(t *testing.T) {
	var table strings.Builder
	err := terminal.WriteTable(&table, [][]string{
		{"JOB", "STATE"}, {"账单/对账", "on"}, {"cafe\u0301", "on"}, {"\x1b]0;title\a\x1b[2Ja\nb\u009b\u202e", "off"},
	})
	if want := "JOB        STATE\n账单/对账  on\ncafe\u0301       on\na b\ufffd\ufffd      off\n"; err != nil || table.String() != want {
		t.Errorf("got %v and\n%s", err, &table)
	}
}

func TestShorteningCountsColumns(t *testing.T) {
	if got := terminal.Shorten("每月对账", 6) + terminal.Shorten("每月对", 6); got != "每月…每月对" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyColoursAreKept(t *testing.T) {
	if got := terminal.Coloured("\x1b[2J\x1b[31mred\u009b"); got != "\x1b[31mred\ufffd\x1b[0m" {
		t.Errorf("got %q", got)
	}
}
