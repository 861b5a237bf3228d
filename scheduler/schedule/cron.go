package schedule

// cron is what an expression means, with no trace of its dialect. Its methods take Unix seconds
// from 1970 on, and ranges that include their start and not their end.
type cron struct {
	seconds, minutes, hours, months set
	days                            days
	years                           years
	calendar                        *calendarRule // Nil for a schedule that names none.

	// A fixed time fires once however the clocks change: at the end of a gap that swallows it, and
	// in the first pass of a repeated hour. Any other fires whenever the clock shows a match.
	fixedTime bool
}

// No wall time is further than this from its instant, and no clock change is larger.
const offsetBound = 2 * secondsPerDay

// firstWall gives the wall time from which matches count, for an instant in a stretch.
func (c *cron) firstWall(s stretch, from int64) int64 {
	if c.fixedTime {
		return max(from+s.offset, s.start+s.offsetBefore)
	}
	return from + s.offset
}

// movedTo reports whether a fixed time fell in the gap before a stretch, and so fires at its start.
func (c *cron) movedTo(s stretch) bool {
	return c.fixedTime && c.countWall(s.start+s.offsetBefore, s.start+s.offset) > 0
}

func (c *cron) next(z *zone, from, end int64) (int64, bool) {
	// What does not fire in one whole cycle of the calendar never does.
	end = min(end, max(from, steadyFrom)+calendarCycle)
	for from < end {
		s := z.stretchAt(from)
		if from == s.start && c.movedTo(s) {
			return from, true
		}
		due := c.nextWall(c.firstWall(s, from), end+offsetBound+s.offset) - s.offset
		switch {
		case due < s.end:
			return due, due < end
		case s.end-from < offsetBound:
			from = s.end // The clocks may go back to a wall time before those just searched.
		default:
			from = max(s.end, due-offsetBound)
		}
	}
	return 0, false
}

// previous widens a window until it holds a due time, then halves it. So it cannot disagree with
// next, and asks it a few dozen times at most.
func (c *cron) previous(z *zone, end int64) (int64, bool) {
	var latest int64
	for window, found := int64(2), false; !found; window *= 16 {
		if end <= 0 {
			return 0, false
		}
		from := max(end-window, 0)
		latest, found = c.next(z, from, end)
		if !found {
			end = from
		}
	}
	for {
		following, ok := c.next(z, latest+1, end)
		if !ok {
			return latest, true
		}
		middle := (following + end) / 2
		if latest, ok = c.next(z, middle, end); !ok {
			latest, end = following, middle
		}
	}
}

func (c *cron) count(z *zone, from, end int64) (count int64) {
	for from < end {
		s := z.stretchAt(from)
		if from == s.start && c.movedTo(s) {
			count++
			from++ // A match at this very instant is the same due time.
		}
		count += c.countWall(c.firstWall(s, from), min(end, s.end)+s.offset)
		from = s.end
	}
	return count
}
