//go:build !unix

package connlimit

import "math"

// descriptors has no limit that a process could reach here.
func descriptors() uint64 { return math.MaxUint64 }
