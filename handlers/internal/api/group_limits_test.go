package api_test

import "testing"

func TestGroupLimitsOverTheAPI(t *testing.T) {
	n := start(t)
	var limit struct{ ID string }
	n.do("POST /group-limits", `{"group":"payments","urls":["pay.example.com"]}`).is(422, "prefix 1 must be a URL")
	n.do("POST /group-limits", `{"group":"payments","handlers":["demo.log"]}`).is(201, `"pools":[]`).into(&limit)
	n.do("POST /group-limits", `{"group":"PAYMENTS"}`).is(409, "has a limit already")
	const job = `{"name":"a","group":"payments","handler":"demo.noop","schedule":{"kind":"manual"}}`
	n.do("POST /jobs", job).is(422, "but only: demo.log")
	n.do("PUT /group-limits/"+limit.ID, `{"group":"payments","handlers":["demo.*"],"version":1}`).is(200, `"version":2`)
	n.do("POST /jobs", job).is(201)
	n.do("PUT /group-limits/"+limit.ID, `{"group":"payments"}`).is(409, "payments/a")
	n.do("DELETE /group-limits/"+limit.ID, "").is(204)
	n.do("GET /group-limits/"+limit.ID, "").is(404)
}
