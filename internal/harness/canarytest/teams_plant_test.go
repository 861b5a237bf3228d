package canarytest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
)

const ownGroup = "payments"

// waitsForCancel gives a team an execution that is under way.
func waitsForCancel() job.Definition {
	return job.NewHandler("waits", "Waits until it is cancelled", func(ctx context.Context, _ struct{}) error {
		<-ctx.Done()
		return ctx.Err()
	})
}

// team is a group with one of everything that a group can have.
type team struct {
	group string
	// words are its names and texts. masked is the one that only its editors see.
	words  []string
	masked string
	// ids are by the segment of an address that comes before them.
	ids            map[string][]string
	plain, deleted string // Jobs.
	running        string // An execution.
	taskKey        string // Of a task that waits.
}

func (t *team) allIDs() []string {
	return slices.Concat(t.ids["jobs"], t.ids["executions"], t.ids["backfills"])
}

// addJob makes a job that has a canary for its name, and is in the pool that all teams share.
func (t *team) addJob(admin *visitor, handler string, params, more object) (id string) {
	whole := definition(t.word(admin), handler, params)
	whole["group"], whole["description"], whole["owner"], whole["pool"] = t.group, t.word(admin), t.word(admin), "shared"
	for name, value := range more {
		whole[name] = value
	}
	id = admin.create("/jobs", whole)
	t.ids["jobs"] = append(t.ids["jobs"], id)
	return id
}

func (t *team) word(admin *visitor) string {
	t.words = append(t.words, admin.flock.plant(everyone, fmt.Sprint("word ", len(t.words), " of ", t.group)))
	return t.words[len(t.words)-1]
}

func after(id, when string) object {
	return object{"schedule": object{"kind": "after", "jobs": []string{id}, "when": when}}
}

func plantTeam(admin *visitor, group string) *team {
	t := &team{group: group, words: []string{group}, ids: map[string][]string{}}
	post := func(path string, body any) object { return admin.must(http.MethodPost, path, body) }
	t.masked = t.word(admin)
	yearly := object{"schedule": object{"kind": "cron", "cron": "0 9 1 1 *", "calendar": "shared", "on_day_off": "next"}}
	t.plain = t.addJob(admin, "careless", object{"key": "a secret key", "note": t.masked}, nil)
	step := t.addJob(admin, "demo.fail", object{"message": t.word(admin)}, after(t.plain, "failed"))
	fanned := t.addJob(admin, "demo.fail", object{}, object{"fan_out": object{"items": []string{t.word(admin)}}})
	scheduled := t.addJob(admin, "demo.noop", object{}, yearly)
	t.deleted = t.addJob(admin, "demo.noop", object{}, nil)
	waits := t.addJob(admin, "waits", object{}, nil)
	for _, id := range []string{t.plain, step, scheduled} {
		post("/jobs/"+id+"/enable", nil)
	}
	post("/jobs/"+fanned+"/disable", object{"reason": t.word(admin)})
	post("/jobs/"+t.plain+"/run", nil)
	post("/jobs/"+t.deleted+"/run", nil)
	whole := post("/jobs/"+fanned+"/run", nil)["id"].(string)
	t.ids["backfills"] = []string{admin.create("/jobs/"+scheduled+"/backfill", object{"from": "2021-01-01T00:00:00Z", "to": "2021-02-01T00:00:00Z"})}
	t.ids["freezes"] = []string{admin.create("/freezes", object{
		"groups": []string{group}, "from": "2999-01-01T00:00:00Z", "until": "2999-01-02T00:00:00Z", "reason": t.word(admin),
	})}
	t.running = post("/jobs/"+waits+"/run", nil)["id"].(string)

	for _, id := range t.ids["jobs"] {
		testserver.Eventually(admin.t, "each job has run", func() bool {
			runs := admin.list("/executions?job_id=" + id)
			return len(runs) == 1 && (runs[0]["finished_at"] != nil || id == waits && runs[0]["status"] == "RUNNING")
		})
		t.ids["executions"] = append(t.ids["executions"], admin.list("/executions?job_id=" + id)[0]["id"].(string))
	}
	t.ids["executions"] = append(t.ids["executions"], admin.list("/executions/" + whole + "/parts")[0]["id"].(string))
	t.addTasks(admin)
	admin.must(http.MethodDelete, "/jobs/"+t.deleted, nil)
	return t
}

// stored gives the rows that the team has in the tables that only a person's act can change.
func (t *team) stored(admin *visitor) (found []string) {
	marks := append(t.allIDs(), t.group)
	for _, table := range []string{"jobs", "job_versions", "executions", "parts", "queue", "runs", "backfills", "freezes", "log_lines"} {
		var rows []map[string]any
		admin.portal.Must(admin.portal.Stores.DB.Table("belfry_" + table).Find(&rows).Error)
		for _, row := range rows {
			delete(row, "revision") // It moves when a job of any group comes to follow this one.
			text := fmt.Sprint(table, row)
			if !strings.Contains(text, ownGroup) && slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) }) {
				found = append(found, text)
			}
		}
	}
	return found
}

// changesSince gives the rows that the team has lost or gained.
func (t *team) changesSince(admin *visitor, before []string) []string {
	now := t.stored(admin)
	return slices.DeleteFunc(slices.Concat(before, now), func(row string) bool { return slices.Contains(before, row) && slices.Contains(now, row) })
}
