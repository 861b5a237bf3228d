package coord

import (
	"context"
	"slices"
	"time"
)

// One lease covers every claim of a node, so renewing them all is one call. A lease from the future,
// left by a clock that has stepped back, is void.
var renewScript = script(`
redis.call('HSET', KEYS[1], ARGV[1], stamp .. ' ' .. ARGV[2])
redis.call('HSETNX', KEYS[1], 'since', stamp)
reply[2] = stamp
local leases = redis.call('HGETALL', KEYS[1])
for i = 1, #leases, 2 do
  local renewed, length = string.match(leases[i + 1], '(%d+) (%d+)')
  if leases[i] == 'since' then
    reply[2] = leases[i + 1]
  elseif math.abs(now - tonumber(renewed)) < tonumber(length) then
    reply[#reply + 1] = leases[i]
  else
    redis.call('HDEL', KEYS[1], leases[i])
  end
end`)

// Roll is who holds a lease in Redis.
type Roll struct {
	Nodes []string
	// Age is how long Redis has kept the roll. One younger than a lease may lack living nodes.
	Age time.Duration
}

// Has reports whether a node holds a lease.
func (r Roll) Has(node string) bool { return slices.Contains(r.Nodes, node) }

// Renew renews the node's lease. A lease of 0 ends it.
func (c *Client) Renew(ctx context.Context, lease time.Duration) (Roll, error) {
	now, reply, err := c.run(ctx, renewScript, "leases", c.node, lease.Milliseconds())
	if err != nil {
		return Roll{}, err
	}
	return Roll{Nodes: reply[1:], Age: (time.Duration(now-number(reply[0])) * time.Millisecond).Abs()}, nil
}
