package canarytest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/views"
)

// site is every address that answers a GET, by the pattern of its route.
type site map[string][]string

// blank is a parameter in the pattern of a page or of an API call, with the segment that says what it names.
var blank = regexp.MustCompile(`([\w-]+)/(:\w+|\{\w+\})`)

// survey finds the routes of the portal and the API, and fills in their blanks with all that exists.
func survey(admin *visitor) site {
	idsOf := func(field string, lists ...string) (ids []string) {
		for _, list := range lists {
			for _, item := range admin.list(list) {
				ids = append(ids, item[field].(string))
			}
		}
		return ids
	}
	serviceAccount := admin.create("/users", object{"name": "script", "grants": []object{{"role": "support"}}})
	known := map[string][]string{
		"jobs": idsOf("id", "/jobs?limit=1000", "/jobs?state=deleted"), "executions": idsOf("id", "/executions?limit=1000"),
		"agents": idsOf("id", "/agents"), "secrets": idsOf("id", "/secrets"), "handlers": idsOf("key", "/handlers"),
		"channels": idsOf("id", "/alert-channels"), "alert-channels": idsOf("id", "/alert-channels"),
		"pools": idsOf("id", "/pools"), "freezes": idsOf("id", "/freezes"),
		"group-limits": idsOf("id", "/group-limits"),
		"mappings":     idsOf("id", "/claim-mappings"), "claim-mappings": idsOf("id", "/claim-mappings"),
		"backfills": idsOf("id", "/backfills"),
		"calendars": idsOf("id", "/calendars"),
		"users":     {"1", "2", serviceAccount}, "roles": {"auditor"}, "tokens": idsOf("id", "/tokens"),
		"attempts": {"1"}, "versions": {"1", "2"},
	}
	fanned := admin.list("/executions?job_id=" + idsOf("id", "/jobs?search=fanned")[0])[0]["id"].(string)
	known["executions"] = append(known["executions"], idsOf("id", "/executions/"+fanned+"/parts")...)
	found := site{}
	for _, pattern := range patterns(admin) {
		found[pattern] = fillIn(pattern, known)
		if len(found[pattern]) == 0 {
			admin.t.Errorf("this test plants nothing that %s could show", pattern)
		}
	}
	found["/jobs"] = append(found["/jobs"], "/jobs?state=deleted")
	found["/tasks"] = append(found["/tasks"], "/tasks?state=failed", "/tasks?q=task-")
	return found
}

func patterns(admin *visitor) []string {
	all := []string{"/metrics", "/readyz"}
	routes, _ := admin.portal.Server.Routes()
	for _, route := range routes {
		if route.Method == http.MethodGet && !slices.Contains(route.Needs, views.Anyone) {
			all = append(all, route.Pattern)
		}
	}
	var description struct{ Paths map[string]map[string]any }
	_, text := admin.call(http.MethodGet, "/openapi.json", nil)
	admin.portal.Must(json.Unmarshal([]byte(text), &description))
	for path, methods := range description.Paths {
		if methods["get"] != nil {
			all = append(all, api+path)
		}
	}
	return all
}

func fillIn(pattern string, known map[string][]string) (addresses []string) {
	match := blank.FindStringSubmatch(pattern)
	if match == nil {
		return []string{pattern}
	}
	for _, value := range known[match[1]] {
		addresses = append(addresses, fillIn(strings.Replace(pattern, match[0], match[1]+"/"+value, 1), known)...)
	}
	return addresses
}

// crawl reads every address, and gives the patterns of which none could be read.
func (v *visitor) crawl(s site) (unread []string) {
	for _, pattern := range slices.Sorted(maps.Keys(s)) {
		read := false
		for _, address := range s[pattern] {
			status, _ := v.send(http.MethodGet, address+neededQueries[pattern], "")
			if status == http.StatusForbidden {
				break
			}
			read = read || status == http.StatusOK
		}
		if !read {
			unread = append(unread, pattern)
		}
	}
	return unread
}

// neededQueries are for the routes that show nothing without one.
var neededQueries = map[string]string{
	"/jobs/enable":             "?all=true",
	"/jobs/disable":            "?all=true",
	"/jobs/delete":             "?all=true",
	"/jobs/undelete":           "?all=true&state=deleted",
	"/roles/edit":              "?role=auditor",
	api + "/jobs/{id}/explain": "?at=2020-01-01T00:00:00Z",
}

// act makes the calls that answer with a job, an execution or a plan. Most roles are refused some.
func (v *visitor) act(admin *visitor) {
	id := admin.list("/jobs?search=plain")[0]["id"].(string)
	execution := admin.list("/executions?job_id=" + id)[0]["id"].(string)
	for _, path := range []string{"/jobs/" + id + "/enable", "/jobs/" + id + "/disable", "/jobs/" + id + "/run", "/executions/" + execution + "/run-again"} {
		v.call(http.MethodPost, path, nil)
	}
	v.call(http.MethodPost, "/tasks", object{"handler": "http.request", "params": object{"url": "http://belfry.invalid/"}, "key": "task-request"})
	// A plan compares a file with the stored job, so it could show the stored side.
	v.call(http.MethodPost, "/import?dry_run=true", object{"version": 2, "jobs": []object{definition("plain", "demo.noop", object{})}})
	v.call(http.MethodPost, "/import?dry_run=true", object{"version": 2, "jobs": []object{definition("plain", "http.request", object{"url": "http://belfry.invalid/"})}})
	for _, j := range []object{definition("plain", "demo.noop", object{}), definition("plain", "http.request", object{"url": "http://belfry.invalid/"})} {
		body := applying(j, "default")
		body["dry_run"] = true
		v.call(http.MethodPost, "/apply", body)
	}
}

// applying is the body of a call that applies a file of one job.
func applying(job object, groups ...string) object {
	file, _ := json.Marshal(object{"version": 2, "jobs": []object{job}})
	return object{"groups": groups, "files": []object{{"name": "jobs.yaml", "content": string(file)}}}
}

// database gives every value of every table.
func database(admin *visitor) map[string]string {
	db := admin.portal.Stores.DB
	tables, err := db.Migrator().GetTables()
	admin.portal.Must(err)
	contents := map[string]string{}
	// The log of migrations holds no text, and has the only column of a type that GORM cannot read into a map.
	for _, table := range slices.DeleteFunc(tables, func(table string) bool { return table == "belfry_migrations" }) {
		var rows []map[string]any
		admin.portal.Must(db.Table(table).Find(&rows).Error)
		contents[table] = fmt.Sprintf("%s", rows)
	}
	return contents
}
