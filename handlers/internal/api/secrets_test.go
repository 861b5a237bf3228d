package api_test

import "testing"

func TestSecretsGoInAndNeverComeBack(t *testing.T) {
	n := start(t)
	const body = `{"name":"crm","value":"c4nary-value","handlers":["echo"]}`
	secret := "/secrets/" + n.do("POST /secrets", body).is(201, `"send_to":[]`, `"value_changed_by":"admin"`).lacks("c4nary").text("id")
	n.do("POST /secrets", body).is(409, "already taken").lacks("c4nary")
	n.do("POST /secrets", `{"name":"a b","send_to":["https://h/?x"]}`).is(422, "name", "send_to", "value")
	n.do("GET /secrets", "").is(200, `"name":"crm"`).lacks("c4nary")

	job := n.create("sync", "echo", `{"key":"${secret:crm}"}`)
	n.do("GET "+n.run("POST "+job+"/run", "", "SUCCESS"), "").is(200, " 0 12")
	n.do("PUT "+secret, `{"name":"crm","value":"short","handlers":["echo"],"version":1}`).is(200, `"version":2`)
	n.do("PUT "+secret, `{"name":"crm","handlers":["echo"],"version":1}`).is(409)
	n.do("PUT "+secret, `{"name":"other","handlers":["echo"]}`).is(409, "default/sync")
	n.do("GET "+n.run("POST "+job+"/run", "", "SUCCESS"), "").is(200, " 0 5")

	n.do("GET "+secret+"/jobs", "").is(200, `"name":"sync"`, `"params":["key"]`)
	n.do("DELETE "+secret, "").is(409, "default/sync")
	n.do("DELETE "+job, "").is(204)
	n.do("DELETE "+secret, "").is(204)
	n.do("GET "+secret, "").is(404)
}
