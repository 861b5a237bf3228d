package api_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/rbac"
)

// Each role may do all that those before it may.
var roles = []string{"support", "operator", "editor", "admin"}

var leastRole = map[string]string{
	"GET /handlers":                             "support",
	"GET /handlers/{key}":                       "support",
	"GET /jobs":                                 "support",
	"GET /jobs/{id}":                            "support",
	"GET /timeline":                             "support",
	"GET /jobs/{id}/explain":                    "support",
	"GET /jobs/{id}/versions":                   "support",
	"GET /executions":                           "support",
	"GET /executions/{id}":                      "support",
	"GET /executions/{id}/logs":                 "support",
	"GET /executions/{id}/parts":                "support",
	"GET /tasks":                                "support",
	"GET /tasks/counts":                         "support",
	"POST /tasks":                               "editor",
	"POST /tasks/batch":                         "editor",
	"POST /tasks/cancel":                        "editor",
	"POST /tasks/reschedule":                    "editor",
	"POST /tasks/retry-all":                     "operator", // It needs a second permission, which is asked for once the body has been read.
	"POST /tasks/cancel-all":                    "operator",
	"GET /workers":                              "support",
	"POST /workers":                             "admin",
	"POST /workers/{id}/poll":                   "admin",
	"POST /workers/{id}/heartbeat":              "admin",
	"POST /workers/{id}/finish":                 "admin",
	"DELETE /workers/{id}":                      "admin",
	"GET /nodes":                                "support",
	"GET /executors":                            "support",
	"POST /schedules/preview":                   "support",
	"POST /jobs/{id}/run":                       "operator",
	"POST /jobs/{id}/backfill":                  "operator",
	"GET /backfills":                            "support",
	"GET /backfills/{id}":                       "support",
	"POST /backfills/{id}/cancel":               "operator",
	"DELETE /backfills/{id}":                    "operator",
	"POST /jobs/{id}/run-due-time":              "operator",
	"PUT /jobs/{id}/pause":                      "operator",
	"POST /jobs/{id}/enable":                    "operator",
	"POST /jobs/{id}/disable":                   "operator",
	"GET /executions/{id}/run":                  "support",
	"POST /executions/{id}/resume":              "operator",
	"POST /executions/{id}/cancel":              "operator",
	"POST /executions/{id}/run-again":           "operator",
	"POST /nodes/{id}/drain":                    "operator",
	"POST /nodes/{id}/undrain":                  "operator",
	"GET /agents":                               "admin",
	"POST /agents":                              "admin",
	"GET /agents/{id}":                          "admin",
	"PUT /agents/{id}":                          "admin",
	"DELETE /agents/{id}":                       "admin",
	"POST /agents/{id}/enable":                  "admin",
	"POST /agents/{id}/disable":                 "admin",
	"GET /agents/{id}/jobs":                     "admin",
	"PUT /agents/{id}/jobs/{job}":               "admin",
	"DELETE /agents/{id}/jobs/{job}":            "admin",
	"GET /calendars":                            "support",
	"POST /calendars":                           "admin",
	"GET /calendars/{id}":                       "support",
	"PUT /calendars/{id}":                       "admin",
	"DELETE /calendars/{id}":                    "admin",
	"GET /calendars/{id}/jobs":                  "support",
	"POST /calendars/{id}/import":               "admin",
	"GET /calendar-countries":                   "support",
	"GET /secrets":                              "admin",
	"POST /secrets":                             "admin",
	"GET /secrets/{id}":                         "admin",
	"PUT /secrets/{id}":                         "admin",
	"DELETE /secrets/{id}":                      "admin",
	"GET /secrets/{id}/jobs":                    "admin",
	"GET /pools":                                "support",
	"GET /pools/{id}":                           "support",
	"GET /pools/{id}/jobs":                      "support",
	"POST /pools":                               "admin",
	"PUT /pools/{id}":                           "admin",
	"DELETE /pools/{id}":                        "admin",
	"GET /group-limits":                         "admin",
	"POST /group-limits":                        "admin",
	"GET /group-limits/{id}":                    "admin",
	"PUT /group-limits/{id}":                    "admin",
	"DELETE /group-limits/{id}":                 "admin",
	"GET /claim-mappings":                       "admin",
	"POST /claim-mappings":                      "admin",
	"GET /claim-mappings/{id}":                  "admin",
	"PUT /claim-mappings/{id}":                  "admin",
	"DELETE /claim-mappings/{id}":               "admin",
	"GET /freezes":                              "support",
	"GET /freezes/{id}":                         "support",
	"POST /freezes":                             "operator",
	"PUT /freezes/{id}":                         "operator",
	"POST /freezes/{id}/end":                    "operator",
	"DELETE /freezes/{id}":                      "operator",
	"GET /export":                               "support",
	"POST /apply":                               "support",
	"POST /import":                              "editor",
	"POST /jobs":                                "editor",
	"PUT /jobs/{id}":                            "editor",
	"DELETE /jobs/{id}":                         "editor",
	"POST /jobs/{id}/undelete":                  "editor",
	"POST /jobs/{id}/versions/{number}/restore": "editor",
	"POST /jobs/{id}/reset-retries":             "editor",
	"POST /jobs/{id}/rewind":                    "editor",
	"GET /alert-channels":                       "admin",
	"POST /alert-channels":                      "admin",
	"GET /alert-channels/{id}":                  "admin",
	"PUT /alert-channels/{id}":                  "admin",
	"DELETE /alert-channels/{id}":               "admin",
	"POST /alert-channels/{id}/test":            "admin",
	"GET /users":                                "admin",
	"POST /users":                               "admin",
	"GET /users/{id}":                           "admin",
	"PUT /users/{id}":                           "admin",
	"DELETE /users/{id}":                        "admin",
	"GET /roles":                                "admin",
	"POST /roles":                               "admin",
	"GET /roles/{id}":                           "admin",
	"PUT /roles/{id}":                           "admin",
	"DELETE /roles/{id}":                        "admin",
	"GET /audit":                                "admin",
	"GET /tokens":                               "support",
	"POST /tokens":                              "support",
	"GET /tokens/{id}":                          "support",
	"DELETE /tokens/{id}":                       "support",
	"DELETE /executions/{id}":                   "admin",
	"POST /executions/clear":                    "admin",
}

func TestEveryOperationIsGuarded(t *testing.T) {
	admin := start(t)
	anonymous, forged := *admin, *admin
	anonymous.token, forged.token = "", admin.token+"x"
	users := []*node{admin.as("support"), admin.as("operator"), admin.as("editor"), admin}
	nobody := admin.withOnly()

	var description struct {
		Paths map[string]map[string]struct {
			Security []map[string][]rbac.Permission
		}
	}
	anonymous.do("GET /openapi.json", "").is(200, `"url":"`+prefix+`"`).into(&description)
	unseen := maps.Clone(leastRole)
	for path, methods := range description.Paths {
		for method, operation := range methods {
			route := strings.ToUpper(method) + " " + path
			ownThings := strings.HasPrefix(path, "/tokens")
			if len(operation.Security) != 1 || !ownThings && !slices.Contains(rbac.Permissions(), operation.Security[0]["token"][0]) {
				t.Errorf("%s declares no permission", route)
			}
			least := slices.Index(roles, leastRole[route])
			if least < 0 {
				t.Errorf("%s is not in this test's table", route)
			}
			delete(unseen, route)

			call := regexp.MustCompile(`\{\w+}`).ReplaceAllString(route, "999999")
			equal(t, anonymous.do(call, "").is(401).Header().Get("WWW-Authenticate"), "Bearer")
			forged.do(call, "").is(401)
			if !ownThings {
				nobody.do(call, "").is(403)
			}
			for rank, user := range users {
				if got := user.do(call, ""); rank < least {
					got.is(403, "this needs the permission")
				} else if !slices.Contains([]int{200, 404, 422}, got.Code) {
					t.Errorf("%s as %s: got %d: %s", route, roles[rank], got.Code, got.Body)
				}
			}
		}
	}
	if len(unseen) > 0 {
		t.Errorf("not served: %v", unseen)
	}
}

func TestOneOffParamsNeedTheirPermission(t *testing.T) {
	admin := start(t)
	operator, job := admin.as("operator"), admin.create("a", "echo", `{"text":"stored","n":1}`)
	operator.do("POST "+job+"/run", `{"params":{"n":2}}`).is(403, "monitor:job:runWithParams")
	operator.run("POST "+job+"/run", `{"params":{}}`, "SUCCESS")
	oneOff := admin.as("editor").run("POST "+job+"/run", `{"params":{"n":2}}`, "SUCCESS")
	admin.do("GET "+oneOff, "").is(200, `"result":"stored 2 0"`)
	operator.do("POST "+oneOff+"/run-again", "").is(403, "permission to run with other params")
}

func TestHiddenValuesStayHidden(t *testing.T) {
	admin := start(t)
	operator := admin.as("operator")
	job := admin.create("a", "echo", `{"headers":{"X-Key":"h3ader"},"key":"s3cret"}`)
	execution := admin.run("POST "+job+"/run", "", "SUCCESS")
	for call, status := range map[string]int{
		"GET " + job: 200, "GET /jobs": 200, "GET " + job + "/versions": 200, "GET " + execution: 200,
		"POST " + job + "/enable": 200, "POST " + job + "/disable": 200, "POST " + job + "/run": 202,
	} {
		admin.do(call, "").is(status, `"X-Key":"h3ader"`).lacks("s3cret")
		operator.do(call, "").is(status, `"X-Key":"********"`).lacks("s3cret", "h3ader")
	}
	operator.do("GET /executions", "").is(200).lacks("s3cret", "h3ader")
	for _, body := range []string{`{"params":{"key":"s3cret"},"oops":1}`, `{"params":{"key":"s3cret"}`, `[{"key":"s3cret"}]`} {
		admin.do("POST /jobs", body).is(422).lacks("s3cret")
	}
}

func TestChangesAreAuditedUnderTheTokensUser(t *testing.T) {
	admin := start(t)
	admin.as("editor").create("a", "demo.noop", "{}")
	events, err := audit.List(t.Context(), admin.Stores.DB, audit.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	if got := events.Items[0]; got.Action != "job.create" || got.Actor.UserID == 0 || got.Actor != (audit.Actor{Name: "editor", UserID: got.Actor.UserID, Via: audit.API, Address: "192.0.2.1"}) {
		t.Errorf("got %+v", got)
	}
}
