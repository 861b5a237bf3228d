package handlers_test

import (
	"context"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func TestTheJobFormSaysWhichSecretsSavingRemoves(t *testing.T) {
	t.Parallel()
	type login struct {
		Password job.Secret `json:"password"`
	}
	const warning = "secret “password”, so saving removes it"
	opened := testserver.Open(t)
	old := portaltest.Start(t, portaltest.Options{Stores: opened, Definitions: []job.Definition{
		job.NewHandler("login", "", func(context.Context, login) error { return nil }),
	}})
	deployed := portaltest.Start(t, portaltest.Options{Stores: opened, Node: "node-2", Definitions: []job.Definition{
		job.NewHandler("login", "", func(context.Context, struct{}) error { return nil }),
	}})
	form := "/jobs/" + old.AddJob("sign in", "login", params.Values{"password": "hunter22"}).ID.String() + "/edit"

	editor := signedIn(t, old, rbac.Editor)
	editor.get(form).says("sign in").omits(warning)
	editor.get(form + "?handler=demo.noop").says(warning)
	editor.on(deployed).get(form).says(warning).omits("hunter22")
}
