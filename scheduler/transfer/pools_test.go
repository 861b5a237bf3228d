package transfer_test

import (
	"context"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/transfer"
)

const (
	jobInPool = "version: 2\njobs:\n- {name: load, handler: test.idle, schedule: {kind: manual}, pool: WAREHOUSE}\n"
	itsPool   = "pools:\n  - name: warehouse\n    limit: 4\n"
)

func TestPoolsTravelWithTheirJobs(t *testing.T) {
	s := newSite(t, job.NewHandler("test.idle", "", func(context.Context, struct{}) error { return nil }))
	file := jobInPool + itsPool + "  - {name: unused, limit: 1}\n"
	s.holds(s.text(s.plan(jobInPool, transfer.Options{})), "there is no pool")
	s.holds(s.text(s.plan(file, transfer.Options{})), "is created from the file with a limit of 4")

	editor := authority.With(t.Context(), authority.Authority{Reach: authority.AllGroups(), ListJobs: authority.AllGroups(), AddJobs: authority.AllGroups(), EditJobs: authority.AllGroups()})
	plan, err := transfer.NewPlan(editor, s.Scheduler, strings.NewReader(file), transfer.Options{})
	s.ok(err)
	_, err = plan.Apply(editor, transfer.Choices{})
	s.refused(err, problem.Forbidden, "may not create pools")

	s.apply(file, transfer.Options{})
	if exported := s.export(true); !strings.HasSuffix(exported, itsPool) {
		t.Errorf("the export does not end with its one pool:\n%s", exported)
	}
	s.holds(s.text(s.plan(strings.Replace(file, "limit: 4", "limit: 9", 1), transfer.Options{})), "it stays at 4", "1 unchanged")
}

func TestAFaultyPoolRefusesItsFile(t *testing.T) {
	s := newSite(t)
	for pools, says := range map[string]string{
		"pools: db":                                              "pools must be a list",
		"pools:\n- {name: db}":                                   "limit: must be from 1",
		"pools:\n- {name: db, limit: many}":                      "limit: must be a whole number",
		"pools:\n- {name: db, size: 1}":                          "size: is not a field of a pool",
		"pools:\n- {name: db, limit: 1}\n- {name: DB, limit: 1}": "name: is given twice",
	} {
		_, err := s.try(jobInPool+pools, transfer.Options{})
		s.refused(err, problem.Invalid, says)
	}
}
