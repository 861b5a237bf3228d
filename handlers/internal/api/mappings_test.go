package api_test

import "testing"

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
