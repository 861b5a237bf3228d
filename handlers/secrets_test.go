package handlers_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/transfer"
)

const secretValue = `c4nary/"one"+<&>`

// secretsRig is a node with http.request, and a receiver that keeps and echoes what it is sent.
type secretsRig struct {
	*portaltest.Portal
	t        *testing.T
	receiver string
	request  *job.Handler[builtin.Request]

	mu   sync.Mutex
	sent []string
}

type keyParams struct {
	Server string     `json:"server"`
	Key    job.Secret `json:"key" min:"15" sentto:"server"`
}

func (p keyParams) Validate() error {
	if p.Key.Reveal() == "${secret:api}" {
		return errors.New("this is no key")
	}
	return nil
}

func startSecretsRig(t *testing.T, systemJobs ...func(*secretsRig) job.Definition) *secretsRig {
	r := &secretsRig{t: t}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		seen := strings.Join([]string{request.RequestURI, request.Header.Get("Authorization"), request.Header.Get("X-Api-Key"), string(body)}, "|")
		r.keep(seen)
		switch {
		case strings.HasSuffix(request.URL.Path, "/away"):
			http.Redirect(w, request, "/other", http.StatusTemporaryRedirect)
		case strings.Contains(request.URL.Path, "/echo"):
			http.Error(w, seen, http.StatusBadRequest)
		}
	}))
	t.Cleanup(receiver.Close)
	r.receiver = receiver.URL
	var err error
	if r.request, err = builtin.HTTPRequest([]string{r.receiver}); err != nil {
		t.Fatal(err)
	}
	definitions := []job.Definition{r.request, job.NewHandler("keyed", "Takes a key", func(ctx context.Context, p keyParams) error {
		r.keep(p.Key.Reveal())
		job.From(ctx).SetResult("used " + p.Key.Reveal())
		return nil
	})}
	for _, declare := range systemJobs {
		definitions = append(definitions, declare(r))
	}
	r.Portal = portaltest.Start(t, portaltest.Options{Definitions: definitions})
	return r
}

func (r *secretsRig) keep(seen string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = append(r.sent, seen)
}

// expect checks all that was sent since it was last called.
func (r *secretsRig) expect(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.sent, want) {
		r.t.Errorf("sent %q, want %q", r.sent, want)
	}
	r.sent = nil
}

func (r *secretsRig) addSecret(d scheduler.SecretDefinition) scheduler.Secret {
	r.t.Helper()
	d.Name, d.Value = "api", secretValue
	secret, err := r.Scheduler.CreateSecret(r.As("dana"), d)
	r.Must(err)
	return secret
}

func (r *secretsRig) refuses(err error, words string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		r.t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func (r *secretsRig) await(execution scheduler.Execution, err error) scheduler.Execution {
	r.t.Helper()
	r.Must(err)
	testserver.Eventually(r.t, "the execution has finished", func() bool {
		execution, err = r.Scheduler.Execution(r.t.Context(), execution.ID)
		r.Must(err)
		return execution.Status.Finished()
	})
	return execution
}

func (r *secretsRig) export() string {
	var file strings.Builder
	r.Must(transfer.Export(r.As("dana"), r.Scheduler, nil, &file))
	return file.String()
}

func (r *secretsRig) plan(file string) *transfer.Plan {
	plan, err := transfer.NewPlan(r.As("dana"), r.Scheduler, strings.NewReader(file), transfer.Options{})
	r.Must(err)
	return plan
}

func (r *secretsRig) jobNamed(name string) scheduler.Job {
	r.t.Helper()
	found, err := r.Scheduler.Jobs(r.t.Context(), scheduler.JobFilter{Search: name})
	if err != nil || len(found.Items) != 1 {
		r.t.Fatalf("%d jobs are named %s: %v", len(found.Items), name, err)
	}
	return found.Items[0]
}

func TestANamedSecretIsSentEscapedAndShownNowhere(t *testing.T) {
	r := startSecretsRig(t)
	secret := r.addSecret(scheduler.SecretDefinition{SendTo: []string{r.receiver + "/v1"}})
	j := r.AddJob("sync", "http.request", params.Values{
		"url": r.receiver + "/v1/echo/${secret:api}?token=${secret:API}", "method": "POST", "authorization": "Bearer ${secret:api}",
		"headers": map[string]any{"Content-Type": "application/json", "X-Api-Key": "${secret:api}"}, "body": `{"password":"${secret:api}","run":${execution}}`,
	})
	execution := r.Run(j.ID)
	r.expect("/v1/echo/c4nary%2F%22one%22+%3C&%3E?token=c4nary%2F%22one%22%2B%3C%26%3E|Bearer " + secretValue + "|" + secretValue +
		`|{"password":"c4nary/\"one\"+<&>","run":` + execution.ID.String() + "}")

	admin, run, page := signedIn(t, r.Portal, rbac.Admin), "/executions/"+execution.ID.String(), "/secrets/"+secret.ID.String()
	admin.get(run).says("HTTP 400")
	admin.get(page).says("Used by 1 job", "default/sync", "dana")
	for _, path := range []string{run, page, page + "/edit", "/secrets", "/audit", "/jobs/" + j.ID.String()} {
		admin.get(path).is(http.StatusOK).omits("c4nary", "$templates")
	}
	signedIn(t, r.Portal, rbac.Editor).get("/jobs/"+j.ID.String()+"/edit").says(`value="Bearer ${secret:api}"`, "For URLs under "+r.receiver).omits("c4nary", "secret.name")

	file := r.export()
	if strings.Count(strings.ToLower(file), "${secret:api}") != 5 || r.plan(file).Count(transfer.Unchanged) != 1 {
		t.Errorf("the export does not hold the job's five references:\n%s", file)
	}
	if faults := r.plan(strings.ReplaceAll(file, ":api}", ":absent}")).Items[0].Faults(); !strings.Contains(fmt.Sprint(faults), `no secret named "absent"`) {
		t.Errorf("the plan says %v", faults)
	}
	r.refuses(r.Scheduler.DeleteSecret(r.As("dana"), secret.ID), "default/sync")
}

func TestAnEditorCannotSendANamedSecretElsewhere(t *testing.T) {
	r := startSecretsRig(t)
	r.addSecret(scheduler.SecretDefinition{SendTo: []string{r.receiver + "/v1"}, Groups: []string{"Default"}})
	j := r.AddJob("sync", "http.request", params.Values{"url": r.receiver + "/v1/away", "method": "POST", "body": "${secret:api}"})
	if summary := r.Run(j.ID).Error; !strings.Contains(summary, "may be sent only to") {
		t.Errorf("the redirect ended with %q", summary)
	}
	r.expect("/v1/away|||" + secretValue)

	for address, words := range map[string]string{
		r.receiver + "/v10": "may be sent only to", r.receiver + "/${secret:api}": "may be sent only to", r.receiver + "/v1/../x": "..",
		"${secret:api}": "host written out", r.receiver + "${execution}/v1": "host written out",
	} {
		edited := j.Definition
		edited.Params = params.Values{"url": address, "body": "${secret:api}"}
		_, err := r.Scheduler.UpdateJob(r.As("dana"), j.ID, 0, edited)
		r.refuses(err, words)
		_, err = r.Scheduler.RunNow(r.As("dana"), j.ID, params.Values{"url": address})
		r.refuses(err, words)
	}
	moved := j.Definition
	moved.Group = "other"
	_, err := r.Scheduler.UpdateJob(r.As("dana"), j.ID, 0, moved)
	r.refuses(err, "not for the jobs of this group")
	moved.Group, moved.Handler, moved.Params = j.Group, "keyed", params.Values{"key": "${secret:api}"}
	_, err = r.Scheduler.UpdateJob(r.As("dana"), j.ID, 0, moved)
	r.refuses(err, "may not be given to the handler keyed")
	r.expect()
}

func TestAListedHandlerIsGivenTheValue(t *testing.T) {
	r := startSecretsRig(t)
	r.addSecret(scheduler.SecretDefinition{Handlers: []string{"keyed"}, SendTo: []string{"https://db.example.com"}})
	j := r.AddJob("backup", "keyed", params.Values{"key": "${secret:api}", "server": "db.example.com"})
	if result := r.Run(j.ID).Result; result != "used [secret]" {
		t.Errorf("the result is %q", result)
	}
	r.expect(secretValue)
	_, err := r.Scheduler.RunNow(r.As("dana"), j.ID, params.Values{"key": "${secret:api}", "server": "mine.example.com"})
	r.refuses(err, "may be sent only to")
}

func TestRotatingNarrowingAndWideningOnThePage(t *testing.T) {
	r := startSecretsRig(t)
	secret := r.addSecret(scheduler.SecretDefinition{SendTo: []string{r.receiver + "/v1"}})
	j := r.AddJob("sync", "http.request", params.Values{"url": r.receiver + "/v1/a", "authorization": "${secret:api}"})
	admin, edit := signedIn(t, r.Portal, rbac.Admin), "/secrets/"+secret.ID.String()+"/edit"
	form := url.Values{"name": {"api"}, "send_to": {r.receiver + "/v1\r\n"}, "value": {"second-value"}, "version": {"1"}}
	admin.post(edit, form).is(http.StatusSeeOther)
	admin.post(edit, form).is(http.StatusConflict).says("Replace the newer edit").omits("second-value")
	r.Run(j.ID)
	r.expect("/v1/a|second-value||")

	form = url.Values{"name": {"api"}, "send_to": {r.receiver}, "version": {"2"}}
	admin.post(edit, form).says("Must be entered again")
	form.Set("send_to", r.receiver+"/v1/b")
	asked := admin.post(edit, form).is(http.StatusConflict).says("1 job fails", "default/sync")
	form.Set("shut_out", regexp.MustCompile(`name="shut_out" value="(\w+)"`).FindStringSubmatch(asked.body)[1])
	admin.post(edit, form).is(http.StatusSeeOther)
	if summary := r.Run(j.ID).Error; !strings.Contains(summary, "may be sent only to") {
		t.Errorf("the run ended with %q", summary)
	}
	r.expect()
}

func TestAnAttemptWaitsUntilItsSecretCanBeRead(t *testing.T) {
	r := startSecretsRig(t)
	r.addSecret(scheduler.SecretDefinition{Handlers: []string{"keyed"}})
	j := r.AddJob("backup", "keyed", params.Values{"key": "${secret:api}"})
	r.Must(r.Stores.DB.Exec("ALTER TABLE belfry_secrets RENAME TO belfry_secrets_away").Error)
	execution := r.Begin(j.ID)
	testserver.Eventually(t, "the attempt has begun", func() bool {
		now, err := r.Scheduler.Execution(t.Context(), execution.ID)
		return err == nil && now.Status != scheduler.Queued
	})
	r.Must(r.Stores.DB.Exec("ALTER TABLE belfry_secrets_away RENAME TO belfry_secrets").Error)
	r.await(execution, nil)
	r.expect(secretValue)
}

func TestTheJobFormTurnsCredentialsIntoNamedSecrets(t *testing.T) {
	r := startSecretsRig(t)
	address := r.receiver + "/v1/a?access_token=first%2Btoken"
	j := r.AddJob("sync", "http.request", params.Values{"url": address, "authorization": "Bearer second-token"})
	form := url.Values{
		"name": {"sync"}, "handler": {"http.request"}, "version": {"1"}, "schedule.kind": {"manual"},
		"params.url": {j.Params["url"].(string)}, "secret.name": {"crm"},
	}
	edit := "/jobs/" + j.ID.String() + "/edit"
	signedIn(t, r.Portal, rbac.Editor).post(edit, form).is(http.StatusForbidden)
	signedIn(t, r.Portal, rbac.Admin).post(edit, form).is(http.StatusSeeOther)
	named := r.jobNamed("sync")
	if named.Params["url"] != r.receiver+"/v1/a?access_token=${secret:crm}" || named.Params["authorization"] != "Bearer ${secret:crm-2}" || len(named.Secrets) > 0 {
		t.Errorf("the job has %v, and seals %v", named.Params, named.Secrets)
	}
	r.Run(j.ID)
	r.expect("/v1/a?access_token=first%2Btoken|Bearer second-token||")
}

func TestTextFromBeforePlaceholdersIsSentAsItWas(t *testing.T) {
	const body, key = "${due} $${x} ${secret:api}", "pass$${word ${execution}"
	r := startSecretsRig(t, func(r *secretsRig) job.Definition {
		return r.request.SystemJob("plain", job.Manual(), builtin.Request{URL: r.receiver + "/a", Body: body, Authorization: key})
	}, func(r *secretsRig) job.Definition {
		return r.request.SystemJob("filled", job.Manual(), builtin.Request{URL: r.receiver + "/a", Body: "${secret:api}"}, job.Placeholders())
	})
	r.addSecret(scheduler.SecretDefinition{SendTo: []string{r.receiver}})
	const want = "/a|" + key + "||" + body
	r.Run(r.jobNamed("plain").ID)
	r.Run(r.jobNamed("filled").ID)
	r.expect(want, "/a|||"+secretValue)

	// The row and its first version are rewritten as the first release stored them.
	j := r.AddJob("old", "http.request", params.Values{"url": r.receiver + "/a", "body": "BODY"})
	sealed, err := r.Stores.Sealer.Seal([]byte(`{"authorization":"` + key + `"}`))
	r.Must(err)
	r.Must(r.Stores.DB.Exec("UPDATE belfry_jobs SET params = REPLACE(params, 'BODY', ?), secrets = ?, secret_names = 'authorization' WHERE id = ?", body, sealed, j.ID).Error)
	first := r.Run(j.ID)
	r.await(r.Scheduler.RunNow(r.As("dana"), j.ID, params.Values{"method": "POST"}))
	r.await(r.Scheduler.RunAgain(r.As("dana"), first.ID))
	r.expect(want, want, want)

	edited := r.jobNamed("old").Definition
	edited.Description = "edited"
	_, err = r.Scheduler.UpdateJob(r.As("dana"), j.ID, 0, edited)
	r.Must(err)
	r.Run(j.ID)
	r.expect(want)
	var policy string
	r.Must(r.Stores.DB.Table("belfry_jobs").Where("id = ?", j.ID).Select("policy").Scan(&policy).Error)
	if !strings.Contains(policy, `"format":3`) {
		t.Errorf("a node that knows no placeholders would run a job with the policy %s", policy)
	}

	for name, file := range map[string]string{
		"exported": strings.Replace(r.export(), "name: old", "name: exported", 1),
		"first":    fmt.Sprintf("version: 1\njobs:\n- {name: first, handler: http.request, schedule: {kind: manual}, params: {url: %q, body: %q}}", r.receiver+"/a", body),
	} {
		_, err := r.plan(file).Apply(r.As("dana"), transfer.Choices{})
		r.Must(err)
		r.Run(r.jobNamed(name).ID)
		r.expect("/a|||" + body)
	}
}
