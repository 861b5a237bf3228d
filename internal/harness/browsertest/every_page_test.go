//go:build integration

package browsertest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

var notPages = map[string]string{
	"/login":               "it is for those who are not signed in",
	"/setup":               "it is for those who are not signed in",
	"/login/link":          "it is for those who are not signed in",
	"/login/oidc":          "it leads to the provider",
	"/login/oidc/callback": "it leads on from the provider",
	"/executions.csv":      "it is a download",
	"/jobs/export":         "it is a download",
	"/schedules/preview":   "it is a part of the job form",
	"/executions/:id/attempts/:attempt/lines":   "it is a part of an execution's page",
	"/executions/:id/attempts/:attempt/stream":  "it is a part of an execution's page",
	"/executions/:id/attempts/:attempt/log.txt": "it is a download",
}

// everyPage gives the address of each page, in an installation that has one of everything.
func (c *cluster) everyPage() map[string]string {
	// Were it to run, a number could change between a page and its list.
	_, err := c.Scheduler.DisableJob(c.As("dana"), c.systemJob().ID, scheduler.Pause{})
	c.Must(err)
	paused := c.enabled(c.edited(c.AddJob(c.name("job"), "demo.flaky", nil)))
	failed := c.Run(c.enabled(c.AddJob(c.name("job"), "demo.fail", map[string]any{"message": "refused"})).ID)
	c.Run(c.job().ID)
	gone, agent, user, secret := c.deleted(c.job()), c.agent(true), c.user(), c.secret()
	c.jobOf(agent)
	c.token()
	_, err = c.Scheduler.DisableJob(c.As("dana"), paused.ID, scheduler.Pause{Reason: "stocktaking"})
	c.Must(err)
	pages := map[string]string{
		"/handlers/:key":                     "/handlers/demo.fail",
		"/jobs/enable":                       at("/jobs/enable?id=%s", paused.ID),
		"/jobs/disable":                      "/jobs/disable?all=true",
		"/jobs/delete":                       "/jobs/delete?all=true",
		"/jobs/undelete":                     at("/jobs/undelete?id=%s", gone.ID),
		"/jobs/:id/versions/:number/restore": at("/jobs/%s/versions/1/restore", paused.ID),
		"/executions/:id":                    at("/executions/%s", failed.ID),
		"/alerts/channels/:id/edit":          at("/alerts/channels/%s/edit", c.channel().ID),
		"/roles/edit":                        "/roles/edit?role=" + c.role(),
	}
	add := func(id any, patterns string) {
		for pattern := range strings.FieldsSeq(patterns) {
			pages[pattern] = strings.Replace(pattern, ":id", at("%v", id), 1)
		}
	}
	add("", "/ /jobs /jobs/new /jobs/import /jobs/timeline /executions /executions/clear /nodes /handlers /agents /agents/new /alerts /alerts/channels/new")
	add("", "/secrets /secrets/new /users /users/new /users/tokens /roles /roles/new /audit /account")
	add(paused.ID, "/jobs/:id /jobs/:id/edit /jobs/:id/why /jobs/:id/versions /jobs/:id/disable /jobs/:id/pause /jobs/:id/run-with-params")
	add(c.backfilling().JobID, "/jobs/:id/backfill /jobs/:id/backfills")
	add(agent.ID, "/agents/:id /agents/:id/edit /agents/:id/bind")
	run := c.failedRun()
	add(run.RootID, "/executions/:id/run /executions/:id/resume")
	add(secret.ID, "/secrets/:id /secrets/:id/edit")
	add(c.mapping().ID, "/users/mappings /users/mappings/new /users/mappings/:id/edit")
	c.failedTask()
	c.waitingTask()
	add("", "/tasks /tasks/retry /tasks/cancel")
	add("", "/calendars /calendars/new")
	add(c.calendarInUse().ID, "/calendars/:id /calendars/:id/edit /calendars/:id/holidays")
	add("", "/pools /pools/new /freezes /freezes/new")
	add(c.groupLimit().ID, "/group-limits /group-limits/new /group-limits/:id/edit")
	add(c.pool().ID, "/pools/:id /pools/:id/edit")
	add(c.freeze(0).ID, "/freezes/:id/edit")
	add(user.ID, "/users/:id/roles /users/:id/password")
	add(c.serviceAccount().ID, "/users/:id/tokens /users/service-accounts/new")
	return pages
}

// findings calls a function in the page that gives a list of what is wrong, and fails the test for each.
func (b *tab) findings(function string, args ...any) {
	b.t.Helper()
	var found []string
	must(b.t, json.Unmarshal([]byte(b.eval(`async (...args) => JSON.stringify(await (`+function+`)(...args))`, args...)), &found))
	for _, finding := range found {
		b.t.Error(finding)
	}
}

// strayWords finds what is not the user's words, outside what the page sets as code.
const strayWords = `(page, chinese) => {
	const main = page.querySelector("main").cloneNode(true);
	for (const code of main.querySelectorAll("code, pre, textarea, .code, .code-block, .font-mono, #log, datalist")) code.remove();
	const texts = [...main.querySelectorAll("[placeholder], [aria-label]")].map((element) => element.placeholder ?? element.ariaLabel ?? "");
	for (const walker = page.createTreeWalker(main, NodeFilter.SHOW_TEXT); walker.nextNode(); ) texts.push(walker.currentNode.data);
	const stray = [/<nil>|%!\w/, /\b(monitor|system):\w+:\w+/, /\s--[a-z]/, /\b(?!xxl_|sys_)[a-z]+_[a-z_]+\b/, /\b(schedule|params)\.[a-z]/i, /(?<!(xecution|执行) ?)\b\d{17,}\b/];
	if (chinese) stray.push(/\b[a-z]+ [a-z]+ [a-z]+\b/);
	// The handler of invoices is the test's own, and has no Chinese.
	return texts.filter((text) => !/invoices/i.test(text) && stray.some((pattern) => pattern.test(text))).map((text) => "it says " + text);
}`

const fetchPage = `async (address, options) => new DOMParser().parseFromString(await (await fetch(address, options)).text(), "text/html")`

// rules are what every page keeps, each as a function that gives what is wrong with the open one.
var rules = map[string]string{
	"speaks the user's words": `() => (` + strayWords + `)(document, false)`,
	"speaks Chinese": `async () => {
		const page = await (` + fetchPage + `)(location.href, { headers: { "Accept-Language": "zh" } });
		return page.documentElement.lang === "zh-CN" ? (` + strayWords + `)(page, true) : ["it is not in Chinese"];
	}`,
	"has numbers that equal their lists": `async () => {
		const wrong = [];
		for (const link of document.querySelectorAll("main a[href]")) {
			const numbers = link.textContent.match(/(?<![\w-])\d+(?![\w:-])/g) ?? [];
			if (!["/jobs", "/executions", "/tasks", "/users"].includes(link.pathname) || numbers.length === 0 || link.closest("svg")) continue;
			const rows = (await (` + fetchPage + `)(link.href)).querySelectorAll("tbody tr").length;
			if (!numbers.includes(String(rows))) wrong.push(link.textContent + " leads to " + rows + " rows");
			sessionStorage.numbers = Number(sessionStorage.numbers ?? 0) + 1;
		}
		return wrong;
	}`,
	"gives status as icon and word": `() => [...document.querySelectorAll(".badge:is(.tone-good, .tone-bad, .tone-warn)")]
		.filter((badge) => !badge.querySelector(".icon") || !badge.textContent.trim()).map((badge) => badge.outerHTML)`,
	"lets Back restore no input": `() => [...document.querySelectorAll("main :is(input:not([type=hidden]), select, textarea)")]
		.filter((input) => input.autocomplete !== "off" && input.form?.autocomplete !== "off").map((input) => input.outerHTML)`,
	"shows no list under filters that it refuses": `async () => {
		const to = document.getElementById("filter-to");
		if (!to) return [];
		[document.getElementById("filter-from").value, to.value] = ["2020-01-02", "2020-01-01"];
		const swapped = new Promise((resolve) => to.form.addEventListener("htmx:after:swap", resolve));
		to.dispatchEvent(new Event("input", { bubbles: true }));
		await swapped;
		const list = document.querySelector(to.form.getAttribute("hx-target"));
		return list.innerText.trim() === "To: must be later than the start of the range" ? [] : [list.innerText];
	}`,
}

func TestEveryPageIsTrueSpeaksTheUsersWordsAndHasAWayOn(t *testing.T) {
	c := startCluster(t)
	b := c.visit(rbac.Admin)
	pages := c.everyPage()
	for _, route := range covered(c, http.MethodGet, pages, notPages) {
		b.subtest(route.Pattern, func(t *testing.T) {
			b.open(pages[route.Pattern])
			if status := b.eval(`() => performance.getEntriesByType("navigation")[0].responseStatus`); status != "200" {
				t.Fatalf("its status is %s", status)
			}
			for name, rule := range rules {
				b.findings(`async (name) => (await (`+rule+`)()).map((finding) => "it must be a page that " + name + ": " + finding)`, name)
			}
			if strings.Contains(route.Pattern, ":") {
				b.findings(`async (address) => {
					const page = await (`+fetchPage+`)(address);
					return page.title.startsWith("Not found") && page.querySelector("main a[href]") ? [] : [address + " has no way on"];
				}`, pathParameter.ReplaceAllString(route.Pattern, "987"))
			}
		})
	}
	if b.eval(`() => sessionStorage.numbers > 3`) != "true" {
		t.Error("hardly a number was held to its list")
	}
}

var pathParameter = regexp.MustCompile(`:\w+`)

func TestEveryPageHidesWhatARoleMayNotDo(t *testing.T) {
	c := startCluster(t)
	c.AddUser("first", rbac.Admin)
	pages := c.everyPage()
	roles, err := c.Access.Roles(t.Context())
	must(t, err)
	for _, role := range roles {
		if !role.BuiltIn || role.Name == rbac.Admin {
			continue
		}
		viewer := &views.Viewer{Principal: rbac.Principal{Name: role.Name, Permissions: role.Permissions}}
		refused := map[string][]string{}
		routes, _ := c.Server.Routes()
		for _, route := range routes {
			if !route.Allows(viewer) {
				refused[route.Method] = append(refused[route.Method], "^"+pathParameter.ReplaceAllString(route.Pattern, `\d+`)+"$")
			}
		}
		b := c.visit(role.Name)
		for _, route := range covered(c, http.MethodGet, pages, notPages) {
			if route.Allows(viewer) {
				b.findings(`async (address, refused) => {
					const page = await (`+fetchPage+`)(address);
					return [["href", "GET"], ["hx-post", "POST"]].flatMap(([attribute, method]) => [...page.querySelectorAll("[" + attribute + "]")]
						.map((element) => new URL(element.getAttribute(attribute), location).pathname)
						.filter((path) => refused[method].some((pattern) => path.match(pattern))).map((path) => address + " offers " + path));
				}`, pages[route.Pattern], refused)
			}
		}
	}
}
