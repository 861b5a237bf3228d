package views

import (
	"slices"
	"testing"

	"github.com/belfry/belfry/scheduler"
)

func TestEveryFieldOfAJobHasALabel(t *testing.T) {
	for _, field := range scheduler.Fields() {
		if field.Scalar() && !slices.ContainsFunc(jobFields, func(w worded) bool { return w.key == field.Name }) {
			t.Errorf("versions and the audit trail would show %q", field.Name)
		}
	}
}
