package cluster

import (
	"hash/fnv"
	"time"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// peers is what the last heartbeat showed of the other nodes.
type peers struct {
	ownSeed uint64
	// rivals holds, for each of this node's abilities, the other nodes fit to claim it.
	rivals   map[string][]rival
	troubled map[string]bool // By node id.
	stall    *Stall
}

type rival struct {
	seed   uint64
	labels label.Set
}

func seed(nodeID string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(nodeID))
	return hash.Sum64()
}

// notePeers takes in the nodes that hold a lease in SQL.
func (m *Membership) notePeers(nodes []store.Node) {
	seen := peers{ownSeed: seed(m.ID), rivals: map[string][]rival{}, troubled: map[string]bool{}}
	beat := m.beatInterval().Milliseconds()
	for _, node := range nodes {
		if node.ID == m.ID {
			m.drained.Store(node.Drained)
			continue
		}
		if node.SeenAt < m.Clock.Millis()-3*beat {
			continue
		}
		fit := !node.Leaving && !node.Drained && node.Running < node.Concurrency
		for _, trouble := range node.Troubles {
			if trouble.Through < node.SeenAt-beat/2 {
				continue
			}
			fit = false
			if trouble.Reason == store.Overloaded || trouble.Reason == store.DatabaseDown {
				seen.troubled[node.ID] = true
			}
			if trouble.Stall != nil {
				seen.stall = &Stall{Node: node.Name, Error: *trouble.Stall}
			}
		}
		for need, declaration := range node.Abilities {
			if own, able := m.cfg.Abilities[need]; fit && able && own == declaration {
				seen.rivals[need] = append(seen.rivals[need], rival{seed(node.ID), node.Labels})
			}
		}
	}
	m.peers.Store(&seen)
}

// Rank is how many nodes come before this one for a job, by rendezvous hashing. That spreads jobs
// evenly, keeps each on one node, and moves few when a node comes or goes.
func (m *Membership) Rank(jobID store.ID, need string, labels label.Set) int {
	seen := m.peers.Load()
	rank, own := 0, score(seen.ownSeed, jobID)
	for _, rival := range seen.rivals[need] {
		if score(rival.seed, jobID) > own && labels.MetBy(rival.labels) {
			rank++
		}
	}
	return rank
}

func score(seed uint64, jobID store.ID) uint64 {
	mixed := seed ^ uint64(jobID)
	for range 2 {
		mixed = (mixed ^ mixed>>32) * 0x9e3779b97f4a7c15
	}
	return mixed ^ mixed>>29
}

// MayBeBehind reports whether a node's outcomes may be reaching SQL late, so that an execution which
// SQL shows as running may have ended. This node's own troubles count too, since they share the database.
func (m *Membership) MayBeBehind(nodeID string) bool {
	lately := m.Clock.Now().Add(-m.cfg.Window).UnixMilli()
	return m.peers.Load().troubled[nodeID] || m.troubles.notedSince(store.Overloaded, lately) || m.troubles.notedSince(store.DatabaseDown, lately)
}

// Member is a node as the cluster sees it.
type Member struct {
	store.Node
	Alive bool
}

// remembered is how long a node that has gone stays in view.
const remembered = 15 * time.Minute

// Members returns the nodes that are alive by either store, and those that lately were.
func (m *Membership) Members(session *store.Session) ([]Member, error) {
	nodes, err := session.NodesSeenSince(m.Clock.Now().Add(-remembered).UnixMilli())
	members := make([]Member, len(nodes))
	for i, node := range nodes {
		// Redis's word counts for a node that is cut off from SQL, not for one that said goodbye.
		members[i] = Member{Node: node, Alive: node.Leased || !node.Leaving && m.redis.isUp() && m.Roll().Has(node.ID)}
	}
	return members, err
}
