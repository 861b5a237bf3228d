package transfer

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/scheduler"
)

// giveOwnGroup lets someone who has one group import from another scheduler, whose jobs would
// otherwise go to a stock group that is not theirs.
func (p *Plan) giveOwnGroup(ctx context.Context, entries []entry) error {
	if p.options.Format == YAML || len(authority.Of(ctx).Reach.Names()) != 1 {
		return nil
	}
	own, err := p.scheduler.GroupsInReach(ctx)
	if err != nil {
		return err
	}
	stock := []string{Crontab, XXLJob, scheduler.DefaultGroup}
	for i := range entries {
		if slices.Contains(stock, strings.ToLower(entries[i].Group)) {
			entries[i].Group = own[0]
		}
	}
	return nil
}
