package api_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// applying is the body that applies a file to the group billing. more is further members, each after a comma.
func applying(file, more string) string {
	content, _ := json.Marshal(file)
	return `{"groups":["billing"],"files":[{"name":"jobs.yaml","content":` + string(content) + `}]` + more + `}`
}

func TestApply(t *testing.T) {
	admin := start(t)
	file := func(name string) string {
		return "version: 2\njobs:\n- {name: " + name + ", group: billing, handler: echo, schedule: {kind: manual}}\n"
	}
	// The comment takes the file past the limit of other calls.
	large := "#" + strings.Repeat(" ", 1<<20) + "\n" + file("a")
	seen := admin.do("POST /apply", applying(large, `,"dry_run":true`)).is(200, `"applied":false,"differs":true`, `"line":4`).text("fingerprint")
	admin.as("support").do("POST /apply", applying(file("a"), "")).is(403, `"location":"billing/a"`, "may not add")
	admin.do("POST /apply", applying(file("a"), `,"fingerprint":"stale"`)).is(409)
	admin.do("POST /apply", applying(file("a"), `,"fingerprint":"`+seen+`"`)).is(200, `"applied":true`, `"action":"create"`)
	admin.do("POST /apply", applying(file("a"), `,"fingerprint":"`+seen+`"`)).is(200, `"differs":false`)
	admin.do("GET /audit", "").is(200, `"job.apply"`, "1 created, 0 updated, 0 deleted")

	admin.as("operator").do("POST /apply", applying(file("b"), `,"prune":true`)).is(403, "may not delete")
	admin.do("POST /apply", applying(file("b"), `,"prunes":true`)).is(422)
	admin.withOnly(rbac.JobList, rbac.JobAdd, rbac.JobRemove).do("POST /apply", applying(file("b"), `,"prune":true`)).is(200, `"delete":1`)
}

const publishedSchema = "../../../docs/jobs.schema.json"

// everyField has each field of a job away from its default, so that an export states it.
const everyField = `version: 2
x-usual: &usual {group: billing, handler: echo}
jobs:
- <<: *usual
  name: root
  description: The first
  owner: me
  params: {text: hello}
  schedule: {kind: cron, cron: 0 9 * * *, zone: Asia/Shanghai, calendar: work, working_day: -1, start_at: "2030-01-01T00:00:00Z"}
  overlap: queue
  max_waiting: 5
  misfire: fire_all
  late_limit: 2h
  takeover: false
  max_retries: 2
  retry_interval: 1m
  backoff: exponential
  timeout: 1h30m
  expected_duration: 90s
  pool: db
  deadline: 2d
  jitter: 5s
  labels: {gpu: true}
  fan_out: {items: [a, 7], parallel: 2}
  enabled: true
- {<<: *usual, name: step, renamed_from: stage, schedule: {kind: after, jobs: [root], when: finished}, fan_out: {from: root}}
- {<<: *usual, name: poll, timeout: 0, schedule: {kind: rate, every: 30s, initial_delay: 0s}}
- {<<: *usual, name: once, schedule: {kind: once, at: "2090-01-01T00:00:00Z"}}
pools: [{name: db, limit: 2}]
calendars: [{name: work, known_until: "2090-12-31", days_off: ["2090-01-02", {date: "2090-01-03", name: Bridge}], extra_working_days: ["2090-01-07"]}]
`

func TestThePublishedSchemaIsTheDefinitionsAndFitsExports(t *testing.T) {
	admin := start(t)
	anonymous := *admin
	anonymous.token = ""
	served := anonymous.do("GET /jobs.schema.json", "").is(200).Body.String()
	if published, err := os.ReadFile(publishedSchema); err != nil || string(published) != served {
		t.Errorf("%s was out of date, and has been written anew (%v)", publishedSchema, os.WriteFile(publishedSchema, []byte(served), 0o644))
	}
	schema, err := jsonschema.NewCompiler().Compile(publishedSchema)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(file string) error {
		var value any
		if err := yaml.Unmarshal([]byte(file), &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}

	admin.do("POST /apply", applying(everyField, "")).is(200)
	exported := admin.do("GET /export", "").is(200).Body.String()
	admin.do("POST /apply", applying(exported, `,"prune":true`)).is(200, `"differs":false`)
	for _, field := range scheduler.Fields() {
		if !strings.Contains(exported, " "+field.Name+":") {
			t.Errorf("give %s a value in everyField", field.Name)
		}
	}
	for _, file := range []string{everyField, exported} {
		if err := validate(file); err != nil {
			t.Errorf("%v\n%s", err, file)
		}
	}
	for right, wrong := range map[string]string{
		"owner: me": "ownr: me", "overlap: queue": "overlap: wait", "jitter: 5s": "jitter: 5", "kind: rate": "kind: often",
		"zone:": "timezone:", "max_retries: 2": "max_retries: 101", "name: once, ": "", "limit: 2}": "limit: 0}",
	} {
		file := strings.Replace(everyField, right, wrong, 1)
		if validate(file) == nil {
			t.Errorf("the schema takes %q in place of %q", wrong, right)
		}
		admin.do("POST /apply", applying(file, "")).is(422)
	}
}
