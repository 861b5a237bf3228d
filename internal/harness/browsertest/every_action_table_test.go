//go:build integration

package browsertest

import (
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// action says where a change is offered. Its button, or the link to its dialog, is found by its address.
type action struct {
	page     string
	address  string // Its path, with any part of the query that tells it from others.
	tick     bool   // The page's rows are selected first.
	typed    typed
	names    string // What its question must name, if it is destructive.
	warns    string // What its question must say of the consequences.
	conflict typed  // What a colleague saves meanwhile, if it edits something. A %d counts their saves, and | parts a value for each.
}

// typed is what goes into a form, by the inputs' names.
type typed map[string]string

var notActions = map[string]string{
	"/calendars/:id/holidays/preview": "it changes nothing",
	"/calendars/:id/holidays":         "it needs a file first, and has a test of its own",
	"/login":                          "it changes nothing",
	"/login/link":                     "it works only until it has worked once",
	"/logout":                         "it changes nothing",
	"/setup":                          "it works only until it has worked once",
	"/alerts/channels/jobs":           "it is a search",
	"/jobs/import":                    "an upload is judged afresh against its plan each time",
}

func at(format string, args ...any) string { return fmt.Sprintf(format, args...) }

func onJob(j scheduler.Job, act string, a action) action {
	a.page, a.address = at("/jobs/%s", j.ID), at("/jobs/%s/%s", j.ID, act)
	return a
}

func onSelected(j scheduler.Job, query, act, warns string) action {
	return action{page: "/jobs?q=" + j.Name + query, address: "/jobs/" + act, tick: true, names: j.Name, warns: warns}
}

func onUser(u rbac.User, act string, a action) action {
	a.page, a.address, a.names = "/users?q="+u.Name, at("/users/%d/%s", u.ID, act), u.Name
	return a
}

func onForm(path string, mine, theirs typed) action {
	return action{page: path, address: path, typed: mine, conflict: theirs}
}

var everyAction = map[string]func(*cluster) action{
	"/jobs/new": func(c *cluster) action {
		return action{page: "/jobs/new?handler=demo.noop", address: "/jobs/new", typed: typed{"name": c.name("job")}}
	},
	"/jobs/:id/edit": func(c *cluster) action {
		return onForm(at("/jobs/%s/edit", c.job().ID), typed{"description": "mine"}, typed{"description": "theirs %d"})
	},
	"/jobs/:id/enable": func(c *cluster) action { return onJob(c.job(), "enable", action{}) },
	"/jobs/:id/disable": func(c *cluster) action {
		j := c.enabled(c.job())
		return onJob(j, "disable", action{typed: typed{"reason": "mine"}, names: j.Name, warns: "Unfinished executions carry on"})
	},
	"/jobs/:id/pause": func(c *cluster) action {
		return onJob(c.job(), "pause", action{typed: typed{"reason": "mine"}, conflict: typed{"reason": "theirs %d"}})
	},
	"/jobs/:id/delete": func(c *cluster) action {
		j := c.job()
		return onJob(j, "delete", action{names: j.Name, warns: "cancels its unfinished executions"})
	},
	"/jobs/:id/undelete": func(c *cluster) action { return onJob(c.deleted(c.job()), "undelete", action{}) },
	"/jobs/:id/run":      func(c *cluster) action { return onJob(c.job(), "run", action{}) },
	"/jobs/:id/run-with-params": func(c *cluster) action {
		return onJob(c.AddJob(c.name("job"), "billing.invoices", nil), "run-with-params", action{typed: typed{"params.region": "us"}})
	},
	"/jobs/:id/run-due-time": func(c *cluster) action {
		skipped := c.skipped()
		page := at("/jobs/%s/why?at=%s", skipped.JobID, skipped.LastScheduledAt.UTC().Format("2006-01-02T15:04:05"))
		return action{page: page, address: at("/jobs/%s/run-due-time", skipped.JobID)}
	},
	"/jobs/:id/backfill": func(c *cluster) action {
		j := c.job(nightly)
		return action{page: at("/jobs/%s/backfill?from=2020-01-01&to=2020-01-03", j.ID), address: at("/jobs/%s/backfill", j.ID), names: j.Name, warns: "3 due times"}
	},
	"/backfills/:id/cancel": func(c *cluster) action {
		b := c.backfilling()
		return action{page: at("/jobs/%s/backfills", b.JobID), address: at("/backfills/%s/cancel", b.ID), names: "the backfill", warns: "will not run"}
	},
	"/jobs/:id/reset-retries": func(c *cluster) action {
		return onJob(c.edited(c.systemJob()), "reset-retries", action{})
	},
	"/jobs/:id/rewind": func(c *cluster) action { return onJob(c.settledAhead(), "rewind", action{}) },
	"/jobs/rewind": func(c *cluster) action {
		c.settledAhead()
		c.settledAhead()
		return action{page: "/", address: "/jobs/rewind"}
	},
	"/jobs/:id/versions/:number/restore": func(c *cluster) action {
		j := c.edited(c.job())
		return action{page: at("/jobs/%s/versions", j.ID), address: at("/jobs/%s/versions/1/restore", j.ID)}
	},
	"/jobs/enable": func(c *cluster) action { return onSelected(c.job(), "", "enable", "Enable 1 job") },
	"/jobs/disable": func(c *cluster) action {
		return onSelected(c.enabled(c.job()), "", "disable", "Unfinished executions carry on")
	},
	"/jobs/delete": func(c *cluster) action {
		return onSelected(c.job(), "", "delete", "unfinished executions are cancelled")
	},
	"/jobs/undelete": func(c *cluster) action {
		return onSelected(c.deleted(c.job()), "&state=deleted", "undelete", "come back disabled")
	},

	"/executions/clear": func(c *cluster) action {
		e := c.Run(c.job().ID)
		return action{page: at("/executions?job_id=%s", e.JobID), address: "/executions/clear", names: e.JobName, warns: "1 finished execution"}
	},
	"/executions/:id/again": func(c *cluster) action { return onExecution(c.Run(c.job().ID), "again", "", "") },
	"/executions/:id/resume": func(c *cluster) action {
		run := c.failedRun()
		return action{page: at("/executions/%s/run", run.RootID), address: at("/executions/%s/resume", run.RootID), names: run.Steps[1].Name}
	},
	"/executions/:id/cancel": func(c *cluster) action {
		return onExecution(c.Begin(c.slowJob().ID), "cancel", "the execution", "told to stop")
	},
	"/executions/:id/delete": func(c *cluster) action {
		return onExecution(c.Run(c.job().ID), "delete", "This execution", "with its log")
	},

	"/tasks/retry":  func(c *cluster) action { return onTasks(c.failedTask(), "retry", "1 failed task") },
	"/tasks/cancel": func(c *cluster) action { return onTasks(c.waitingTask(), "cancel", "1 waiting task") },

	"/nodes/:id/drain": func(c *cluster) action {
		return action{page: "/nodes", address: at("/nodes/%s/drain", c.secondNode(false)), names: "node-2", warns: "finish"}
	},
	"/nodes/:id/undrain": func(c *cluster) action {
		return action{page: "/nodes", address: at("/nodes/%s/undrain", c.secondNode(true))}
	},

	"/agents/new": func(c *cluster) action {
		return onForm("/agents/new", typed{"name": c.name("agent"), "model": "model", "base_url": c.receiver}, nil)
	},
	"/agents/:id/edit": func(c *cluster) action {
		return onForm(at("/agents/%s/edit", c.agent(true).ID), typed{"model": "mine"}, typed{"model": "theirs-%d"})
	},
	"/agents/:id/enable": func(c *cluster) action {
		id := c.agent(false).ID
		return action{page: at("/agents/%s", id), address: at("/agents/%s/enable", id)}
	},
	"/agents/:id/disable": func(c *cluster) action {
		a := c.agent(true)
		c.jobOf(a)
		return action{page: at("/agents/%s", a.ID), address: at("/agents/%s/disable", a.ID), names: a.Name, warns: "job"}
	},
	"/agents/:id/delete": func(c *cluster) action {
		a := c.agent(true)
		return action{page: at("/agents/%s", a.ID), address: at("/agents/%s/delete", a.ID), names: a.Name, warns: "API key"}
	},
	"/agents/:id/bind": func(c *cluster) action {
		id := c.agent(true).ID
		return action{page: at("/agents/%s", id), address: at("/agents/%s/bind", id), typed: typed{"job": c.jobOf(c.agent(true)).ID.String()}}
	},
	"/agents/:id/unbind/:job": func(c *cluster) action {
		a := c.agent(true)
		j := c.jobOf(a)
		return action{page: at("/agents/%s", a.ID), address: at("/agents/%s/unbind/%s", a.ID, j.ID), names: j.Name, warns: "is disabled"}
	},

	"/alerts/channels/new": func(c *cluster) action {
		// Its alerts go to a page that does not exist, so that they do not count as effects.
		return onForm("/alerts/channels/new", typed{"name": c.name("channel"), "url": c.URL + "/nowhere"}, nil)
	},
	"/alerts/channels/:id/edit": func(c *cluster) action {
		return onForm(at("/alerts/channels/%s/edit", c.channel().ID), typed{"name": c.name("mine")}, typed{"name": "theirs %d"})
	},
	"/alerts/channels/:id/test": func(c *cluster) action {
		return action{page: "/alerts", address: at("/alerts/channels/%s/test", c.channel().ID)}
	},
	"/alerts/channels/:id/delete": func(c *cluster) action {
		channel := c.channel()
		return action{page: "/alerts", address: at("/alerts/channels/%s/delete", channel.ID), names: channel.Name, warns: "waiting"}
	},

	"/calendars/new": func(c *cluster) action {
		return onForm("/calendars/new", typed{"name": c.name("calendar"), "country": "FR"}, nil)
	},
	"/calendars/:id/edit": func(c *cluster) action {
		return onForm(at("/calendars/%s/edit", c.calendar().ID), typed{"working_week": "SAT"}, typed{"known_until": "209%d-12-31"})
	},
	"/calendars/:id/delete": func(c *cluster) action {
		unused := c.calendar()
		return action{page: at("/calendars/%s", unused.ID), address: at("/calendars/%s/delete", unused.ID), names: unused.Name, warns: "No job uses"}
	},

	"/secrets/new": func(c *cluster) action {
		return onForm("/secrets/new", typed{"name": c.name("secret"), "value": "a long secret value", "send_to": c.receiver}, nil)
	},
	"/secrets/:id/edit": func(c *cluster) action {
		return onForm(at("/secrets/%s/edit", c.secret().ID), typed{"groups": "mine"}, typed{"groups": "theirs %d"})
	},
	"/secrets/:id/delete": func(c *cluster) action {
		s := c.secret()
		return action{page: at("/secrets/%s", s.ID), address: at("/secrets/%s/delete", s.ID), names: s.Name, warns: "unfinished execution"}
	},

	"/group-limits/new": func(c *cluster) action {
		return action{page: "/group-limits", address: "/group-limits/new", typed: typed{"group": c.name("group")}}
	},
	"/group-limits/:id/edit": func(c *cluster) action {
		id := c.groupLimit().ID
		return action{page: "/group-limits", address: at("/group-limits/%s/edit", id), typed: typed{"pools": "db"}, conflict: typed{"pools": "db%d"}}
	},
	"/group-limits/:id/delete": func(c *cluster) action {
		limit := c.groupLimit()
		return action{page: "/group-limits", address: at("/group-limits/%s/delete", limit.ID), names: limit.Group, warns: "cannot be undone"}
	},
	"/pools/new": func(c *cluster) action {
		return action{page: "/pools", address: "/pools/new", typed: typed{"name": c.name("pool")}}
	},
	"/pools/:id/edit": func(c *cluster) action {
		id := c.pool().ID
		return action{page: at("/pools/%s", id), address: at("/pools/%s/edit", id), typed: typed{"limit": "7"}, conflict: typed{"limit": "1%d"}}
	},
	"/pools/:id/delete": func(c *cluster) action {
		pool := c.pool()
		return action{page: at("/pools/%s", pool.ID), address: at("/pools/%s/delete", pool.ID), names: pool.Name, warns: "cannot be undone"}
	},

	"/freezes/new": func(*cluster) action {
		return action{page: "/freezes", address: "/freezes/new", typed: typed{"from": "2999-01-01T00:00", "until": "2999-01-02T00:00"}}
	},
	"/freezes/:id/edit": func(c *cluster) action {
		return action{page: "/freezes", address: at("/freezes/%s/edit", c.freeze(0).ID), typed: typed{"reason": "mine"}, conflict: typed{"reason": "theirs %d"}}
	},
	"/freezes/:id/end": func(c *cluster) action {
		f := c.freeze(0)
		return action{page: "/freezes", address: at("/freezes/%s/end", f.ID), names: f.Groups[0], warns: "not caught up"}
	},
	"/freezes/:id/delete": func(c *cluster) action {
		f := c.freeze(time.Hour)
		return action{page: "/freezes", address: at("/freezes/%s/delete", f.ID), names: f.Groups[0], warns: "run as usual"}
	},

	"/users/new": func(c *cluster) action {
		return action{page: "/users", address: "/users/new", typed: typed{"username": c.name("user"), "password": portaltest.Password}}
	},
	"/users/service-accounts/new": func(c *cluster) action {
		return action{page: "/users/tokens", address: "/users/service-accounts/new", typed: typed{"username": c.name("script")}}
	},
	"/users/:id/tokens": func(c *cluster) action {
		address := at("/users/%d/tokens", c.serviceAccount().ID)
		return action{page: address, address: address, typed: typed{"name": c.name("token")}}
	},
	"/users/:id/roles": func(c *cluster) action {
		return onUser(c.user(), "roles", action{typed: typed{"roles": rbac.Editor}, conflict: typed{"roles": "operator|admin"}})
	},
	"/users/:id/password": func(c *cluster) action {
		return onUser(c.user(), "password", action{typed: typed{"password": "a password of mine"}, conflict: typed{"password": "their password %d"}})
	},
	"/users/:id/sign-out": func(c *cluster) action { return onUser(c.user(), "sign-out", action{warns: "tokens keep working"}) },
	"/users/:id/disable":  func(c *cluster) action { return onUser(c.user(), "disable", action{warns: "API tokens end"}) },
	"/users/:id/delete":   func(c *cluster) action { return onUser(c.user(), "delete", action{warns: "API tokens"}) },
	"/users/:id/enable": func(c *cluster) action {
		u := c.user()
		c.Must(c.Access.DisableUser(c.As("dana"), u.ID, 0))
		return action{page: "/users?q=" + u.Name, address: at("/users/%d/enable", u.ID)}
	},
	"/users/tokens/:id/revoke": func(c *cluster) action {
		token := c.token()
		return action{page: "/users/tokens", address: at("/users/tokens/%d/revoke", token.ID), names: token.Name, warns: "stops working"}
	},

	"/users/mappings/new": func(c *cluster) action {
		return action{page: "/users/mappings", address: "/users/mappings/new", typed: typed{"value": c.name("team")}}
	},
	"/users/mappings/:id/edit": func(c *cluster) action {
		return action{page: "/users/mappings", address: at("/users/mappings/%d/edit", c.mapping().ID), typed: typed{"groups": "mine"}, conflict: typed{"groups": "theirs %d"}}
	},
	"/users/mappings/:id/delete": func(c *cluster) action {
		m := c.mapping()
		return action{page: "/users/mappings", address: at("/users/mappings/%d/delete", m.ID), names: m.Value, warns: "takes what it gave away"}
	},

	"/roles/new": func(c *cluster) action {
		return action{page: "/roles", address: "/roles/new", typed: typed{"name": c.name("role")}}
	},
	"/roles/edit": func(c *cluster) action {
		return action{page: "/roles", address: "/roles/edit?role=" + c.role(), typed: typed{"description": "mine"}, conflict: typed{"description": "theirs %d"}}
	},
	"/roles/grant": func(c *cluster) action { return action{page: "/roles", address: "/roles/grant?role=" + c.role()} },
	"/roles/withdraw": func(c *cluster) action {
		return action{page: "/roles", address: "/roles/withdraw?role=" + c.role(rbac.JobList)}
	},
	"/roles/delete": func(c *cluster) action {
		name := c.role()
		return action{page: "/roles", address: "/roles/delete?role=" + name, names: name, warns: "cannot be undone"}
	},

	"/account/password": func(*cluster) action {
		same := portaltest.Password
		return action{page: "/account", address: "/account/password", typed: typed{"current_password": same, "password": same, "again": same}}
	},
	"/account/tokens": func(c *cluster) action {
		return action{page: "/account", address: "/account/tokens", typed: typed{"name": c.name("token")}}
	},
	"/account/tokens/:id/revoke": func(c *cluster) action {
		token := c.token()
		return action{page: "/account", address: at("/account/tokens/%d/revoke", token.ID), names: token.Name, warns: "stops working"}
	},
}

func onExecution(e scheduler.Execution, act, names, warns string) action {
	return action{page: at("/executions/%s", e.ID), address: at("/executions/%s/%s", e.ID, act), names: names, warns: warns}
}

// skipped gives a due time that was skipped, of a job that has no more.
func (c *cluster) skipped() (skipped scheduler.Execution) {
	j := c.enabled(c.slowJob(in("slow", cron("* * * * * *", "UTC"))))
	testserver.Eventually(c.t, "a due time is skipped", func() bool {
		found, err := c.Scheduler.Executions(c.As("dana"), scheduler.ExecutionFilter{JobID: j.ID, Status: scheduler.Skipped, Trigger: job.TriggerSchedule})
		c.Must(err)
		for _, e := range found.Items {
			if e.LastScheduledAt.Second() != 0 { // A time on the minute stands for the whole minute.
				skipped = e
			}
		}
		return skipped.ID != 0
	})
	_, err := c.Scheduler.DisableJob(c.As("dana"), j.ID, scheduler.Pause{})
	c.Must(err)
	return skipped
}

func (c *cluster) settledAhead() scheduler.Job {
	j := c.enabled(c.job())
	c.Must(c.Stores.DB.Exec("UPDATE belfry_marks SET last_due_at = ? WHERE job_id = ?", time.Now().Add(48*time.Hour).UnixMilli(), j.ID).Error)
	return j
}

func (c *cluster) secondNode(drained bool) (id string) {
	nodes, err := c.Scheduler.Nodes(c.t.Context())
	c.Must(err)
	for _, node := range nodes {
		if node.Name == "node-2" {
			id = node.ID
		}
	}
	c.Must(c.Scheduler.DrainNode(c.As("dana"), id, drained))
	return id
}
