package views

import (
	"testing"

	"github.com/belfry/belfry/scheduler"
)

func TestEveryFieldOfAJobHasALabel(t *testing.T) {
	ctx := WithViewer(t.Context(), &Viewer{})
	for _, field := range scheduler.Fields() {
		if jobFieldLabel(ctx, scheduler.Handler{}, field.Name) == field.Name {
			t.Errorf("versions and the audit trail would show %q", field.Name)
		}
	}
}
