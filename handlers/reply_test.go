package handlers_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func TestAResultThatEchoesTheRequestShowsEachReaderOnlyTheirPart(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, "accepted ", r.URL.Query().Get("pad"))
		_ = json.NewEncoder(w).Encode([]any{r.RequestURI, r.URL.Query(), r.Header, string(body), body})
		fmt.Fprint(w, strings.Repeat(" quarterly c4nary", 400))
	}))
	t.Cleanup(receiver.Close)
	request, err := builtin.HTTPRequest([]string{receiver.URL})
	if err != nil {
		t.Fatal(err)
	}
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{request}})
	_, err = p.Scheduler.CreateSecret(p.As("dana"), scheduler.SecretDefinition{Name: "api", Value: "c4nary", SendTo: []string{receiver.URL}})
	p.Must(err)
	const body = `{"plan": "quarterly", "名称": "裁员"}`
	private := []string{"payroll", "zurich", "tenant7", "quar", "terly", "裁员", base64.StdEncoding.EncodeToString([]byte(body))[:24]}

	// The padding moves the cut through the last words.
	for pad := 0; pad < 17; pad += 4 {
		execution := p.Run(p.AddJob(fmt.Sprint("echo", pad), "http.request", params.Values{
			"url": receiver.URL + "/payroll?office=zurich&pad=" + strings.Repeat("-", pad), "method": "POST", "body": body,
			"headers":       map[string]any{"X-Tenant": "tenant7", "X-Api-Key": "${secret:api}"},
			"authorization": "Bearer hunter2",
		}).ID)
		for _, canEdit := range []bool{true, false} {
			may := authority.Reader(authority.AllGroups())
			if canEdit {
				may.EditJobs = authority.AllGroups()
			}
			seen, err := p.Scheduler.Execution(authority.With(t.Context(), may), execution.ID)
			p.Must(err)
			if !strings.HasPrefix(seen.Result, "accepted") || strings.Contains(seen.Result, "c4") || strings.Contains(seen.Result, "hunter") {
				t.Errorf("got %s", seen.Result)
			}
			for _, word := range private {
				if strings.Contains(seen.Result, word) != canEdit {
					t.Errorf("with edit %t, %q is wrongly shown or hidden in %s", canEdit, word, seen.Result)
				}
			}
		}
	}
}
