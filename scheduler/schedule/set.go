package schedule

import "math/bits"

// set holds numbers from 0 to 63.
type set uint64

func only(n int) set { return 1 << n }

// steps holds first, first+step and so on, as far as last.
func steps(first, last, step int) (s set) {
	for n := first; n <= last; n += step {
		s |= only(n)
	}
	return s
}

// between holds the numbers from first to last.
func between(first, last int) set { return (only(last+1) - 1) &^ (only(first) - 1) }

func (s set) has(n int) bool { return s&only(n) != 0 }

func (s set) size() int { return bits.OnesCount64(uint64(s)) }

// below counts the members less than n.
func (s set) below(n int) int { return (s & (only(n) - 1)).size() }

func (s set) first() int { return bits.TrailingZeros64(uint64(s)) }

// lowest keeps only the first member, if there is one.
func (s set) lowest() set { return s & -s }

func (s set) last() int { return bits.Len64(uint64(s)) - 1 }

// from keeps the members that are n or more.
func (s set) from(n int) set { return s &^ (only(n) - 1) }

func (s set) values() []int {
	values := make([]int, 0, s.size())
	for ; s != 0; s &= s - 1 {
		values = append(values, s.first())
	}
	return values
}

// cycle gives n if the set is 0, n, 2n and so on, evenly around a dial of that many places, and
// otherwise 0.
func (s set) cycle(places int) int {
	if n := places / s.size(); places%n == 0 && s == steps(0, places-1, n) {
		return n
	}
	return 0
}
