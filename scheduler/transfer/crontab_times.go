package transfer

import (
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/schedule"
)

// cutTimes splits off an entry's five time fields, or its macro.
func cutTimes(line string) (times []string, rest string) {
	switch first, _ := cutWords(line, 1); {
	case slices.Equal(first, []string{"@every"}):
		return cutWords(line, 2)
	case strings.HasPrefix(line, "@"):
		return cutWords(line, 1)
	}
	return cutWords(line, 5)
}

// setTimes gives an entry its schedule. The command decides where a random time falls.
func (tab *crontab) setTimes(e *entry, times []string, command string) {
	written := strings.Join(times, " ")
	if strings.EqualFold(written, "@reboot") {
		e.Schedule, e.atReboot = schedule.Spec{Kind: schedule.Manual}, true
		e.fault("@reboot has no equivalent: start the command with the machine's service manager")
		return
	}
	if interval, isRate := strings.CutPrefix(written, "@every"); isRate && len(times) == 2 {
		every, err := time.ParseDuration(strings.TrimSpace(interval))
		e.Schedule = (schedule.Spec{Kind: schedule.Rate, Every: every})
		if err != nil {
			e.Schedule = schedule.Spec{Kind: schedule.Manual}
			e.fault("@every needs an interval, such as 5m or 1h30m")
		}
		return
	}
	e.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: settleRandom(times, command), Dialect: schedule.Unix, Zone: tab.settings["CRON_TZ"]}
	if e.Schedule.Cron != written {
		e.note("cron chose a time within %.80s each time it read the file; the job keeps to %.80s", written, e.Schedule.Cron)
	}
	if e.Schedule.Zone != "" {
		e.note("its times are in %.64s, as CRON_TZ says; the cron of Debian and Ubuntu ignores CRON_TZ, so remove that line if the file ran there", e.Schedule.Zone)
	}
}

// randomRange is a~b of cronie and OpenBSD. Either end may be missing, and OpenBSD allows a step.
var randomRange = regexp.MustCompile(`^(\w*)~(\w*)(?:/(\d+))?$`)

// timeField is the values that a random one is chosen from, and their names.
type timeField struct {
	low, high int
	names     []string
}

var timeFields = []timeField{
	{low: 0, high: 59},
	{low: 0, high: 23},
	{low: 1, high: 28}, // A later day would skip some months for good.
	{low: 1, high: 12, names: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{low: 0, high: 6, names: strings.Fields("sun mon tue wed thu fri sat")},
}

// settleRandom picks a value in each random range. The same command always gets the same, so that
// importing the file again changes nothing.
func settleRandom(times []string, command string) string {
	settled := make([]string, len(times))
	for i, text := range times {
		parts := strings.Split(text, ",")
		for j, part := range parts {
			if strings.Contains(part, "~") {
				parts[j] = timeFields[i].settle(part, int(crc32.ChecksumIEEE([]byte(strconv.Itoa(i)+command))>>1))
			}
		}
		settled[i] = strings.Join(parts, ",")
	}
	return strings.Join(settled, " ")
}

// settle leaves what it cannot read as it is, for the schedule's own check to name.
func (f timeField) settle(part string, chance int) string {
	found := randomRange.FindStringSubmatch(part)
	if found == nil {
		return part
	}
	low := f.value(found[1], f.low)
	high := f.value(found[2], max(low, f.high))
	if low < 0 || high < low {
		return part
	}
	if found[3] == "" {
		return strconv.Itoa(low + chance%(high-low+1))
	}
	step, err := strconv.Atoi(found[3])
	if err != nil || step == 0 {
		return part
	}
	return strconv.Itoa(low+chance%min(step, high-low+1)) + "-" + strconv.Itoa(high) + "/" + found[3]
}

// value is negative for text that is none.
func (f timeField) value(text string, missing int) int {
	if text == "" {
		return missing
	}
	if i := slices.Index(f.names, strings.ToLower(text)); i >= 0 {
		return f.low + i
	}
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return -1
	}
	return int(n)
}
