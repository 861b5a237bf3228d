package schedule

import (
	_ "embed" // For the zones' names.
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Zones work on a machine that has no zone database.

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/problem"
)

// The standard library cannot list its zones, so their names are kept here.
//
//go:generate sh -c "unzip -Z1 $GOROOT/lib/time/zoneinfo.zip | grep -vx Factory | LC_ALL=C sort > zones.txt"
//go:embed zones.txt
var zoneNames string

const (
	secondsPerDay = 24 * 60 * 60

	// The calendar repeats every 400 years, weekdays included, and so do the rules of clock changes.
	calendarCycle = 146097 * secondsPerDay
	// By the year 2200 every zone follows one rule, and every year field has ended.
	steadyFrom = 7258118400
)

// zone is shared by all the schedules in it.
type zone struct {
	location *time.Location
	changes  []change // From before 1970 through one whole calendarCycle after steadyFrom.
}

type change struct{ at, offset int64 }

// stretch is a time during which the clocks do not change, in Unix seconds.
type stretch struct {
	start, end           int64
	offset, offsetBefore int64
}

var zoneLoaders = sync.OnceValue(func() map[string]func() (*zone, error) {
	loaders := map[string]func() (*zone, error){}
	for name := range strings.FieldsSeq(zoneNames) {
		loaders[zoneKey(name)] = sync.OnceValues(func() (*zone, error) {
			location, err := time.LoadLocation(name)
			if err != nil {
				return nil, err
			}
			return newZone(location), nil
		})
	}
	return loaders
})

var utc = sync.OnceValue(func() *zone { return newZone(time.UTC) })

// zoneKey lets "america / new york" find America/New_York.
func zoneKey(name string) string {
	joined := strings.Join(strings.Fields(width.Fold.String(name)), "")
	return strings.ToLower(strings.ReplaceAll(joined, "_", ""))
}

// Zones lists the zones worth offering in a picker: UTC, then every Region/City name in order.
// [Parse] also takes older names, such as US/Eastern.
func Zones() []string {
	regions := strings.Fields("Africa America Antarctica Arctic Asia Atlantic Australia Europe Indian Pacific")
	names := []string{"UTC"}
	for name := range strings.FieldsSeq(zoneNames) {
		if region, _, _ := strings.Cut(name, "/"); slices.Contains(regions, region) {
			names = append(names, name)
		}
	}
	return names
}

var zonesByCity = sync.OnceValue(func() map[string]string {
	byCity := map[string]string{"beijing": "Asia/Shanghai"} // What most people call that zone.
	for _, name := range Zones() {
		byCity[cityOf(zoneKey(name))] = name
	}
	return byCity
})

func cityOf(key string) string { return key[strings.LastIndex(key, "/")+1:] }

// LoadZone finds an IANA zone by its name as people type it. The error's message is worded to
// follow the name of a field.
func LoadZone(name string) (*time.Location, error) {
	found, err := findZone(name)
	if err != nil {
		return nil, err
	}
	return found.location, nil
}

func findZone(name string) (*zone, error) {
	key := zoneKey(name)
	if load, ok := zoneLoaders()[key]; ok {
		return load()
	}
	if key == "local" {
		return nil, problem.New(problem.Invalid,
			"“Local” can differ from node to node; name the zone, such as Asia/Shanghai or UTC")
	}
	name = clip(strings.TrimSpace(name))
	if known, ok := zonesByCity()[cityOf(key)]; ok {
		return nil, problem.New(problem.Invalid, "“%s” is not a time zone; did you mean %s?", name, known)
	}
	return nil, problem.New(problem.Invalid,
		"“%s” is not a time zone; use an IANA name, such as Asia/Shanghai or UTC", name)
}

// OnClock gives the instant at which a zone's clocks show a wall time, which is given as if in UTC.
// As with a fixed time in cron, one in a gap is the gap's end, and a repeated one its first pass.
func OnClock(wall time.Time, location *time.Location) time.Time {
	byOffsetAt := func(t time.Time) time.Time {
		_, offset := t.Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(location)
	}
	// The standard library picks either side of a change.
	near := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), location)
	start, end := near.ZoneBounds()
	switch at, earlier := byOffsetAt(near), byOffsetAt(start.Add(-time.Second)); {
	case at.Before(near):
		return start
	case at.After(near):
		return end
	case earlier.Before(start):
		return earlier
	}
	return near
}

func newZone(location *time.Location) *zone {
	const year = 366 * secondsPerDay
	z := &zone{location: location}
	for at := int64(-year); at < steadyFrom+calendarCycle+year; {
		t := time.Unix(at, 0).In(location)
		if _, offset := t.Zone(); z.changes == nil || z.changes[len(z.changes)-1].offset != int64(offset) {
			z.changes = append(z.changes, change{at, int64(offset)})
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		if end.After(t) {
			at = end.Unix()
		} else {
			at += secondsPerDay // On a leap year's last day, ZoneBounds gives an end that has passed.
		}
	}
	return z
}

// stretchAt takes a time from 1970 on.
func (z *zone) stretchAt(t int64) stretch {
	var shift int64
	if t > steadyFrom {
		shift = (t - steadyFrom) / calendarCycle * calendarCycle
	}
	i := sort.Search(len(z.changes), func(i int) bool { return z.changes[i].at > t-shift }) - 1
	s := stretch{
		start:        z.changes[i].at,
		end:          math.MaxInt64,
		offset:       z.changes[i].offset,
		offsetBefore: z.changes[max(i-1, 0)].offset,
	}
	if i+1 < len(z.changes) {
		s.start, s.end = s.start+shift, z.changes[i+1].at+shift
	}
	return s
}
