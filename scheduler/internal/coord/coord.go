// Package coord is what nodes agree on through Redis: the time, who is alive, who leads, and who
// claimed each due time. None of it is the truth, so an empty Redis loses nothing: SQL alone decides
// whether a due time has been settled.
//
// Deadlines are values compared with TIME and not key expiries, which the embedded Redis lacks.
// Every script gives the same answer when the client sends it again after a lost reply.
package coord

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/base/stores"
)

// Client speaks for one node.
type Client struct {
	stores *stores.Stores
	clock  *Clock
	node   string
}

// New returns the client of the node with that id.
func New(st *stores.Stores, clock *Clock, node string) *Client {
	return &Client{stores: st, clock: clock, node: node}
}

// script starts a script with the time: stamp in milliseconds as text, now as a number, and a
// reply that opens with it in microseconds. Lua would print such numbers with an exponent.
func script(body string) *redis.Script {
	return redis.NewScript(`
local time = redis.call('TIME')
local micros = time[1] .. string.sub('000000' .. time[2], -6)
local stamp = string.sub(micros, 1, -4)
local now = tonumber(stamp)
local reply = {micros}
` + body + `
return reply`)
}

// run runs a script, sets the clock by it, and returns the rest of its reply.
func (c *Client) run(ctx context.Context, s *redis.Script, key string, args ...any) (now int64, reply []string, err error) {
	askedAt := c.clock.Uptime()
	reply, err = s.Run(ctx, c.stores.Redis, []string{c.stores.Key(key)}, args...).StringSlice()
	if err != nil {
		return 0, nil, fmt.Errorf("redis: %w", err)
	}
	micros := number(reply[0])
	c.clock.observeRedis(micros, askedAt)
	return micros / 1000, reply[1:], nil
}

// number reads what a script wrote, and takes anything else for 0: long ago.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

var timeScript = script("")

// SetClock asks Redis the time.
func (c *Client) SetClock(ctx context.Context) error {
	_, _, err := c.run(ctx, timeScript, "leases")
	return err
}
