package running

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file gives out the places of pools, oldest first and to jobs before tasks. Every node reads the fronts of all of a pool's
// lines, also those that it cannot serve, and takes only what is among the oldest. The rest of the free
// places it leaves to the nodes that can run the others, but not for ever: it may be that none can.

const (
	// patience is how long a free place is kept for an execution that this node cannot start.
	patience = 2 * time.Second
	// passOver is how long such an execution is then passed over, before a place is kept for it again.
	passOver = 30 * time.Second
	// poolPause is how soon a pool is tried again while another node is giving out its places.
	poolPause = 10 * time.Millisecond
	// seekPage is how many executions are looked at together, in search of one that this node may run.
	seekPage = 200
)

// courtesy is a free place that the taker leaves for the front of a line. Its time is an uptime.
type courtesy struct {
	front store.Place
	since time.Duration
	after store.Place // Once patience has run out: how far the line has nothing that this node may run.
}

// candidate is a waiting execution that may be among its pool's oldest.
type candidate struct {
	store.Place
	line   store.Line
	served bool // This node serves its line.
}

// poolTurn is one look at one pool.
type poolTurn struct {
	*taker
	session *store.Session
	pool    string
	free    int
	wait    time.Duration // How soon to look again.
}

// takeFromPools starts what is oldest in each pool that has a free place, and returns how soon to look again.
func (t *taker) takeFromPools(ctx context.Context, session *store.Session, fronts map[store.Line]int64) (wait time.Duration, err error) {
	wait = pollInterval
	lines, served := map[string][]store.Line{}, map[string]bool{}
	for line, notBefore := range fronts {
		switch until := t.clock.Until(time.UnixMilli(notBefore)); {
		case line.Pool == "":
		case until > 0:
			wait = min(wait, until)
		default:
			lines[line.Pool] = append(lines[line.Pool], line)
			served[line.Pool] = served[line.Pool] || t.serves(line)
		}
	}
	maps.DeleteFunc(t.courtesies, func(line store.Line, _ *courtesy) bool { return !slices.Contains(lines[line.Pool], line) })
	maps.DeleteFunc(lines, func(pool string, _ []store.Line) bool { return !served[pool] })
	if len(lines) == 0 {
		return wait, nil
	}
	free, err := session.FreePlaces()
	if err != nil {
		return 0, err
	}
	for pool := range lines {
		if _, exists := free[pool]; !exists {
			freed, err := t.freeTasksOfLostPool(session, lines[pool])
			if err != nil {
				return 0, err
			}
			if freed {
				wait = 0
			}
		}
		if free[pool] == 0 {
			t.endCourtesies(pool)
			continue
		}
		turn := &poolTurn{taker: t, session: session, pool: pool, free: min(free[pool], store.BatchSize), wait: wait}
		if err := turn.take(ctx, lines[pool], fronts); err != nil {
			return 0, err
		}
		wait = turn.wait
	}
	return wait, nil
}

// serves reports whether this node has the handler for a line, and a slot.
func (t *taker) serves(line store.Line) bool {
	return t.meets(line) && !t.leavesToOther(line) && t.roomFor(line) > 0
}

// endCourtesies is for a pool that is full, where no time counts against those that a place was kept for.
func (t *taker) endCourtesies(pool string) {
	maps.DeleteFunc(t.courtesies, func(line store.Line, _ *courtesy) bool { return line.Pool == pool && !t.passesOver(line) })
}

func (t *taker) passesOver(line store.Line) bool {
	kept := t.courtesies[line]
	return kept != nil && t.clock.Uptime()-kept.since > patience
}

func (p *poolTurn) take(ctx context.Context, lines []store.Line, fronts map[store.Line]int64) error {
	oldest, err := p.oldest(lines, fronts)
	if err != nil {
		return err
	}
	var keys []store.QueueKey
	for _, c := range oldest {
		if c.served {
			keys = append(keys, c.QueueKey)
		}
	}
	result, err := p.begin(ctx, keys, p.pool, func(work *store.Work) bool {
		// In a pool, a long wait does not show that no other node wants an execution.
		return p.Catalog.CanTake(work) || p.passesOver(work.Line) && p.mayTake(work)
	})
	switch {
	case err != nil:
		return err
	case result.poolWasBusy:
		p.wait = min(p.wait, poolPause)
	case len(result.frozenLines) > 0:
		p.wait = 0
		return p.setAsideFronts(ctx, result.frozenLines)
	case len(result.left) > 0:
		p.wait = 0
	default:
		p.keepPlacesFor(oldest)
	}
	return nil
}

// oldest returns as many of the pool's waiting executions as it has free places. Of those that are
// equally old, it prefers the ones that this node serves, so no two nodes wait for each other.
func (p *poolTurn) oldest(lines []store.Line, fronts map[store.Line]int64) (oldest []candidate, err error) {
	rank := make(map[store.Line]int, len(lines))
	for _, line := range lines {
		if !p.serves(line) {
			rank[line] = 1
		}
	}
	inTurn := func(a, b candidate) int {
		return cmp.Or(tasksLast(a.line, b.line), cmp.Compare(a.NotBefore, b.NotBefore), rank[a.line]-rank[b.line])
	}
	firstOf := func(line store.Line) candidate {
		return candidate{Place: store.Place{NotBefore: fronts[line]}, line: line}
	}
	slices.SortFunc(lines, func(a, b store.Line) int { return inTurn(firstOf(a), firstOf(b)) })
	for _, line := range lines {
		if len(oldest) == p.free && inTurn(oldest[p.free-1], firstOf(line)) <= 0 {
			break
		}
		places, err := p.frontOf(line, rank[line] == 0)
		if err != nil {
			return nil, err
		}
		for _, place := range places {
			oldest = append(oldest, candidate{Place: place, line: line, served: rank[line] == 0})
		}
		slices.SortStableFunc(oldest, inTurn)
		oldest = oldest[:min(len(oldest), p.free)]
	}
	return oldest, nil
}

// frontOf returns the first executions of a line that have a claim to a place.
func (p *poolTurn) frontOf(line store.Line, served bool) ([]store.Place, error) {
	if !served {
		if wanted, err := p.anotherNodeMeets(line.Ability()); err != nil || !wanted {
			return nil, err
		}
	}
	places, err := p.session.ReadyInLine(line, store.Place{}, p.clock.Millis(), p.free)
	if err != nil || len(places) == 0 {
		return nil, err
	}
	if kept := p.courtesies[line]; kept != nil && (kept.front != places[0] || p.clock.Uptime()-kept.since > patience+passOver) {
		delete(p.courtesies, line)
	}
	switch {
	case !p.passesOver(line):
		return places, nil
	case served:
		return p.seek(line, p.courtesies[line])
	}
	return nil, nil
}

// anotherNodeMeets reports whether a worker, or some other node that takes work, has an ability.
func (p *poolTurn) anotherNodeMeets(need string) (bool, error) {
	if p.othersNeeds == nil || p.clock.Uptime()-p.othersReadAt > pollInterval {
		members, err := p.Cluster.Members(p.session)
		if err != nil {
			return false, err
		}
		p.othersNeeds, p.othersReadAt = map[string]bool{}, p.clock.Uptime()
		for _, member := range members {
			for ability := range member.Abilities {
				p.othersNeeds[ability] = p.othersNeeds[ability] || member.ID != p.Cluster.ID && member.Leased && !member.Drained && !member.Leaving
			}
		}
	}
	return p.othersNeeds[need] || p.Catalog.Workers.View().Serves(need, nil), nil
}

// seek looks behind a front that no node takes, for executions that this node's settings let it run.
func (p *poolTurn) seek(line store.Line, kept *courtesy) (found []store.Place, err error) {
	places, err := p.session.ReadyInLine(line, kept.after, p.clock.Millis(), seekPage)
	if err != nil {
		return nil, err
	}
	rows, err := p.session.QueueRowsAt(keysOf(places))
	if err != nil {
		return nil, err
	}
	works, err := p.session.WithExecutions(rows)
	allowed := make(map[store.QueueKey]bool, len(works))
	for _, work := range works {
		allowed[work.QueueKey] = p.mayTake(work)
	}
	for _, place := range places {
		if allowed[place.QueueKey] {
			found = append(found, place)
		} else if found == nil {
			kept.after = place
		}
	}
	if found == nil && len(places) == seekPage {
		p.wait = 0
	}
	return found, err
}

// keepPlacesFor notes the lines whose fronts this node has left for others.
func (p *poolTurn) keepPlacesFor(oldest []candidate) {
	for _, c := range oldest {
		if p.courtesies[c.line] == nil {
			p.courtesies[c.line] = &courtesy{front: c.Place, since: p.clock.Uptime()}
			p.wait = min(p.wait, poolPause) // Another node may have taken it already, and left more places than it could fill.
		}
	}
}

// setAsideFronts clears a whole batch of frozen executions from each line, where taking them one for
// each free place would hold up the pool's other jobs for long.
func (p *poolTurn) setAsideFronts(ctx context.Context, lines map[store.Line]bool) error {
	for line := range lines {
		places, err := p.session.ReadyInLine(line, store.Place{}, p.clock.Millis(), store.BatchSize)
		if err != nil {
			return err
		}
		if _, err := p.begin(ctx, keysOf(places), "", func(*store.Work) bool { return false }); err != nil {
			return err
		}
	}
	return nil
}

func keysOf(places []store.Place) []store.QueueKey {
	keys := make([]store.QueueKey, len(places))
	for i, place := range places {
		keys[i] = place.QueueKey
	}
	return keys
}
