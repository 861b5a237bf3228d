package api_test

import (
	"fmt"
	"testing"
)

// through returns the node as the bearer of a new token sees it.
func (n *node) through(request string) *node {
	n.t.Helper()
	other := *n
	other.token = n.do("POST /tokens", request).is(201).text("token")
	return &other
}

func TestUsersAreManagedWithTheirGrants(t *testing.T) {
	admin := start(t)
	created := admin.do("POST /users", `{"name":"mei","password":"s3cret enough","grants":[{"role":"Editor","groups":["payments"]},{"role":"support"}]}`).
		is(201, `"service_account":false`, `"grants":[{"role":"editor","groups":["payments"]},{"role":"support","groups":[]}]`).lacks("s3cret", `"password"`)
	mei := "/users/" + created.text("id")
	admin.do("PUT "+mei, created.Body.String()).is(200, `"groups":["payments"]`)
	admin.do("PUT "+mei, created.Body.String()).is(409, "someone else has changed")
	admin.do("DELETE "+mei+"?version=1", "").is(409)

	admin.do("PUT "+mei, `{"grants":[{"role":"operator"}],"password":"short"}`).is(422, `"location":"password"`)
	admin.do("PUT "+mei, `{"name":"may","grants":[]}`).is(422, "name: cannot be changed")
	admin.do("PUT "+mei, `{"grants":[{"role":"boss"}]}`).is(422, `"location":"grants"`, "there is no role named")
	admin.do("POST /users", `{"name":"MEI","grants":[{"role":"support"}]}`).is(409, `"location":"name"`)
	admin.do("POST /users", `{"name":"li","service_account":false,"grants":[{"role":"support"}]}`).is(422, `"location":"password"`)
	admin.do("PUT /users/1", `{"grants":[{"role":"admin","groups":["payments"]}]}`).is(409, "last admin")

	admin.do("PUT "+mei, `{"grants":[{"role":"operator","groups":["growth"]}],"disabled":true,"password":"another s3cret"}`).is(200, `"disabled":true`)
	admin.do("GET /audit?subject_kind=user&subject_id="+created.text("id"), "").
		is(200, `"actor":"admin","user_id":"1","via":"api"`, "user.disable", "user.reset_password", "+operator (growth), −editor (payments), −support").lacks("s3cret")
	admin.do("GET /audit?action=user.roles&limit=1", "").is(200, `"next_cursor":""`)
	admin.do("DELETE "+mei, "").is(204)
	admin.do("GET "+mei, "").is(404)
	admin.do("GET /users", "").is(200, `"name":"admin"`).lacks("mei")
}

func TestRolesAreManagedByName(t *testing.T) {
	admin := start(t)
	created := admin.do("POST /roles", `{"name":"on call/night","permissions":["monitor:job:list"]}`).is(201, `"built_in":false`)
	const role = "/roles/on%20call%2Fnight"
	admin.do("PUT "+role, `{"permissions":["monitor:job:run"]}`).is(200, `"permissions":["monitor:job:run"]`)
	admin.do("PUT "+role, created.Body.String()).is(409)
	admin.do("PUT "+role, `{"permissions":["fly"]}`).is(422, "is not a permission")
	admin.do("PUT /roles/admin", `{"permissions":[]}`).is(409)
	admin.do("GET /roles", "").is(200, `"id":"support"`, "on call/night")
	admin.do("DELETE "+role, "").is(204)
	admin.do("GET "+role, "").is(404)
}

func TestAServiceAccountIsGivenTokens(t *testing.T) {
	admin := start(t)
	id := admin.do("POST /users", `{"name":"deploys","grants":[{"role":"editor"}]}`).is(201, `"service_account":true`).text("id")
	deploys := admin.through(fmt.Sprintf(`{"name":"ci","user_id":%q,"expires_in":"90d"}`, id))
	deploys.create("a", "demo.noop", "{}")
	admin.do("GET /audit?user_id="+id, "").is(200, `"actor":"deploys"`, "job.create")
	deploys.do("GET /tokens", "").is(200, `"name":"ci"`).lacks(`"user":"admin"`, deploys.token)
	deploys.do("DELETE /tokens/1", "").is(404)
	deploys.do("POST /tokens", `{"name":"mine now","user_id":"1"}`).is(403)

	admin.as("editor")
	admin.do("POST /tokens", `{"name":"as them","user_id":"3"}`).is(403, "editor is no service account")
	admin.do("GET /tokens?user_id="+id, "").is(200, `"id":"2"`).lacks(`"user":"editor"`)
	admin.do("DELETE /tokens/2", "").is(204)
	deploys.do("GET /jobs", "").is(401)
}

func TestANarrowTokenCannotWidenItself(t *testing.T) {
	admin := start(t)
	reader := admin.through(`{"name":"reader","permissions":["monitor:job:list"],"expires_in":"1h"}`)
	reader.do("GET /jobs", "").is(200)
	reader.do("GET /executions", "").is(403)
	reader.do("POST /tokens", `{"name":"wider","permissions":["monitor:job:run"]}`).is(403, `"location":"permissions"`)
	reader.do("POST /tokens", `{"name":"longer","expires_in":"2h"}`).is(403, `"location":"expires_in"`)
	reader.through(`{"name":"child"}`).do("GET /executions", "").is(403)
	reader.do("DELETE /tokens/1", "").is(404)

	manager := admin.through(`{"name":"manager","permissions":["system:user:manage","system:role:manage","monitor:job:list","monitor:job:log:list"]}`)
	helper := "/users/" + manager.do("POST /users", `{"name":"helper","grants":[{"role":"support"}]}`).is(201).text("id")
	for call, body := range map[string]string{
		"POST /users":        `{"name":"boss","password":"s3cret enough","grants":[{"role":"ADMIN"}]}`,
		"PUT " + helper:      `{"grants":[{"role":"editor","groups":["payments"]}]}`,
		"PUT /users/1":       `{"password":"s3cret enough","grants":[{"role":"support"}]}`,
		"DELETE /users/1":    "",
		"POST /roles":        `{"name":"more","permissions":["monitor:job:run"]}`,
		"PUT /roles/support": `{"permissions":["monitor:job:run"]}`,
	} {
		manager.do(call, body).is(403, "this token does not have the permission")
	}
}
