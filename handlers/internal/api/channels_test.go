package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAlertChannels(t *testing.T) {
	received := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- r.Header.Get("Webhook-Signature") + string(body)
	}))
	defer receiver.Close()
	admin := start(t)

	admin.do("POST /alert-channels", `{"name":"ops","kind":"webhook","url":"ftp://t0ken","all_jobs":true}`).is(422, `"location":"url"`).lacks("t0ken")
	admin.do("POST /alert-channels", `{"name":"ops","kind":"webhook","job_ids":["x"]}`).is(422, `"location":"job_ids"`)
	created := admin.do("POST /alert-channels", fmt.Sprintf(`{"name":"ops","kind":"webhook","url":"%s/t0ken","secret":"s3cret","all_jobs":true}`, receiver.URL))
	channel := "/alert-channels/" + created.is(201, `"has_secret":true`).lacks("t0ken", "s3cret").text("id")
	asGiven := admin.do("GET "+channel, "").is(200).Body.String()
	admin.do("PUT "+channel, asGiven).is(200, `"version":2`, `"has_secret":true`)
	admin.do("PUT "+channel, asGiven).is(409)
	admin.do("GET /alert-channels", "").is(200, `"name":"ops"`).lacks("t0ken", "s3cret")

	execution := admin.run("POST "+admin.create("a", "demo.fail", "{}")+"/run", "", "FAILED")
	if got := <-received; !strings.HasPrefix(got, "v1,") || !strings.Contains(got, `"link":"http://example.com/belfry`+execution+`"`) {
		t.Errorf("got %s", got)
	}
	admin.do("POST "+channel+"/test", "").is(200, `"error":""`)
	receiver.Close()
	admin.do("POST "+channel+"/test", "").is(200, "refused").lacks("t0ken")
	admin.do("DELETE "+channel, "").is(204)
	admin.do("GET "+channel, "").is(404)

	email := admin.do("POST /alert-channels", `{"name":"mail","kind":"email","all_jobs":true,"mail":{"host":"127.0.0.1","from":"a@example.com","to":["b@example.com"]}}`)
	admin.do("PUT /alert-channels/"+email.is(201, `"port":587`, `"security":"starttls"`).text("id"), email.Body.String()).is(200)
}
