// Package report is what an episode tells the simulate command.
package report

// Episode is what happened under one seed, or the sum of several.
type Episode struct {
	Seed uint64
	// Digest covers the time of every message, so two runs with the same digest went the same way.
	Digest uint64
	// Violations are the promises that were broken.
	Violations []string

	Faults   map[string]int // By kind.
	Outcomes map[string]int // By status and reason.

	Messages, Edits, DueTimes, Calls, LostAttempts, Runs int
}

// FaultCount is the number of faults of all kinds.
func (e *Episode) FaultCount() (count int) {
	for _, some := range e.Faults {
		count += some
	}
	return count
}

// Add adds another episode's counts.
func (e *Episode) Add(other Episode) {
	for kind, count := range other.Faults {
		e.Faults[kind] += count
	}
	for outcome, count := range other.Outcomes {
		e.Outcomes[outcome] += count
	}
	e.Messages += other.Messages
	e.Edits += other.Edits
	e.DueTimes += other.DueTimes
	e.Calls += other.Calls
	e.LostAttempts += other.LostAttempts
	e.Runs += other.Runs
}
