package forecast

import "slices"

const (
	// few is the fewest runs at once that are worth a look, and crowd is worth one however often it comes.
	few, crowd = 3, 20
	// usualStretch is the same for a day and a week, so that both call the same things pile-ups.
	usualStretch = 5 * 60 * second
)

// leastPileUp is how many runs at once make a pile-up, given the load in each second. A few do if that is
// more than twice the usual peak, and a crowd does if it is more than twice the load of the usual second.
func leastPileUp(load []int32) int {
	return min(max(few, 2*median(peaksOf(load, usualStretch))+1), max(crowd, 2*median(load)+1))
}

func median[N int | int32](values []N) int {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return int(sorted[len(sorted)/2])
}

// PileUp is a stretch in which far more runs are under way at once than usual.
type PileUp struct {
	Span
	Peak   int
	PeakAt int64 // The start of the first slice that has the peak.
}

// PileUps returns, in order of time, the stretches in which runs pile up.
func (f Forecast) PileUps() (found []PileUp) {
	for i, peak := range f.Peaks {
		if peak < f.leastPileUp {
			continue
		}
		from := f.Period.From + int64(i)*f.Slice
		if len(found) == 0 || found[len(found)-1].To != from {
			found = append(found, PileUp{Span: Span{From: from}})
		}
		last := &found[len(found)-1]
		last.To = from + f.Slice
		if peak > last.Peak {
			last.Peak, last.PeakAt = peak, from
		}
	}
	return found
}
