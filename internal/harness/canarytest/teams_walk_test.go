package canarytest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

// route is a method with the pattern of a page or of an API call.
type route struct{ method, pattern string }

// everyRoute asks the server, so that a route which is added later is walked too. Those that read come first.
func everyRoute(admin *visitor) []route {
	all := []route{{http.MethodGet, "/metrics"}}
	pages, _ := admin.portal.Server.Routes()
	for _, page := range pages {
		if !slices.Contains(page.Needs, views.Anyone) && page.Pattern != views.SignOutRoute.Pattern {
			all = append(all, route{page.Method, page.Pattern})
		}
	}
	var description struct{ Paths map[string]map[string]any }
	_, text := admin.call(http.MethodGet, "/openapi.json", nil)
	admin.portal.Must(json.Unmarshal([]byte(text), &description))
	for path, methods := range description.Paths {
		for method := range methods {
			all = append(all, route{strings.ToUpper(method), api + path})
		}
	}
	slices.SortFunc(all, func(a, b route) int { return strings.Compare(a.order(), b.order()) })
	return all
}

func (r route) order() string { return fmt.Sprint(r.method != http.MethodGet, r.pattern, r.method) }

// namesOwn reports whether the route's first blank is for something that a group has.
func (r route) namesOwn(t *team) bool {
	match := blank.FindStringSubmatch(r.pattern)
	return match != nil && t.ids[match[1]] != nil
}

// request is one way to ask a route.
type request struct{ query, body string }

// requestsAt aims a route at a team in every way that its query or its body can.
func requestsAt(r route, t *team, shared map[string][]string) []request {
	asJSON := func(body object) request {
		encoded, _ := json.Marshal(body)
		return request{body: string(encoded)}
	}
	newJob := func(group string, more object) object {
		whole := definition("intruder", "demo.noop", object{})
		whole["group"] = group
		maps.Copy(whole, more)
		return whole
	}
	taken := object{"name": t.words[2]}
	byName := object{"schedule": object{"kind": "after", "jobs": []object{{"group": t.group, "name": t.words[2]}}}}
	jobs := []object{newJob(t.group, nil), newJob(t.group, taken), newJob(ownGroup, after(t.plain, "finished")), newJob(ownGroup, byName)}
	period := object{"from": "2022-01-01T00:00:00Z", "to": "2022-02-01T00:00:00Z"}
	freeze := object{"groups": []string{t.group}, "until": "2999-01-03T00:00:00Z", "from": "2999-01-01T00:00:00Z"}
	task := object{"handler": "demo.noop", "group": t.group, "key": t.taskKey}

	var requests []request
	switch r.method + " " + strings.TrimPrefix(r.pattern, api) {
	case "POST /jobs", "PUT /jobs/{id}":
		for _, j := range jobs {
			requests = append(requests, asJSON(j))
		}
	case "POST /import":
		for _, j := range jobs {
			file := asJSON(object{"version": 2, "jobs": []object{j}})
			requests = append(requests, file, request{"dry_run=true", file.body})
		}
	case "POST /apply":
		moved := newJob(ownGroup, object{"renamed_from": object{"group": t.group, "name": t.words[2]}})
		for _, j := range append(jobs, moved) {
			requests = append(requests, asJSON(applying(j, ownGroup)), asJSON(applying(j, ownGroup, t.group)))
		}
	case "POST /freezes", "PUT /freezes/{id}":
		requests = []request{asJSON(freeze)}
	case "POST /jobs/{id}/backfill":
		requests = []request{asJSON(period)}
	case "POST /jobs/{id}/run-due-time":
		requests = []request{asJSON(object{"at": period["from"]})}
	case "PUT /jobs/{id}/pause":
		requests = []request{asJSON(object{"reason": "none"})}
	case "POST /tasks":
		requests = []request{asJSON(task), asJSON(object{"handler": "demo.noop", "group": t.group, "key": t.taskKey, "on_conflict": "replace"})}
	case "POST /tasks/batch":
		requests = []request{asJSON(object{"tasks": []object{task}})}
	case "POST /tasks/reschedule":
		requests = []request{asJSON(object{"handler": "demo.noop", "group": t.group, "key": t.taskKey, "at": time.Now().AddDate(2, 0, 0)})}
	case "POST /tasks/retry-all", "POST /tasks/cancel-all":
		requests = []request{asJSON(object{"all": true}), asJSON(object{"group": t.group}), asJSON(object{"key_prefix": "task-"})}
	case "GET /jobs/{id}/explain":
		requests = []request{{query: "at=2021-01-01T09:00:00Z"}}
	}
	switch {
	case requests != nil:
		return requests
	case r.pattern == api+"/tasks/cancel": // A page has the same address.
		return []request{asJSON(task)}
	case strings.HasPrefix(r.pattern, api) && blank.MatchString(r.pattern):
		return []request{{}}
	}

	// A route ignores, or refuses, the inputs that it does not have.
	form := url.Values{
		"job_id": {strings.Join(t.ids["jobs"], " ")}, "job": {t.plain}, "name": {"intruder"}, "group": {t.group}, "groups": {t.group},
		"handler": {"demo.noop"}, "schedule.kind": {"manual"}, "version": {"1"}, "from": {"2999-01-01T00:00"}, "until": {"2999-01-03T00:00"},
		views.CountedAtInput: {fmt.Sprint(time.Now().UnixMilli())},
	}
	if r.method == http.MethodGet {
		form = nil
	}
	queries := []string{""}
	if !blank.MatchString(r.pattern) {
		queries = append(queries, "all=true", "all=true&state=deleted", "state=deleted", "state=failing", "status=FAILED", "sort=next", "span=week",
			"job_id="+t.plain, "id="+t.plain, "copy="+t.plain, "after="+t.plain, "group="+t.group, "q="+t.ids["executions"][0],
			"q="+t.words[2][:6], "search="+t.words[2][:6], "name="+shared["calendars"][0], "schedule.kind=after&schedule.jobs="+t.plain)
	}
	if strings.Contains(r.pattern, "/tasks") {
		queries = append(queries, "q=task-", "key_prefix=task-", "state=waiting", "state=failed", "handler=careless")
	}
	for _, query := range queries {
		if strings.HasPrefix(r.pattern, api) {
			requests = append(requests, request{query: query})
		} else {
			requests = append(requests, request{query, form.Encode()})
		}
	}
	return requests
}

// answer is what one request got.
type answer struct {
	route
	address, sent string
	status        int
	text          string
}

// walk sends every request to the routes, with their blanks filled in from a team's things and from the
// shared ones. A blank of any other kind gets the id 1.
func (v *visitor) walk(routes []route, t *team, shared map[string][]string) (answers []answer) {
	known := maps.Clone(shared)
	maps.Copy(known, t.ids)
	for _, r := range routes {
		for _, match := range blank.FindAllStringSubmatch(r.pattern, -1) {
			if known[match[1]] == nil {
				known[match[1]] = []string{"1"}
			}
		}
		for _, path := range fillIn(r.pattern, known) {
			if strings.HasSuffix(path, "/stream") && strings.Contains(path, t.running) {
				continue // For those who may read it, it has no end.
			}
			for _, request := range requestsAt(r, t, shared) {
				address := strings.TrimSuffix(path+"?"+request.query, "?")
				status, text := v.send(r.method, address, request.body)
				answers = append(answers, answer{r, address, address + request.body, status, text})
			}
		}
	}
	return answers
}

// learnt tells of each of a team's words and ids that an answer has and its request had not.
func learnt(answers []answer, marks []string) (leaks []string) {
	for _, a := range answers {
		for _, mark := range marks {
			if strings.Contains(a.text, mark) && !strings.Contains(a.sent, mark) {
				leaks = append(leaks, fmt.Sprintf("%s %s tells of %s", a.method, a.address, mark))
				break
			}
		}
	}
	return leaks
}

func newMember(admin *visitor, name string, grants ...rbac.Grant) *visitor {
	p := admin.portal
	jar, err := cookiejar.New(nil)
	p.Must(err)
	v := &visitor{t: admin.t, role: name, portal: p, flock: newFlock(), client: &http.Client{Jar: jar}, seen: map[string]bool{}}
	_, v.token, err = p.Access.IssueToken(p.As(name), rbac.NewToken{UserID: p.AddUserWith(name, grants...).ID, Name: "script"})
	p.Must(err)
	v.submit("/login", url.Values{"username": {name}, "password": {portaltest.Password}})
	return v
}
