package canarytest

import (
	"html"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/job"
)

// company has two teams, which share a calendar, a pool and their handlers.
type company struct {
	admin       *visitor
	own, theirs *team
	shared      map[string][]string
	routes      []route
}

func newCompany(t *testing.T) company {
	t.Parallel()
	portal := portaltest.Start(t, portaltest.Options{ProcessLog: io.Discard, Definitions: []job.Definition{careless(&record{}), waitsForCancel()}})
	admin := newVisitor(t, portal, newFlock(), rbac.Role{Name: rbac.Admin, Permissions: rbac.Permissions()})
	c := company{admin: admin, routes: everyRoute(admin), shared: map[string][]string{
		"calendars": {admin.create("/calendars", object{"name": "shared", "known_until": "2020-01-01"})},
		"pools":     {admin.create("/pools", object{"name": "shared", "limit": 10})},
		"handlers":  {"careless", "demo.fail"},
		"nodes":     {admin.list("/nodes")[0]["id"].(string)},
	}}
	c.own, c.theirs = plantTeam(admin, ownGroup), plantTeam(admin, admin.flock.plant(everyone, "the other group"))
	return c
}

func (c company) routesThat(keep func(route) bool) []route {
	return slices.DeleteFunc(slices.Clone(c.routes), func(r route) bool { return !keep(r) })
}

func reads(r route) bool { return r.method == http.MethodGet }

func (c company) theirMarks() []string { return append(c.theirs.allIDs(), c.theirs.words...) }

func TestAPersonOfAnotherGroupLearnsAndChangesNothing(t *testing.T) {
	c := newCompany(t)
	// One workflow crosses the groups, so that the pages of one's own steps could tell of the others.
	follower := c.theirs.addJob(c.admin, "demo.noop", object{}, after(c.own.plain, "succeeded"))
	c.admin.must(http.MethodPost, "/jobs/"+follower+"/enable", nil)
	person, before := newMember(c.admin, "pat", rbac.Grant{Role: rbac.Admin, Groups: []string{ownGroup}}), c.theirs.stored(c.admin)

	atHome := person.walk(c.routesThat(reads), c.own, c.shared)
	for _, word := range c.own.words {
		if !slices.ContainsFunc(atHome, func(a answer) bool { return strings.Contains(a.text, word) }) {
			t.Errorf("the person cannot read %s of their own group", word)
		}
	}
	c.checkCounts(person)
	abroad := person.walk(c.routes, c.theirs, c.shared)
	for _, leak := range learnt(append(atHome, abroad...), c.theirMarks()) {
		t.Error(leak)
	}
	for _, a := range abroad {
		if a.namesOwn(c.theirs) && a.status != http.StatusNotFound {
			t.Errorf("%s %s: status %d, and not 404. If it needs a body, give it one in requestsAt", a.method, a.address, a.status)
		}
	}
	for _, row := range c.theirs.changesSince(c.admin, before) {
		t.Errorf("the other group has lost or gained %s", row)
	}
	if made := c.admin.list("/jobs?search=intruder"); len(made) > 0 {
		t.Errorf("a job was put into the other group, or after one of its jobs: %v", made)
	}
	if state := c.admin.list("/nodes")[0]["state"]; state != "up" {
		t.Errorf("the node that both groups use is %s", state)
	}
}

// checkCounts looks at the numbers, in which no canary would show.
func (c company) checkCounts(person *visitor) {
	for address, want := range map[string]string{
		"/metrics":     `belfry_jobs{state="enabled"} 3`,
		api + "/pools": `"jobs":5`,
	} {
		if _, text := person.send(http.MethodGet, address, ""); !strings.Contains(text, want) {
			person.t.Errorf("%s lacks %s:\n%s", address, want, text)
		}
	}
}

func TestAPersonWhoOnlySeesAGroupIsRefusedAndShownNoButton(t *testing.T) {
	c := newCompany(t)
	person := newMember(c.admin, "sam", rbac.Grant{Role: rbac.Admin, Groups: []string{ownGroup}}, rbac.Grant{Role: rbac.Support, Groups: []string{c.theirs.group}})
	before := c.theirs.stored(c.admin)
	if _, own := person.call(http.MethodGet, "/jobs/"+c.own.plain, nil); !strings.Contains(own, c.own.masked) {
		t.Errorf("a param is masked where the person may edit: %s", own)
	}

	answers := person.walk(c.routes, c.theirs, c.shared)
	for _, leak := range learnt(answers, []string{c.theirs.masked}) {
		t.Error(leak)
	}
	refused := map[string]bool{}
	for _, a := range answers {
		isGone := a.status == http.StatusNotFound && strings.Contains(a.address, c.theirs.deleted)
		if a.namesOwn(c.theirs) && !reads(a.route) && a.status != http.StatusForbidden && !isGone {
			t.Errorf("%s %s: status %d, and not 403", a.method, a.address, a.status)
		}
		refused[a.method+" "+a.address] = a.namesOwn(c.theirs) && a.status == http.StatusForbidden
	}
	offers, methods := regexp.MustCompile(`(href|hx-get|hx-post)="([^"?]*)`), map[string]string{"href": "GET ", "hx-get": "GET ", "hx-post": "POST "}
	for _, a := range answers {
		for _, offer := range offers.FindAllStringSubmatch(a.text, -1) {
			if target := methods[offer[1]] + html.UnescapeString(offer[2]); refused[target] {
				t.Errorf("%s offers %s, which is refused", a.address, target)
				delete(refused, target)
			}
		}
	}
	for _, row := range c.theirs.changesSince(c.admin, before) {
		t.Errorf("the other group has lost or gained %s", row)
	}
}

// With the same role for all groups, nothing is scoped. The walk must notice that, or it proves nothing.
func TestTheWalkFindsWhatIsNotScoped(t *testing.T) {
	c := newCompany(t)
	person, before := newMember(c.admin, "al", rbac.Grant{Role: rbac.Editor}), c.theirs.stored(c.admin)
	answers := person.walk(c.routes, c.theirs, c.shared)
	for _, mark := range c.theirMarks() {
		if len(learnt(answers, []string{mark})) == 0 {
			t.Errorf("the walk never read %s", mark)
		}
	}
	if len(c.theirs.changesSince(c.admin, before)) == 0 {
		t.Error("the walk changed nothing")
	}
}
