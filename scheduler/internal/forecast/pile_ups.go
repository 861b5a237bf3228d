package forecast

import "slices"

// leastPileUp is the fewest runs at once that are worth a look.
const leastPileUp = 3

// PileUp is a stretch in which far more runs are under way at once than usual.
type PileUp struct {
	Span
	Peak   int
	PeakAt int64 // The start of the first slice that has the peak.
}

// PileUps returns, in order of time, the stretches whose peaks are more than twice that of the median slice.
func (f Forecast) PileUps() (found []PileUp) {
	usual := slices.Sorted(slices.Values(f.Peaks))[len(f.Peaks)/2]
	for i, peak := range f.Peaks {
		if peak < leastPileUp || peak <= 2*usual {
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
