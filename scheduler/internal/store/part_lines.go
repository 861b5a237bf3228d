package store

import (
	"strconv"
	"strings"
)

// Parts wait in lines of their own, so that no other work stands behind them. Such a line's need is
// an ability, a mark that no ability has, and a node:
//
//	report.send#PTC7KQ2XZB              parts that were dealt to the node whose id starts so
//	report.send#PTC7KQ2XZB/3k9w1s0d8a2  the same, of one large fan-out
//	report.send@PTC7KQ2XZB4N…           parts that only that node may run
const (
	dealtMark  = "#"
	pinnedMark = "@"
	largeMark  = "/"
	// nodeLetters is as much of a node's id as fits in a need beside the rest.
	nodeLetters = 10
	// largeFanOut is how many parts a fan-out must have before others should not wait behind it.
	largeFanOut = 100
)

// NeedOfPart names the line of a part that is dealt to a node, or to none for an empty id.
func NeedOfPart(ability string, part Part, nodeID string) string {
	if part.Pin != "" {
		return ability + pinnedMark + part.Pin
	}
	need := ability + dealtMark + nodeID[:min(len(nodeID), nodeLetters)]
	if part.Count > largeFanOut {
		need += largeMark + strconv.FormatInt(int64(part.Of), 36)
	}
	return need
}

// Ability is what a node must be able to do to take from the line.
func (l Line) Ability() string {
	if end := strings.IndexAny(l.Need, dealtMark+pinnedMark); end >= 0 {
		return l.Need[:end]
	}
	return l.Need
}

// HasParts reports whether the line is one of parts.
func (l Line) HasParts() bool { return l.Ability() != l.Need }

// OfLargeFanOut reports whether the line belongs to one execution with many parts.
func (l Line) OfLargeFanOut() bool { return l.HasParts() && strings.Contains(l.Need, largeMark) }

// Pin is the id of the only node that may take from the line, or empty.
func (l Line) Pin() string {
	_, nodeID, _ := strings.Cut(l.Need, pinnedMark)
	return nodeID
}

// DealtToOther reports whether another node has the first choice of the line's parts. None has of a retry.
func (l Line) DealtToOther(nodeID string) bool {
	_, rest, _ := strings.Cut(l.Need, dealtMark)
	dealtTo, _, _ := strings.Cut(rest, largeMark)
	return l.Lane == FirstAttempts && !strings.HasPrefix(nodeID, dealtTo)
}
