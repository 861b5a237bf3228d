package label_test

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/label"
)

func TestLabelsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"":                                  "",
		" region = cn ,\r\n\r\n gpu=a100, ": "gpu=a100, region=cn",
		"地区＝华东，gpu=1":                       "gpu=1, 地区=华东",
		"region=cn, region=cn":              "region=cn",
	} {
		if got, err := label.Parse(typed); err != nil || got.String() != want {
			t.Errorf("%q: got %q and %v, want %q", typed, got, err, want)
		}
	}
	for typed, says := range map[string]string{
		"region":                       "must be KEY=VALUE",
		"region=":                      "start with a letter or digit",
		"region=cn gpu=1":              "start with a letter or digit",
		"a=" + strings.Repeat("x", 64): "up to 63",
		"region=cn,region=us":          "two values",
	} {
		if _, err := label.Parse(typed); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want a refusal that says %q", typed, err, says)
		}
	}
}

func TestANodeMustHaveEveryLabel(t *testing.T) {
	wanted := label.Set{"region": "cn", "gpu": "yes"}
	if !wanted.MetBy(label.Set{"region": "cn", "gpu": "yes", "disk": "ssd"}) || !label.Set(nil).MetBy(nil) {
		t.Error("a node that has them all is ruled out")
	}
	if wanted.MetBy(label.Set{"region": "cn"}) || wanted.MetBy(label.Set{"region": "us", "gpu": "yes"}) {
		t.Error("a node that lacks one is let in")
	}
}
