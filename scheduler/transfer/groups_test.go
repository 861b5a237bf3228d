package transfer_test

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/scheduler/transfer"
)

func TestAnotherSchedulersJobsGoToAGroupOfTheImporters(t *testing.T) {
	s := newSite(t)
	s.apply(jobs("name: first, group: payments"), transfer.Options{})
	const crontab = "0 1 * * * /bin/pay\n"
	const ruoyi = "job_id,job_name,job_group,invoke_target,cron_expression\n1,a,DEFAULT,x.y,0 0 1 * * ?\n2,b,growth,x.y,0 0 1 * * ?\n"
	for _, c := range []struct{ granted, chosen, format, file, want string }{
		{"PAYMENTS", "", transfer.Crontab, crontab, "payments"},
		{"PAYMENTS", "", transfer.RuoYi, ruoyi, "payments growth"},
		{"PAYMENTS", "", transfer.YAML, jobs("name: a, group: default"), "default"},
		{"payments growth", "", transfer.Crontab, crontab, "growth"},
		{"billing crontab", "", transfer.Crontab, crontab, "crontab"},
		{"payments growth", " payments ", transfer.Crontab, crontab, "payments"},
		{"payments growth", "payments", transfer.RuoYi, ruoyi, "payments growth"},
	} {
		may := authority.Reader(authority.GroupsNamed(strings.Fields(c.granted)...))
		may.AddJobs = may.Reach
		options := transfer.Options{Format: c.format, Zone: "UTC", Group: c.chosen}
		plan, err := transfer.NewPlan(authority.With(s.Context(), may), s.Scheduler, strings.NewReader(c.file), options)
		s.ok(err)
		var groups []string
		for _, item := range plan.Items {
			groups = append(groups, item.Job().Group)
		}
		s.equal(strings.Join(groups, " "), c.want)
		if said := strings.Contains(s.text(plan), "the first of your groups"); said != (c.want == "growth") {
			t.Errorf("with %q granted and %q chosen, the notes are %v", c.granted, c.chosen, plan.Notes)
		}
	}
}
