package alert

import (
	"context"
	"sync"
	"time"
)

// claimSlack is how long past a receiver's timeout a node has to store how a delivery went.
const claimSlack = 5 * time.Second

func (s *Service) claimEnd() int64 { return s.now() + (s.pace.timeout + claimSlack).Milliseconds() }

// keepClaim renews a claim for as long as a mail server takes. One long claim would do too, but
// would keep the channel silent for as long after a node's death. It calls lost if the channel has
// been edited, deleted or taken by another node. The function that it returns ends the renewals, and
// gives the claim as they left it.
func (s *Service) keepClaim(row *channelRow, claim int64, lost func()) (stop func() int64) {
	stopped := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(s.pace.renewal):
			}
			held := *row
			held.ClaimedUntil = claim
			until := max(s.claimEnd(), claim+1)
			ctx, cancel := context.WithTimeout(context.Background(), s.pace.storing)
			renewed, err := s.session(ctx).claim(&held, until)
			cancel()
			if renewed {
				claim = until
			} else if err == nil { // An outage of SQL is no reason to hang up on a message that may be arriving.
				lost()
				return
			}
		}
	})
	return func() int64 {
		close(stopped)
		renewing.Wait()
		return claim
	}
}
