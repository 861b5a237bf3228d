package coord

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// Claim is one node's right to settle a job up to a due time.
type Claim struct {
	JobID store.ID
	Due   int64
	At    int64 // When it was first won, by any node.
}

const (
	// writeTime is how long a claim has to reach SQL before another node may rescue it.
	writeTime = time.Second
	// ClaimLife is how long a claim that has not reached SQL keeps its due time from being missed.
	ClaimLife = time.Minute
)

// The hash has each job's latest claim: "due state node won rescued", the last 0 if it never was.
const claimPrelude = `
local me, count = ARGV[1], (#ARGV - 1) / 2
local jobs, writes, none = {}, {}, '0 COMPLETED - 0 0'
for i = 1, count do jobs[i] = ARGV[2 * i] end
local held = redis.call('HMGET', KEYS[1], unpack(jobs))
local function read(i) return string.match(held[i] or none, '(%d+) (%u+) (%S+) (%d+) (%d+)') end
local function write(i, claim)
  writes[#writes + 1] = jobs[i]
  writes[#writes + 1] = claim
end
`

const claimEpilogue = `
if #writes > 0 then redis.call('HSET', KEYS[1], unpack(writes)) end`

// Claiming replies, for each job, with when its claim was won, or "lost", or "early".
var claimScript = script(claimPrelude + `
local mine = ' PENDING ' .. me .. ' ' .. stamp .. ' 0'
for i = 1, count do
  local due = ARGV[2 * i + 1]
  local last, state, node, won = read(i)
  if tonumber(due) > now then
    reply[i + 1] = 'early'
  elseif last == due then
    reply[i + 1] = (node == me and state == 'PENDING') and won or 'lost'
  elseif tonumber(last) < tonumber(due) or tonumber(last) > now then
    write(i, due .. mine)
    reply[i + 1] = stamp
  else
    reply[i + 1] = 'lost'
  end
end` + claimEpilogue)

var rescueScript = script(claimPrelude + fmt.Sprintf(`
for i = 1, count do
  local due = ARGV[2 * i + 1]
  local last, state, node, won, rescued = read(i)
  local claimed = tonumber(last) >= tonumber(due) and tonumber(last) <= now
  if tonumber(due) > now then
    reply[i + 1] = 'lost'
  elseif claimed and node ~= me and math.abs(now - math.max(tonumber(due), tonumber(rescued))) < %d then
    reply[i + 1] = 'lost'
  else
    if not (claimed and state == 'PENDING' and math.abs(now - tonumber(won)) < %d) then won = stamp end
    write(i, (claimed and last or due) .. ' PENDING ' .. me .. ' ' .. won .. ' ' .. stamp)
    reply[i + 1] = won
  end
end`, writeTime.Milliseconds(), ClaimLife.Milliseconds()) + claimEpilogue)

// Any node completes a claim, since its execution may have been taken over.
var completeScript = script(claimPrelude + `
for i = 1, count do
  local last, state, node, won, rescued = read(i)
  if last == ARGV[2 * i + 1] and state == 'PENDING' then
    write(i, last .. ' COMPLETED ' .. me .. ' ' .. won .. ' ' .. rescued)
  end
end` + claimEpilogue)

var releaseScript = script(claimPrelude + `
for i = 1, count do
  local last, state, node = read(i)
  if node == me and state == 'PENDING' then write(i, none) end
end` + claimEpilogue)

func (c *Client) claimArgs(claims []Claim) []any {
	args := make([]any, 1, 1+2*len(claims))
	args[0] = c.node
	for _, claim := range claims {
		args = append(args, int64(claim.JobID), claim.Due)
	}
	return args
}

// Verdict is how one claim came out.
type Verdict int

// The verdicts. Early means that the due time has not come by Redis's clock.
const (
	Lost Verdict = iota
	Won
	Early
)

// Claim races other nodes for due times of distinct jobs, at most store.BatchSize of them. It sets
// At on those it wins.
func (c *Client) Claim(ctx context.Context, claims []Claim) ([]Verdict, error) {
	_, reply, err := c.run(ctx, claimScript, "claims", c.claimArgs(claims)...)
	verdicts := make([]Verdict, len(claims))
	for i, answer := range reply {
		switch answer {
		case "lost":
		case "early":
			verdicts[i] = Early
		default:
			verdicts[i], claims[i].At = Won, number(answer)
		}
	}
	return verdicts, err
}

// Rescue claims due times that SQL shows as overdue, taking them from nodes that claimed them and
// wrote nothing. It returns those that it won.
func (c *Client) Rescue(ctx context.Context, claims []Claim) ([]Claim, error) {
	var won []Claim
	for part := range slices.Chunk(claims, store.BatchSize) {
		_, reply, err := c.run(ctx, rescueScript, "claims", c.claimArgs(part)...)
		if err != nil {
			return won, err
		}
		for i, answer := range reply {
			if answer != "lost" {
				won = append(won, Claim{JobID: part[i].JobID, Due: part[i].Due, At: number(answer)})
			}
		}
	}
	return won, nil
}

// Complete marks claims whose due times have their outcomes in SQL.
func (c *Client) Complete(ctx context.Context, claims []Claim) error {
	_, _, err := c.run(ctx, completeScript, "claims", c.claimArgs(claims)...)
	return err
}

// Release gives up claims that this node will not write.
func (c *Client) Release(ctx context.Context, claims []Claim) error {
	for part := range slices.Chunk(claims, store.BatchSize) {
		if _, _, err := c.run(ctx, releaseScript, "claims", c.claimArgs(part)...); err != nil {
			return err
		}
	}
	return nil
}

// Unclaimed returns the marks whose next due time no live node is about to settle.
func (c *Client) Unclaimed(ctx context.Context, marks []store.Mark, roll Roll) ([]store.Mark, error) {
	fields := make([]string, len(marks))
	for i, mark := range marks {
		fields[i] = mark.JobID.String()
	}
	held, err := c.stores.Redis.HMGet(ctx, c.stores.Key("claims"), fields...).Result()
	if err != nil {
		return nil, fmt.Errorf("redis: %w", err)
	}
	var unclaimed []store.Mark
	for i, mark := range marks {
		text, _ := held[i].(string)
		claim := strings.Fields(text)
		pending := len(claim) == 5 && claim[1] == "PENDING" && number(claim[0]) >= mark.NextDueAt &&
			roll.Has(claim[2]) && c.clock.Since(time.UnixMilli(number(claim[3]))).Abs() < ClaimLife
		if !pending {
			unclaimed = append(unclaimed, mark)
		}
	}
	return unclaimed, nil
}

// Forget drops the claim of a job that is gone.
func (c *Client) Forget(ctx context.Context, id store.ID) error {
	return c.stores.Redis.HDel(ctx, c.stores.Key("claims"), id.String()).Err()
}
