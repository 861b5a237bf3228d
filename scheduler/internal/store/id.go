package store

import (
	"math/rand/v2"
	"strconv"
	"sync"
)

// ID identifies a job or an execution. Ids are made without asking a store and grow with time, so
// new rows land at the end of an index, and a reinstall does not repeat an idempotency key.
type ID int64

func (id ID) String() string {
	if id.IsPart() {
		return PartPrefix + (-id).String()
	}
	return strconv.FormatInt(int64(id), 10)
}

// firstIDAt is below every id that is made from a time on.
func firstIDAt(at int64) ID { return ID(at-idEpoch) << idSerialBits }

const (
	idEpoch      = 1_577_836_800_000 // 2020; ids last until 2159.
	idSerialBits = 21
	// dueHalf parts the ids of one millisecond. Those of due times have this bit, and the others lack it.
	dueHalf = ID(1) << (idSerialBits - 1)
)

// DueID is the id of the execution for one due time of a job. Since it follows from those two, a due
// time that runs again after a backup was restored has the idempotency key that it had the first time.
func DueID(jobNumber, due int64) ID {
	return ID(due-idEpoch)<<idSerialBits | dueHalf | ID(jobNumber)%dueHalf
}

// IDs makes ids. Two nodes that pick the same one in the same millisecond are stopped by the
// primary key, and the loser tries again.
type IDs struct {
	mu   sync.Mutex
	last ID
}

// Next returns an id larger than all it has returned before.
func (g *IDs) Next(now int64) ID {
	g.mu.Lock()
	defer g.mu.Unlock()
	if floor := ID(now-idEpoch) << idSerialBits; g.last < floor {
		g.last = floor + rand.N(dueHalf/2)
	}
	g.last++
	return g.last
}

// IDsOf lists one id from each item.
func IDsOf[T any](items []T, id func(T) ID) []ID {
	ids := make([]ID, len(items))
	for i, item := range items {
		ids[i] = id(item)
	}
	return ids
}
