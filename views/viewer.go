// Package views draws the portal's pages. It does no I/O.
//
// A page is a templ file that declares its routes (see Route) and draws itself inside Layout, with
// Header, Card, Action, Live, Form and the rest. Wording goes through t and tn, with the Chinese
// in locales/zh. A section of the portal also has a line in navigation.
package views

import (
	"context"
	"net/url"
	"time"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Viewer is who is looking at a page, from where and when.
type Viewer struct {
	Principal rbac.Principal // Zero before signing in.
	Language  schedule.Language
	Zone      *time.Location
	Theme     string // "light", "dark", or empty to follow the system.
	Now       time.Time
	Route     Route
	URL       *url.URL // As requested, with the base path.
	Flash     string   // What the previous request has to say.
	Warning   string   // What the previous request has to warn of.

	BasePath string
	Version  string
	ReadOnly bool
	NoAgents bool // This node has no pages of agents.
	HasTasks bool // It is known only for a whole page.
	SignIn   SignInWays
	Health   scheduler.Health
	Freezes  []scheduler.Freeze // Those that have not ended.
}

type viewerKey struct{}

// WithViewer returns the context that components are rendered with.
func WithViewer(ctx context.Context, viewer *Viewer) context.Context {
	return context.WithValue(ctx, viewerKey{}, viewer)
}

// ViewerOf returns what WithViewer stored.
func ViewerOf(ctx context.Context) *Viewer {
	return ctx.Value(viewerKey{}).(*Viewer)
}

// SignedIn reports whether the viewer is known.
func (v *Viewer) SignedIn() bool { return v.Principal.Name != "" }

// UserID is the viewer's id as a page names it in its requests, or empty before signing in.
func (v *Viewer) UserID() string {
	if !v.SignedIn() {
		return ""
	}
	return v.Principal.Key()
}

// query gives a parameter of the page's own URL.
func query(ctx context.Context, name string) string {
	return ViewerOf(ctx).URL.Query().Get(name)
}
