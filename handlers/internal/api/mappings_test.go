package api_test

import (
	"testing"

	"github.com/belfry/belfry/rbac"
)

func TestClaimMappingsOverTheAPI(t *testing.T) {
	n := start(t)
	var mapping struct{ ID string }
	n.do("POST /claim-mappings", `{"claim":"groups","value":"pay","role":"king"}`).is(422, "no role named")
	n.do("POST /claim-mappings", `{"claim":"groups","value":"pay","role":"Editor"}`).is(201, `"role":"editor"`, `"groups":[]`).into(&mapping)
	const edit = `{"claim":"groups","value":"pay","role":"editor","groups":["payments"],"version":1}`
	n.do("PUT /claim-mappings/"+mapping.ID, edit).is(200, `"version":2`)
	n.do("PUT /claim-mappings/"+mapping.ID, edit).is(409, "someone else")
	n.do("GET /claim-mappings", "").is(200, `"groups":["payments"]`)
	n.do("DELETE /claim-mappings/"+mapping.ID, "").is(204)
	n.do("GET /claim-mappings/"+mapping.ID, "").is(404)
}

func TestANarrowTokenCannotMapAWiderRole(t *testing.T) {
	n := start(t)
	const admins, support = `{"claim":"groups","value":"a","role":"ADMIN"}`, `{"claim":"groups","value":"b","role":"support"}`
	wide := "/claim-mappings/" + n.do("POST /claim-mappings", admins).is(201).text("id")
	admin, err := n.Access.UserNamed(t.Context(), rbac.Admin)
	n.Must(err)
	scope := rbac.TokenScope{Permissions: []rbac.Permission{rbac.UserManage, rbac.JobList, rbac.LogList}}
	_, n.token, err = n.Access.IssueToken(t.Context(), rbac.NewToken{UserID: admin.ID, Name: "narrow", Scope: scope})
	n.Must(err)
	mild := "/claim-mappings/" + n.do("POST /claim-mappings", support).is(201).text("id")
	for call, body := range map[string]string{"POST /claim-mappings": admins, "PUT " + mild: admins, "PUT " + wide: support, "DELETE " + wide: ""} {
		n.do(call, body).is(403, "this token does not have")
	}
}
