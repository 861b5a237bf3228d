package api_test

import (
	"testing"
	"time"
)

func TestPoolsOverTheAPI(t *testing.T) {
	n := start(t)
	var pool, j, second struct{ ID string }
	n.do("POST /pools", `{"name":"db","limit":0}`).is(422, "limit")
	n.do("POST /pools", `{"name":"db","limit":1}`).is(201, `"limit":1`).into(&pool)
	n.do("POST /pools", `{"name":"DB","limit":1}`).is(409, "is taken")
	const job = `{"name":"load","handler":"demo.progress","params":{"duration":"1h"},"schedule":{"kind":"manual"},"overlap":"allow","pool":`
	n.do("POST /jobs", job+`"dv"}`).is(422, "there is no pool")
	n.do("POST /jobs", job+`"DB"}`).is(201, `"pool":"db"`).into(&j)
	n.do("POST /jobs/"+j.ID+"/run", "").is(202)
	n.do("POST /jobs/"+j.ID+"/run", "").is(202).into(&second)
	n.do("GET /executions/"+second.ID, "").is(200, `"status":"QUEUED"`, `"waiting_for":{"cause":"pool"`, `"pool":"db"`)
	n.do("GET /pools/"+pool.ID+"/jobs", "").is(200, `"name":"load"`)
	n.do("DELETE /pools/"+pool.ID, "").is(409, "default/load")
	n.do("PUT /pools/"+pool.ID, `{"name":"warehouse","limit":1,"version":1}`).is(200, `"jobs":1`, `"version":2`)
	n.do("GET /jobs/"+j.ID, "").is(200, `"pool":"warehouse"`)
}

func TestFreezesOverTheAPI(t *testing.T) {
	n := start(t)
	var freeze, j, run struct{ ID string }
	n.do("POST /jobs", `{"name":"job","group":"Billing","handler":"demo.noop","schedule":{"kind":"manual"}}`).is(201).into(&j)
	n.do("POST /freezes", `{"reason":"release"}`).is(422, "until")
	n.do("POST /freezes", `{"until":"tomorrow"}`).is(422, "until")
	n.do("POST /freezes", `{"until":"2999-01-01T00:00:00Z"}`).is(422, "at most 366 days")
	n.do("POST /freezes", `{"from":"2999-01-02T00:00:00Z","until":"2999-01-01T00:00:00Z"}`).is(422, "later than the start")
	n.do("POST /freezes", `{"from":"2999-01-01T00:00:00+08:00","until":"2999-01-02T00:00:00Z"}`).is(201, `"state":"planned"`, `"groups":[]`)
	until := time.Now().Add(time.Hour).Format(time.RFC3339)
	n.do("POST /freezes", `{"groups":["billing"],"from":null,"until":"`+until+`","reason":"release"}`).is(201, `"state":"active"`).into(&freeze)

	n.do("POST /jobs/"+j.ID+"/run", "").is(409, "ignore_freeze=true")
	n.do("POST /jobs/"+j.ID+"/run?ignore_freeze=true", "").is(202).into(&run)
	n.do("POST /executions/"+run.ID+"/run-again", "").is(409, "ignore_freeze=true")
	n.do("POST /executions/"+run.ID+"/run-again?ignore_freeze=true", "").is(202)

	// What a GET gives can be PUT back.
	n.do("PUT /freezes/"+freeze.ID, n.do("GET /freezes/"+freeze.ID, "").is(200).Body.String()).is(200, `"state":"active"`)
	n.do("POST /freezes/"+freeze.ID+"/end", "").is(200, `"state":"ended"`)
	n.do("POST /jobs/"+j.ID+"/run", "").is(202)
	n.do("DELETE /freezes/"+freeze.ID, "").is(204)
	n.do("GET /freezes/"+freeze.ID, "").is(404)
}
