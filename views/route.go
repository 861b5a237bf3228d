package views

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/static"
)

// Route is an address of the portal and what it asks of a visitor. The server guards it with
// Allows, and Action shows its button by the same call, so the two cannot disagree.
type Route struct {
	Method  string
	Pattern string // As Gin reads it: "/jobs/:id".
	Needs   []rbac.Permission

	BodyLimit int64 // In bytes. Zero means 1 MiB.
}

// What a route may need in place of a permission.
const (
	Anyone  rbac.Permission = "anyone"
	AnyUser rbac.Permission = "any user"
)

func get(pattern string, needs ...rbac.Permission) Route {
	return Route{Method: http.MethodGet, Pattern: pattern, Needs: needs}
}

func post(pattern string, needs ...rbac.Permission) Route {
	return Route{Method: http.MethodPost, Pattern: pattern, Needs: needs}
}

// Allows reports whether the viewer has all that the route needs. One that declares nothing allows nobody.
func (r Route) Allows(viewer *Viewer) bool {
	for _, need := range r.Needs {
		if need == rbac.AgentManage && viewer.NoAgents {
			return false
		}
		if need != Anyone && (!viewer.SignedIn() || need != AnyUser && !viewer.Principal.Can(need)) {
			return false
		}
	}
	return len(r.Needs) > 0
}

// AllowsIn is Allows for something of one group.
func (r Route) AllowsIn(viewer *Viewer, group string) bool {
	return r.Allows(viewer) && viewer.Principal.GroupsFor(r.Needs...).Has(group)
}

// allowsEverywhere is Allows for something that concerns all groups.
func (r Route) allowsEverywhere(viewer *Viewer) bool {
	return r.Allows(viewer) && viewer.Principal.GroupsFor(r.Needs...).All()
}

// Changes reports whether the route changes something, which a read-only node refuses.
// Signing in and out stay possible there.
func (r Route) Changes() bool {
	return r.Method != http.MethodGet && r.Pattern != SignInRoute.Pattern && r.Pattern != SignInByLinkRoute.Pattern && r.Pattern != SignOutRoute.Pattern
}

// Link is a route with its blanks filled in.
type Link struct {
	Route
	path  string
	query url.Values

	groups     []string // Those of what it leads to, in each of which the viewer needs the route's permissions.
	everywhere bool     // It concerns all groups.
}

// To fills in the route's path parameters, in order.
func (r Route) To(params ...any) Link {
	segments := strings.Split(r.Pattern, "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, ":") {
			segments[i], params = url.PathEscape(fmt.Sprint(params[0])), params[1:]
		}
	}
	return Link{Route: r, path: strings.Join(segments, "/")}
}

// In says which groups the link's subject is in, so that it is drawn only for those whom it allows there.
func (l Link) In(groups ...string) Link {
	l.groups = groups
	return l
}

// InAllGroups is In for a subject that concerns every group.
func (l Link) InAllGroups() Link {
	l.everywhere = true
	return l
}

// allowed reports whether following the link would get past its guard and its service's check of groups.
func (l Link) allowed(ctx context.Context) bool {
	viewer := ViewerOf(ctx)
	if l.everywhere {
		return l.allowsEverywhere(viewer)
	}
	return l.Allows(viewer) && !slices.ContainsFunc(l.groups, func(group string) bool { return !l.AllowsIn(viewer, group) })
}

// With sets a query parameter. An empty value removes it.
func (l Link) With(name string, value any) Link {
	query := url.Values{}
	for other, values := range l.query {
		if other != name {
			query[other] = values
		}
	}
	if text := fmt.Sprint(value); text != "" {
		query.Set(name, text)
	}
	l.query = query
	return l
}

// WithQuery replaces the whole query.
func (l Link) WithQuery(query url.Values) Link {
	l.query = query
	return l
}

// URL gives the link under the portal's base path.
func (l Link) URL(ctx context.Context) string {
	address := ViewerOf(ctx).BasePath + l.path
	if len(l.query) > 0 {
		address += "?" + l.query.Encode()
	}
	return address
}

// here links to the page being drawn, with its query.
func here(ctx context.Context) Link {
	viewer := ViewerOf(ctx)
	return Link{Route: viewer.Route, path: strings.TrimPrefix(viewer.URL.EscapedPath(), viewer.BasePath), query: viewer.URL.Query()}
}

func can(ctx context.Context, route Route) bool { return route.Allows(ViewerOf(ctx)) }

// AssetRoute serves styles, scripts and the font.
var AssetRoute = get("/static/:version/*file", Anyone)

func asset(ctx context.Context, file string) string {
	return ViewerOf(ctx).BasePath + "/static/" + static.Version() + "/" + file
}
