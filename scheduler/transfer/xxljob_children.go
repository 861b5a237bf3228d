package transfer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler/schedule"
)

// In xxl-job, a job runs on its own schedule and also after each success of any of its parents. Here a job has one
// schedule, and one with several upstream jobs waits for them all. So a row becomes one job for each way in
// which it is started, and no run is lost.

// family is the rows of a table, with their children.
type family struct {
	rows     []entry
	children [][]int // By row.
	isChild  []bool
	jobs     [][]entry // By row, the jobs that it has become.
	names    map[string]bool
	count    int
}

// withChildJobs turns child_jobid into workflows. The jobs of one row stay together, in the row's place.
func withChildJobs(rows []entry) ([]entry, error) {
	if !slices.ContainsFunc(rows, func(row entry) bool { return row.childIDs != "" }) {
		return rows, nil
	}
	f := newFamily(rows)
	oldestFirst := make([]int, len(rows))
	for i := range oldestFirst {
		oldestFirst[i] = i
	}
	// With this order, the same job keeps the row's name whatever the order of the rows.
	slices.SortStableFunc(oldestFirst, func(a, b int) int { return compareIDs(rows[a].id, rows[b].id) })
	roots := slices.DeleteFunc(slices.Clone(oldestFirst), func(i int) bool { return f.isChild[i] && !rows[i].firesItself() })
	for _, i := range roots {
		f.addRoot(i)
	}
	for _, i := range roots {
		f.addFollowers([]int{i}, 0, new(1))
	}
	for _, i := range oldestFirst {
		if len(f.jobs[i]) == 0 { // It is in a cycle that nothing starts, or its workflow is full.
			f.addRoot(i)
			f.addFollowers([]int{i}, 0, new(1))
		}
	}
	if f.count > MaxJobs {
		return nil, tooManyJobs()
	}
	f.noteCopies()
	return slices.Concat(f.jobs...), nil
}

func newFamily(rows []entry) *family {
	f := &family{
		rows: rows, children: make([][]int, len(rows)), isChild: make([]bool, len(rows)), jobs: make([][]entry, len(rows)),
		names: map[string]bool{},
	}
	byID := map[string]int{}
	for i, row := range rows {
		byID[row.id], f.names[row.Key()] = i, true
	}
	for i := range rows {
		e := &rows[i]
		ids := strings.FieldsFunc(e.childIDs, func(r rune) bool { return strings.ContainsRune(",，;； \n", r) })
		if len(ids) >= schedule.MostSteps {
			e.fault("child_jobid has %d jobs, and a workflow can have at most %d steps", len(ids), schedule.MostSteps)
			continue
		}
		for _, id := range ids {
			switch child, known := byID[plainCode(id)]; {
			case !known:
				e.note("its child job %.40s is not among these rows, so it will not run after this one", id)
			case !slices.Contains(f.children[i], child):
				f.children[i], f.isChild[child] = append(f.children[i], child), f.isChild[child] || child != i
			}
		}
	}
	return f
}

// firesItself reports whether a row's own schedule is switched on.
func (e *entry) firesItself() bool {
	return !e.HasKind(schedule.Manual) && (e.running == nil || *e.running)
}

func (f *family) addRoot(row int) {
	f.jobs[row] = append(f.jobs[row], f.copyOf(row))
	f.count++
}

func (f *family) copyOf(row int) entry {
	e := f.rows[row]
	e.notes, e.faults = slices.Clone(e.notes), slices.Clone(e.faults)
	return e
}

// addFollowers adds the children of one job of the path's last row, and all that follows them.
func (f *family) addFollowers(path []int, which int, steps *int) {
	row := path[len(path)-1]
	for _, child := range f.children[row] {
		e := &f.jobs[row][which]
		switch {
		case f.count > MaxJobs:
			return
		case slices.Contains(path, child):
			e.note("its child job %.40s would make a cycle, so it will not run after this one", f.rows[child].id)
		case *steps == schedule.MostSteps:
			e.note("its child job %.40s will not run after this one: a workflow can have at most %d steps", f.rows[child].id, schedule.MostSteps)
		default:
			f.jobs[child] = append(f.jobs[child], f.follower(child, e))
			*steps++
			f.count++
			f.addFollowers(append(path, child), len(f.jobs[child])-1, steps)
		}
	}
}

func (f *family) follower(row int, parent *entry) entry {
	e := f.copyOf(row)
	if !e.HasKind(schedule.Manual) && !e.firesItself() {
		e.note("its own schedule is stopped, and does not carry over: it runs only as a child job")
	}
	if !parent.FanOut.IsZero() {
		e.note("it runs once, when all shards of %.128s have succeeded, and not after each shard", parent.Name)
	}
	e.Schedule = schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(schedule.JobRef{Group: parent.Group, Name: parent.Name})}
	e.running = new(true) // xxl-job runs a child even if it is stopped.
	for number := 1; len(f.jobs[row]) > 0 && f.names[e.Key()]; number++ {
		e.Name = fmt.Sprintf("%.70s (after %.40s)", f.rows[row].Name, parent.Name)
		if number > 1 {
			e.Name += fmt.Sprint(" ", number)
		}
	}
	f.names[e.Key()] = true
	return e
}

func (f *family) noteCopies() {
	for _, jobs := range f.jobs {
		for i := 0; len(jobs) > 1 && i < len(jobs); i++ {
			e := &jobs[i]
			e.note("this row is started in %d ways, by its schedule or as a child job, so it becomes as many jobs: give them a pool of 1 if they must not run at once", len(jobs))
		}
	}
}
