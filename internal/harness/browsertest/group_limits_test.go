//go:build integration

package browsertest

import "github.com/belfry/belfry/scheduler"

// groupLimit is of a group that has no job, so that it refuses no other test's.
func (c *cluster) groupLimit() scheduler.GroupLimit {
	lists := scheduler.LimitLists{Handlers: []string{"demo.*", "http.request"}, URLs: []string{"https://pay.example.com/jobs"}, Pools: []string{scheduler.Anything}}
	limit, err := c.Scheduler.CreateGroupLimit(c.As("dana"), scheduler.GroupLimitDefinition{Group: c.name("group"), LimitLists: lists})
	c.Must(err)
	return limit
}
