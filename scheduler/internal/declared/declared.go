// Package declared is what package job's definitions say, with their type parameters erased and
// nothing checked yet. It lets the registry read them without job exporting their insides.
package declared

import (
	"context"
	"reflect"

	"github.com/belfry/belfry/scheduler/internal/definition"
)

// Set gathers definitions.
type Set struct {
	Handlers   []*Handler
	SystemJobs []*SystemJob
	Middleware []Middleware
}

// Middleware wraps a handler.
type Middleware = func(ctx context.Context, next func(context.Context) error) error

// Handler is a call of job.NewHandler.
type Handler struct {
	Key, Description string
	Function         any // The author's own, for its name.
	ParamsType       reflect.Type
	Call             func(ctx context.Context, params any) error
	Formerly         []string
	Middleware       []Middleware
	Checks           []Check
	Tool, Markdown   bool
	Command          Fingerprint // Of the declared command that it runs.
	// Everywhere, if set, gives the items of a fan-out to everywhere, which are then not the nodes.
	Everywhere func(ctx context.Context, params map[string]any) []string
}

// Fingerprint holds digests of a command's line, and of the variables and the directory that it sets, if it does.
type Fingerprint struct {
	Line string `json:"line"`
	Env  string `json:"env,omitempty"`
	Dir  string `json:"dir,omitempty"`
}

// Check is a rule about params of one type.
type Check struct {
	ParamsType reflect.Type
	Call       func(params any) error
}

// SystemJob is a call of a handler's SystemJob method.
type SystemJob struct {
	Definition definition.Definition // Without its handler and params, which the registry fills in.
	Handler    *Handler
	Params     any
	Disabled   bool
	// Placeholders says that the params are templates. Otherwise they are sent as they are written.
	Placeholders bool
}
