package jobtest

import "strconv"

// Item makes the attempt that of a fan-out's part for item. Without [Shard] it is the only part.
func Item(item string) Option {
	return Option{func(a *attempt) { a.run.Item, a.isPart = item, true }}
}

// Shard makes the attempt that of the part with an index, from 0, among count parts.
func Shard(index, count int) Option {
	return Option{func(a *attempt) { a.run.Shard, a.run.Shards, a.isPart = index, count, true }}
}

// settlePart gives a part the key that it would have in production.
func (a *attempt) settlePart() {
	if a.isPart {
		a.run.IdempotencyKey = a.run.ExecutionID + "-" + strconv.Itoa(a.run.Shard)
	}
}
