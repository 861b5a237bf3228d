package tail

import (
	"context"
	"net/url"

	"github.com/belfry/belfry/internal/app/remote"
)

// printParts reports whether all of every part has been printed, as is so if there are none.
func (t *Tail) printParts(ctx context.Context, of Source, execution remote.Execution) (bool, error) {
	parts := execution.Parts
	if execution.PartsCursor != "" {
		more, err := remote.List[remote.Part](ctx, t.client, "/executions/"+execution.ID+"/parts", url.Values{"cursor": {execution.PartsCursor}})
		if err != nil {
			return false, err
		}
		parts = append(parts, more...)
	}
	allWhole := true
	for _, part := range parts {
		source := of
		source.ExecutionID, source.Part, source.Item = part.ID, &part.Index, part.Item
		var whole bool
		var err error
		switch l := t.logOf(source); {
		case remote.Ended(part.Status):
			whole, err = t.printMember(ctx, l, part.Status, "")
		case len(part.Attempts) > 0:
			l.whole, err = false, t.printLines(ctx, l, part.Attempts)
		}
		if err != nil {
			return false, err
		}
		allWhole = allWhole && whole
	}
	return allWhole, nil
}
