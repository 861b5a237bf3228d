package terminal

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPlainIsWhatShows(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31merror\x1b[0m: 磁盘已满":                "error: 磁盘已满",
		"\x1b[01;31m\x1b[Kfound\x1b[m\x1b[K it\x1b(B": "found it",
		"10%\r55%\r100%":                                     "100%",
		"10%\r100%\r    \r":                                  "100%",
		"a\r\nb\r1\r2\r\r\n\n  c":                            "a\n2\n\n  c",
		"\x1b[?25lone\x1b[2K\x1b[1Gtwo\x1b[?25h":             "two",
		"\x1b]8;;https://a.test\x1b\\link\x1b]8;;\x1b\\ end": "link end",
		"\x1b]0;title\adone":                                 "done",
		"wait |\b/\b好\b\b, done":                             "wait, done",
		"cut \x1b[3… [cut from 900 bytes]":                   "cut … [cut from 900 bytes]",
		"ends in \x1b":                                       "ends in ",
	} {
		if got := Plain(text); got != want {
			t.Errorf("%q shows %q, want %q", text, got, want)
		}
	}
}

func TestStyles(t *testing.T) {
	for codes, want := range map[string]Style{
		"1;31":              {Ink: Red, Bold: true},
		"92;104":            {Ink: Green, Paper: Blue},
		"1;2;3;4;22":        {Italic: true, Underline: true},
		"31;41;39":          {Paper: Red},
		"31;":               {},
		"38;5;196;1":        {Ink: Red, Bold: true},
		"38;5;11":           {Ink: Yellow},
		"48;5;236":          {Paper: Black},
		"38;2;0;200;220;4":  {Ink: Cyan, Underline: true},
		"38:2::250:250:250": {Ink: White},
		"58;5;1":            {},
		"38;5;999":          {},
		"38":                {},
	} {
		if got := Read("\x1b[" + codes + "mx")[0].Style; got != want {
			t.Errorf("%s gives %+v, want %+v", codes, got, want)
		}
	}
}

func TestSearchCrossesColoursAndIgnoresCase(t *testing.T) {
	for words, text := range map[string]string{"ошибка": "ОШИБКА", "οδος": "ΟΔΟΣ", "ÉCHEC": "un échec", "error: disk": "\x1b[31mERROR\x1b[0m: disk"} {
		if !NewSearch(words).Matches(text) {
			t.Errorf("%q is not found in %q", words, text)
		}
	}
	for words, text := range map[string]string{"31m": "\x1b[31mred", "10%": "10%\r99%", "e": "é"} {
		if NewSearch(words).Matches(text) {
			t.Errorf("%q is found in %q", words, text)
		}
	}
	red := Style{Ink: Red}
	want := []Piece{{"İ", red, false}, {"É", red, true}, {"c", Style{}, true}, {"hec", Style{}, false}}
	if got := NewSearch("éC").Mark("\x1b[31mİÉ\x1b[0mchec"); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNoMixOfCodesGetsAWordPastAFilter(t *testing.T) {
	parts := []string{"hun", "ter", "hunter", "x", " ", "\r", "\n", "\b", "\a", "\x1b", "[", "m", "\x1b[31m", "\x1b[0m", "\x1b[K", "\x1b]0;"}
	hide := func(text string) string { return strings.ReplaceAll(text, "hunter", "*") }
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text string
		for range random.IntN(12) {
			text += parts[random.IntN(len(parts))]
		}
		got := Filter(text, hide)
		if strings.Contains(got, "hunter") || Plain(got) != hide(Plain(text)) {
			t.Fatalf("%q became %q", text, got)
		}
		if marked := textOf(NewSearch("TER").Mark(text)); marked != Plain(text) {
			t.Fatalf("%q is marked as %q", text, marked)
		}
	}
}
