//go:build integration

package browsertest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/emersion/go-smtp"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/params"
)

// mailbox takes mail for everyone but one who has left.
type mailbox struct{}

func (mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (mailbox) Data(io.Reader) error                 { return nil }
func (mailbox) Reset()                               {}
func (mailbox) Logout() error                        { return nil }

func (mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to == "left@example.com" {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	return nil
}

func TestAnAdminSeesWhatCommandsRequestsAndMailCameTo(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"code":500}`) }))
	defer service.Close()
	request, err := builtin.HTTPRequest([]string{service.URL + "/tasks"})
	if err != nil {
		t.Fatal(err)
	}
	commands, err := builtin.Commands(map[string]builtin.Command{"leave": {
		Argv:   []string{"sh", "-c", `echo starting; echo "disk full" >&2; exit "$1"`},
		Params: []builtin.CommandParam{{Name: "code", Label: "Code to leave with", Type: "integer", Default: "0", Positional: true}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	p := portaltest.Start(t, portaltest.Options{Definitions: append(commands, request)})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	p.Must(err)
	defer listener.Close()
	go func() {
		_ = smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return mailbox{}, nil })).Serve(listener)
	}()
	_, err = p.Alerts.CreateChannel(p.As("dana"), alert.Definition{Settings: alert.Settings{Name: "Team", Kind: alert.Email, AllJobs: true, Mail: alert.Mail{
		Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Security: alert.NoTLS, From: "belfry@example.com", To: []string{"left@example.com", "ada@example.com"},
	}}})
	p.Must(err)
	b := visit(t, p, rbac.Admin)
	b.expectErrors("status of 422")

	leave := p.AddJob("Backup", "command.leave", nil)
	for _, code := range []string{"1", "0", "1", "0", "1", "0", "3"} {
		execution, err := p.Scheduler.RunNow(p.As("dana"), leave.ID, params.Values{"code": code})
		p.Must(err)
		b.open("/executions/" + execution.ID.String())
		b.see("Exit code " + code)
	}
	b.see("exit status 3: disk full")
	b.see("Code to leave with")
	b.audit("command-failed")

	call := p.AddJob("Sync", "http.request", params.Values{"url": service.URL + "/tasks/sync"})
	b.open("/jobs/" + call.ID.String() + "/edit")
	b.fill("URL", service.URL+"/admin")
	b.click("Check the reply, or keep more of it")
	b.fill("Success text", `"code":0`)
	b.click("Save")
	b.see("Use one under " + service.URL + "/tasks")
	b.audit("request-refused")
	b.fill("URL", service.URL+"/tasks/sync")
	b.click("Save")
	b.click("Run now")
	b.see(`but the answer lacks the success text: {"code":500}`)

	b.open("/alerts")
	b.see("Not reaching everyone")
	b.see("left@example.com (550")
	b.see("Flapping")
	b.audit("alerts-partly")
}
