package builtin_test

import (
	"os"
	"strings"
	"testing"

	"github.com/belfry/belfry/scheduler/jobtest"
)

func TestACommandGetsItsUpstreamResults(t *testing.T) {
	temporary, long := t.TempDir(), strings.Repeat("x", 1<<20)
	t.Setenv("TMPDIR", temporary)
	show := declare(t, shell(temporary, `env | grep ^BELFRY_RESULT; grep -o '"job_name":"[^"]*"' "$BELFRY_UPSTREAM_FILE" | wc -l`))

	got := jobtest.Run(t, show, nil, jobtest.Upstream("export-orders", "$(id);*"))
	log := strings.Join(got.Log, "\n")
	if got.Err != nil || !strings.Contains(log, "BELFRY_RESULT_EXPORT_ORDERS=$(id);*") || !strings.Contains(log, "BELFRY_RESULT=$(id);*") {
		t.Errorf("with one upstream job: %+v", got)
	}

	got = jobtest.Run(t, show, nil, jobtest.Upstream("long", long), jobtest.Upstream("导出", "1"), jobtest.Upstream("对账", "2"), jobtest.Upstream("billing/count", "3"))
	log = strings.Join(got.Log, "\n")
	if got.Err != nil || strings.Count(log, "BELFRY_RESULT") != 1 || !strings.Contains(log, "BELFRY_RESULT_COUNT=3") ||
		strings.Count(log, "only in $BELFRY_UPSTREAM_FILE") != 3 || !strings.HasSuffix(log, "msg=4") {
		t.Errorf("with results that no variable can hold: %+v", got)
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("it left %v, with the error %v", left, err)
	}
}
