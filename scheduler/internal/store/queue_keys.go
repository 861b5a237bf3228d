package store

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// KeysOf lists the rows' keys.
func KeysOf(rows []QueueRow) []QueueKey {
	keys := make([]QueueKey, len(rows))
	for i := range rows {
		keys[i] = rows[i].QueueKey
	}
	return keys
}

// queueRows reads rows by their keys, a batch at a time and in the order that locks go by. It never
// reads a job's other rows, of which there may be very many.
func (s *Session) queueRows(keys []QueueKey, columns, lock string, scan func(*sql.Rows, *QueueRow) error) ([]QueueRow, error) {
	keys = slices.SortedFunc(slices.Values(keys), func(a, b QueueKey) int {
		return cmp.Or(cmp.Compare(a.JobID, b.JobID), cmp.Compare(a.Slot, b.Slot))
	})
	var found []QueueRow
	for part := range slices.Chunk(slices.Compact(keys), BatchSize) {
		query := "SELECT " + columns + " FROM " + s.through("belfry_queue", "PRIMARY") + " WHERE " + matchingKeys(part) + s.locking(lock)
		rows, err := selectAbout(s, len(part), scan, query)
		if err != nil {
			return nil, err
		}
		found = joined(found, rows)
	}
	return found, nil
}

// matchingKeys is the condition for at most BatchSize keys. Those with slot 0, which most are, share one list,
// and so do the others of each job.
func matchingKeys(keys []QueueKey) string {
	var ways []string
	var lockHolders []int64
	slots := map[ID][]int64{}
	for _, key := range keys {
		if key.Slot == 0 {
			lockHolders = append(lockHolders, int64(key.JobID))
		} else {
			slots[key.JobID] = append(slots[key.JobID], int64(key.Slot))
		}
	}
	for _, jobID := range slices.Sorted(maps.Keys(slots)) {
		ways = append(ways, "(job_id = "+strconv.FormatInt(int64(jobID), 10)+" AND slot IN "+list(slots[jobID])+")")
	}
	if len(lockHolders) > 0 {
		ways = append(ways, "(job_id IN "+list(lockHolders)+" AND slot = 0)")
	}
	return strings.Join(ways, " OR ")
}

// QueueKeys are the places in which an unfinished execution's row can be.
func (e *Execution) QueueKeys() []QueueKey {
	if e.ID.IsPart() {
		return []QueueKey{QueueKeyOfPart(e.Part.Of, e.ID)}
	}
	return []QueueKey{{e.JobID, WaitingSlot(e.ID)}, {e.JobID, 0}, {e.JobID, e.ID}}
}
