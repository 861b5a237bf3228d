package ledger

import "github.com/belfry/belfry/scheduler/internal/store"

// FromEvidence explains missed due times by what nodes wrote down about themselves. A node that is
// known to be up right now should come with a SeenAt of now.
func FromEvidence(nodes []store.Node, canRun func(*store.Node) bool) Why {
	return func(due int64) (store.Reason, int64) {
		through := store.Never
		// covers also notes the first instant at which its answer would differ.
		covers := func(from, to int64) bool {
			if due < from {
				through = min(through, from-1)
			} else if due <= to {
				through = min(through, to)
			}
			return from <= due && due <= to
		}
		reason := store.NoNodeUp
		for i := range nodes {
			node := &nodes[i]
			if node.ReadOnly || !covers(node.StartedAt, node.SeenAt) {
				continue
			}
			own := store.HandlerMissing
			if canRun(node) {
				own = store.Unknown
				for _, trouble := range node.Troubles {
					if covers(trouble.From, trouble.Through) && (own == store.Unknown || nearness[trouble.Reason] < nearness[own]) {
						own = trouble.Reason
					}
				}
			}
			if own == store.NoNodeUp {
				own = outOfService
			}
			if reason == store.NoNodeUp || nearness[own] > nearness[reason] {
				reason = own
			}
		}
		if reason == outOfService {
			reason = store.NoNodeUp
		}
		return reason, through
	}
}

// outOfService is a node that has the handler and is drained, leaving or frozen. It reads "no node
// up", but outweighs the nodes that lack the handler.
const outOfService store.Reason = "out of service"

// nearness ranks reasons by how near a node came to running the due time. A node is explained by
// its furthest trouble, and the cluster by its nearest node.
var nearness = map[store.Reason]int{
	store.NoNodeUp:       0,
	store.HandlerMissing: 1,
	outOfService:         2,
	store.DatabaseDown:   3,
	store.RedisDown:      4,
	store.ClocksDisagree: 5,
	store.Overloaded:     6,
	store.Unknown:        7,
}
