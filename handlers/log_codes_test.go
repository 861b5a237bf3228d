package handlers_test

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func TestALogShowsWhatATerminalWouldAndHidesNoLess(t *testing.T) {
	type codes struct {
		PIN   string     `json:"pin" masked:"true"`
		Token job.Secret `json:"token"`
	}
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{
		job.NewHandler("test.colours", "Log in colour", func(ctx context.Context, _ codes) error {
			for _, line := range []string{
				"\x1b[1;31mОШИБКА\x1b[0m: disk", "copied 10%\rcopied 100%", "pin \x1b[32mqu\x1b[0max", "quax\rforgotten",
				"\x1b]0;quax\atitled", "token swo\x1b[31mrdf\x1b[0mish",
			} {
				job.From(ctx).Log.Info(line)
			}
			return errors.New("\x1b[0m\nwaiting\r\x1b[31mrefused\x1b[0m qu\x1b[1max")
		}),
	}})
	page := "/executions/" + p.Run(p.AddJob("colours", "test.colours", params.Values{"pin": "quax", "token": "swordfish"}).ID).ID.String()
	editor, support := signedIn(t, p, rbac.Editor), signedIn(t, p, rbac.Support)

	editor.get(page).says(`<span data-style="red bold">ОШИБКА</span>: disk`, "copied 100%", "Failed: refused quax", "token [secret]").omits("\x1b", "10%")
	editor.get(page+"/attempts/1/log.txt").says("ОШИБКА: disk\n", "pin quax\n").omits("\x1b", "\r", "swordfish")
	support.get(page).says(`<span data-style="red bold">ОШИБКА</span>`, "pin "+params.Mask, "Failed: refused "+params.Mask).omits("\x1b", "quax", ">qu<")
	support.get(page+"/attempts/1/log.txt").says("forgotten", "titled").omits("quax", "swordfish")
	for _, test := range []struct {
		words                 string
		forEditor, forSupport []int
	}{
		{"ошибка: DISK", []int{1}, []int{1}}, {"31m", nil, nil}, {"10%", nil, nil}, {"quax", []int{3}, nil}, {"pin q", []int{3}, nil}, {"swordfish", nil, nil},
	} {
		for reader, want := range map[*visitor][]int{editor: test.forEditor, support: test.forSupport} {
			if got := lineNumbers(reader.get(page + "?q=" + url.QueryEscape(test.words)).body); !slices.Equal(got, want) {
				t.Errorf("%s finds %q in lines %v, want %v", reader.user.Name, test.words, got, want)
			}
		}
	}
}

func TestASearchFollowsARunningLog(t *testing.T) {
	p, stream, say := dictation(t)
	readThrough := signedIn(t, p, rbac.Support).listen(stream + "?q=" + url.QueryEscape("É"))
	say <- "one"
	say <- "café"
	read := readThrough("caf")
	say <- "three"
	say <- "thé"
	close(say)
	if read += readThrough("event: done"); !slices.Equal(lineNumbers(read), []int{2, 4}) {
		t.Errorf("the stream is %q", read)
	}
}
