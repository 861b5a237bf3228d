package views

import (
	"regexp"
	"testing"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestNoWordingOfAPageNamesAFlag(t *testing.T) {
	flag := regexp.MustCompile(`--[a-z]`)
	for _, language := range []schedule.Language{schedule.English, schedule.Chinese} {
		catalogue := (&Viewer{Language: language}).Catalogue()
		for format := range chinese() {
			shown, reworded := catalogue[format]
			if flag.MatchString(either(reworded, shown, format)) {
				t.Errorf("in %s, a page would name the flag in %q", language, format)
			}
		}
	}
}

func TestARefusalNamesInputsByTheirLabels(t *testing.T) {
	ctx := WithViewer(t.Context(), &Viewer{Language: schedule.English})
	refusal := &problem.Error{Fields: problem.Fields{
		{Name: "schedule.at", Message: phrase.Verbatim("has passed")}, {Name: "no_such_input", Message: phrase.Verbatim("it is late")},
	}}
	if got := InWords(ctx, refusal); got != "Date and time: has passed; it is late" {
		t.Error(got)
	}
	for _, field := range scheduler.Fields() {
		if inputLabel(ctx, field.Name) == "" {
			t.Errorf("a job's %s has no label in inputLabels", field.Name)
		}
	}
}
