package shellword

import (
	"slices"
	"testing"
)

func TestALineIsSplitAsAShellWould(t *testing.T) {
	words, last := Split(`belfry  run --reason "a \"b\" \c" '' it\'s 'month e`)
	if want := []string{"belfry", "run", "--reason", `a "b" \c`, "", "it's"}; !slices.Equal(words, want) || last.Text != "month e" {
		t.Errorf("got %q and then %q", words, last.Text)
	}
}

func TestAChoiceIsQuotedForWhereItLands(t *testing.T) {
	for _, c := range []struct{ line, choice, want string }{
		{`run `, "账单/month end $(x)", `账单/month\ end\ \$\(x\)`},
		{`run a/month\ e`, "a/month end", `a/month\ end`},
		{`run a/sync:o`, "a/sync:orders", "orders"},
		{`run a/'it`, "a/it's", `it'\''s`},
		{`run "a/x:`, "a/x: `y` $z!", "a/x: \\`y\\` \\$z\"\\!\""},
	} {
		if _, last := Split(c.line); last.ForBash(c.choice) != c.want {
			t.Errorf("after %s got %s, want %s", c.line, last.ForBash(c.choice), c.want)
		}
	}
}
