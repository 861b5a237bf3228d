package transfer

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
)

// stockGroups are where another scheduler's jobs go when they have no group of their own.
var stockGroups = []string{Crontab, XXLJob, scheduler.DefaultGroup}

// replaceStockGroups moves the entries of a stock group to the group that was chosen. If none was, and the stock
// group is not the importer's, they go to the first of the importer's own, so that the import is not refused.
func (p *Plan) replaceStockGroups(ctx context.Context, file *contents) error {
	chosen, reach := strings.TrimSpace(p.options.Group), authority.Of(ctx).Reach
	if p.options.Format == YAML || chosen == "" && len(reach.Names()) == 0 {
		return nil
	}
	own, err := p.scheduler.GroupsInReach(ctx)
	if err != nil {
		return err
	}
	tookFirst := false
	for i := range file.entries {
		switch e := &file.entries[i]; {
		case !slices.Contains(stockGroups, strings.ToLower(e.Group)):
		case chosen != "":
			e.Group = chosen
		case !reach.Has(e.Group):
			e.Group, tookFirst = own[0], true
		}
	}
	if tookFirst && len(own) > 1 {
		file.notes = append(file.notes, phrase.New("jobs that have no group of their own go to %s, the first of your groups", own[0]))
	}
	return nil
}
