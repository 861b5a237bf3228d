// Package directory keeps a short listing of every job in memory, in order. Searching and counting 100,000
// of them then takes a millisecond or two, where SQL would scan an index for tens. Each use first
// reads what has changed, so it is never stale.
package directory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Listing is what the directory keeps about one job.
type Listing struct {
	ID                       store.ID
	Name, Group              string // Folded.
	Text                     string // Its name, group and handler, folded, with line breaks between.
	ShownGroup, Handler      string
	Need                     string
	Enabled, System, Deleted bool
	RunsOut                  bool   // Its kind of schedule can come to an end.
	Calendar                 string // The name of its schedule's calendar, folded.
}

// CompareNames is the order of View.ByName.
func CompareNames(a, b *Listing) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Group, b.Group), CompareIDs(a, b))
}

// CompareIDs is the order of View.ByID, which is that of creation.
func CompareIDs(a, b *Listing) int { return cmp.Compare(a.ID, b.ID) }

// View is every job, deleted ones too, at one revision. It never changes.
type View struct {
	ByName, ByID  []*Listing
	DeletedGroups []string // Those that have only deleted jobs, in order.
	// These leave deleted jobs out.
	Groups        []string // In order, each in one of its spellings.
	Uses          map[string]int64
	Needs         map[string]bool
	Calendars     map[string]int64 // How many jobs name each, by its folded name.
	Jobs, Enabled int64

	parts sync.Map // It maps the Key of some groups to the *View of only their jobs.
}

// Directory is ready to use, and reads nothing until it is asked.
type Directory struct {
	mu       sync.Mutex
	view     *View
	revision int64
	lastID   store.ID
}

const linesPerRead = 5000

// View returns the jobs as they are now.
func (d *Directory) View(session *store.Session) (*View, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	changed := map[store.ID]*Listing{}
	revision, lastID := d.revision, d.lastID
	for more := true; more; {
		rows, err := session.JobLinesChangedSince(revision, lastID, linesPerRead)
		if err != nil {
			return nil, err
		}
		for i := range rows {
			changed[rows[i].ID], revision, lastID = entryOf(&rows[i]), rows[i].Revision, rows[i].ID
		}
		more = len(rows) == linesPerRead
	}
	if len(changed) > 0 || d.view == nil {
		d.view, d.revision, d.lastID = cmp.Or(d.view, &View{}).with(changed), revision, lastID
	}
	return d.view, nil
}

func entryOf(row *store.Job) *Listing {
	shared := func(text string) string { return unique.Make(text).Value() }
	text := row.FoldedName + "\n" + row.FoldedGroup + "\n" + typed.Fold(row.Handler)
	entry := &Listing{
		ID: row.ID, Name: text[:len(row.FoldedName)], Group: shared(row.FoldedGroup), Text: text,
		ShownGroup: shared(row.Group), Handler: shared(row.Handler), Need: shared(row.Need()),
		Enabled: row.Enabled, System: row.System(), Deleted: row.DeletedIn != 0,
		RunsOut:  strings.Contains(row.Schedule, `"kind":"cron"`) || strings.Contains(row.Schedule, `"kind":"once"`),
		Calendar: shared(typed.Fold(store.CalendarOf(row.Schedule))),
	}
	entry.RunsOut = (entry.RunsOut || strings.Contains(row.Schedule, `"end_at":`)) && !store.LacksCalendar(row.Schedule)
	return entry
}

func (v *View) with(changed map[store.ID]*Listing) *View {
	return viewOf(merge(v.ByName, changed, CompareNames), merge(v.ByID, changed, CompareIDs))
}

// Within is the view of some groups alone. It is worked out once for each revision.
func (v *View) Within(groups authority.Groups) *View {
	if groups.All() {
		return v
	}
	key := groups.Key()
	if part, known := v.parts.Load(key); known {
		return part.(*View)
	}
	wanted := map[string]bool{}
	for _, group := range groups.Folded() {
		wanted[group] = true
	}
	var byID []*Listing
	for _, e := range v.ByID {
		if wanted[e.Group] {
			byID = append(byID, e)
		}
	}
	part := viewOf(slices.SortedFunc(slices.Values(byID), CompareNames), byID)
	v.parts.Store(key, part)
	return part
}

func viewOf(byName, byID []*Listing) *View {
	next := &View{
		ByName: byName, ByID: byID,
		Uses: map[string]int64{}, Needs: map[string]bool{}, Calendars: map[string]int64{},
	}
	spelling, deleted := map[string]string{}, map[string]string{}
	for _, e := range next.ByID {
		if e.Deleted {
			deleted[e.Group] = e.ShownGroup
			continue
		}
		next.Jobs++
		next.Uses[e.Handler]++
		if e.Calendar != "" {
			next.Calendars[e.Calendar]++
		}
		if e.Enabled {
			next.Enabled++
		}
		next.Needs[e.Need] = true
		if spelling[e.Group] == "" {
			spelling[e.Group], next.Groups = e.ShownGroup, append(next.Groups, e.Group)
		}
	}
	slices.Sort(next.Groups)
	for i, group := range next.Groups {
		next.Groups[i] = spelling[group]
	}
	for _, group := range slices.Sorted(maps.Keys(deleted)) {
		if spelling[group] == "" {
			next.DeletedGroups = append(next.DeletedGroups, deleted[group])
		}
	}
	return next
}

// merge sorts only what changed.
func merge(old []*Listing, changed map[store.ID]*Listing, compare func(a, b *Listing) int) []*Listing {
	fresh := make([]*Listing, 0, len(changed))
	for _, e := range changed {
		fresh = append(fresh, e)
	}
	slices.SortFunc(fresh, compare)
	merged := make([]*Listing, 0, len(old)+len(fresh))
	for _, e := range old {
		if changed[e.ID] != nil {
			continue
		}
		for ; len(fresh) > 0 && compare(fresh[0], e) < 0; fresh = fresh[1:] {
			merged = append(merged, fresh[0])
		}
		merged = append(merged, e)
	}
	return append(merged, fresh...)
}
