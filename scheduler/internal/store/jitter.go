package store

import "math/rand/v2"

// JitterAt is how long the start of a job's due time is put off, in milliseconds. Every node works
// out the same amount, so the timeline can show it and a takeover does not change it.
func JitterAt(jobID ID, due, longest int64) int64 {
	if longest <= 0 {
		return 0
	}
	return int64(rand.NewPCG(uint64(jobID), uint64(due)).Uint64() % uint64(longest))
}
