package alert_test

import (
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

func TestAChannelCoversItsGroupsAndTheirNewJobs(t *testing.T) {
	n, payments := idle(t, openStores(t)).start(), newHook(t, nil)
	in := func(group string) func(*scheduler.Definition) {
		return func(d *scheduler.Definition) { d.Group = group }
	}
	chosen := n.job("chosen", "work", in("growth"))
	settings := alert.Settings{Name: "payments", Kind: alert.Webhook, Groups: []string{" PAYMENTS ", ""}, JobIDs: []scheduler.ID{chosen}}
	n.add(alert.Definition{Settings: settings, URL: payments.url})
	n.run(n.job("foreign", "work", in("growth")), "no")
	n.run(n.job("later", "work", in("payments")), "no")
	n.run(chosen, "no")
	payments.hears(t, "failed later", "failed chosen")
}
