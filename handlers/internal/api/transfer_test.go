package api_test

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/rbac"
)

func TestImportAndExport(t *testing.T) {
	admin := start(t)
	// The comment takes the file past the limit of other calls.
	file := "#" + strings.Repeat(" ", 1<<20) + "\nversion: 1\njobs:\n- {name: a, handler: old, schedule: {kind: manual}}\n"
	const mapped = "POST /import?map=old=echo"
	admin.do("POST /import?dry_run=true", file).is(200, `"line":4,"action":"blocked"`)
	admin.do("POST /import", file).is(422, `"location":"line 4"`)
	admin.withOnly(rbac.JobAdd).do(mapped+"&enable=true", file).is(403, "may not enable")
	admin.do(mapped+"&fingerprint=stale", file).is(409)
	admin.do("GET /export", "").is(200, "jobs: []")

	seen := admin.do(mapped+"&dry_run=true", file).is(200, `"applied":false`).text("fingerprint")
	admin.do(mapped+"&fingerprint="+seen, file).is(200, `"applied":true`, `"action":"create"`)
	exported := admin.do("GET /export", "").is(200, "- name: a\n").Body.String()
	admin.do("POST /import", exported).is(200, `"action":"unchanged"`)

	admin.do("GET /export?id=12", "").is(404, "no job 12")
	admin.do("POST /import?format=excel", file).is(422, `"location":"format"`)
	admin.do("POST /import", strings.Repeat(" ", 32<<20+1)).is(413, "32 MiB")
}
