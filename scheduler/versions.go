package scheduler

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// Version is a job as one change left it. Its params hold no secret.
type Version struct {
	Number     int
	Action     Action
	Actor      string
	At         time.Time
	Note       string // The reason for a disable, or the fields that an edit touched.
	Enabled    bool
	Definition Definition
	Previous   *Definition // Nil for the first.
	// Changes are from Previous. One whose Before and After are alike is in a value that the caller may not see.
	Changes []Difference
	Current bool // The job is defined just so now, secrets and all.
	// SecretsLost is set if the version's secrets are not known: the first release stored it, or another key sealed them.
	SecretsLost bool
	Newer       error // Set if a newer version of Belfry stored it. Definition then has only the parts that are known.
}

// Versions returns a page of a job's versions, newest first. A deleted job keeps its own.
func (s *Scheduler) Versions(ctx context.Context, id ID, limit int, cursor string) (page.Of[Version], error) {
	if err := requireJob(s.store.Session(ctx), id, noSuchJob(id)); err != nil {
		return page.Of[Version]{}, err
	}
	var list page.Of[Version]
	limit, err := pageSize(limit)
	if err != nil {
		return list, err
	}
	through, err := decodeCursor[int](cursor)
	if err != nil {
		return list, err
	}
	if through == nil {
		through = new(math.MaxInt32)
	}
	rows, err := s.store.Session(ctx).JobVersions(id, *through, limit+1)
	if err != nil {
		return list, err
	}
	if len(rows) == 0 {
		return list, noSuchJob(id)
	}
	jobs, err := s.store.Session(ctx).Jobs(id)
	if err != nil || len(jobs) == 0 {
		return list, cmp.Or(err, noSuchJob(id))
	}
	reader := s.readerFor(ctx).in(jobs[0].Group)
	present, err := reader.snapshot(&store.JobVersion{Definition: jobs[0].Definition, Secrets: jobs[0].Secrets, KeepsSecrets: true})
	if err != nil {
		return list, err
	}
	var later snapshot
	for i, row := range rows {
		this, err := reader.snapshot(&row)
		if err != nil {
			return list, err
		}
		if i > 0 {
			list.Items[i-1].Previous = &this.shown.Definition
			list.Items[i-1].Changes = changes(this, later, rows[i-1].Note)
		}
		if i == limit {
			list.Next = encodeCursor(row.Number)
			break
		}
		later = this
		list.Items = append(list.Items, Version{
			Number: row.Number, Action: Action(row.Action), Actor: row.Actor, At: instant(row.ChangedAt), Note: row.Note, Enabled: row.Enabled,
			Definition: this.shown.Definition, Newer: this.shown.newer, SecretsLost: this.lost,
			Current: row.Number >= jobs[0].Version || !this.lost && !present.lost && len(changes(this, present, "")) == 0,
		})
	}
	return list, nil
}

// snapshot is a version, as the caller may see it and as it is.
type snapshot struct {
	shown   decoded
	public  params.Values
	secrets map[params.Slot]string
	lost    bool // Its secrets are not known.
}

func (r *reader) snapshot(row *store.JobVersion) (snapshot, error) {
	shown, err := r.show(row.Definition)
	if err != nil {
		return snapshot{}, err
	}
	values, lost, err := r.valuesOfVersion(row)
	schema := r.schemaOf(row.Definition.Handler)
	return snapshot{shown: shown, public: schema.Public(values), secrets: schema.SecretsBySlot(values), lost: lost}, err
}

// valuesOfVersion gives a version's params, with its secrets unless those are lost.
func (s *Scheduler) valuesOfVersion(row *store.JobVersion) (values params.Values, lost bool, err error) {
	values, err = s.values(row.Definition.Handler, row.Definition.Params, row.Secrets)
	if err == nil {
		return values, !row.KeepsSecrets, nil
	}
	values, err = s.values(row.Definition.Handler, row.Definition.Params, "")
	return values, true, err
}

// changes lists what differs on screen, and then names each hidden value that differs. The note of
// the later version tells of secrets that are lost.
func changes(before, after snapshot, note string) []Difference {
	found := Diff(before.shown.Definition, after.shown.Definition)
	addHidden := func(field string) {
		if !slices.ContainsFunc(found, func(d Difference) bool { return d.Field == field }) {
			found = append(found, Difference{Field: field, Before: params.Mask, After: params.Mask})
		}
	}
	for _, hidden := range Diff(Definition{Params: before.public}, Definition{Params: after.public}) {
		addHidden(hidden.Field)
	}
	if before.lost || after.lost {
		if slices.Contains(strings.Split(note, ", "), "secrets") {
			addHidden("secrets")
		}
		return found
	}
	slots := slices.AppendSeq(slices.Collect(maps.Keys(before.secrets)), maps.Keys(after.secrets))
	params.SortSlots(slots)
	for _, slot := range slices.Compact(slots) {
		if was, is := before.secrets[slot], after.secrets[slot]; was != is {
			found = append(found, Difference{Field: "params." + slot.String(), Before: maskIfSet(was), After: maskIfSet(is)})
		}
	}
	return found
}

func maskIfSet(secret string) string {
	if secret == "" {
		return ""
	}
	return params.Mask
}
