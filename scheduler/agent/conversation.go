package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// The limits on waiting for a server that is busy, in one step.
const (
	mostWaits   = 3
	longestWait = 5 * time.Minute
)

// conversation is one attempt's exchange with a model.
type conversation struct {
	agent    *store.Agent
	model    *model
	tools    toolbox
	mayGoOn  func(context.Context) error // Asked before each call to the model or to a tool.
	messages []object
}

// hold calls the model, and the tools that it asks for, until it answers.
func (c *conversation) hold(ctx context.Context, input string) error {
	if c.agent.SystemPrompt != "" {
		c.messages = append(c.messages, object{"role": "system", "content": c.agent.SystemPrompt})
	}
	c.messages = append(c.messages, object{"role": "user", "content": input})
	for step := 1; ; step++ {
		reply, err := c.ask(ctx)
		switch {
		case err != nil:
			return err
		case len(reply.calls) == 0:
			return c.conclude(ctx, reply.answer())
		case step == c.agent.MaxSteps:
			return job.Permanent(fmt.Errorf("the model still asked for tools at step %d, which is this agent's limit", step))
		}
		if err := c.callTools(ctx, reply); err != nil {
			return err
		}
	}
}

// ask waits as long as a busy server says, and asks again. A retry of the job would begin anew, and repeat the tools.
func (c *conversation) ask(ctx context.Context) (*reply, error) {
	for waits := 0; ; waits++ {
		if err := c.mayGoOn(ctx); err != nil {
			return nil, err
		}
		reply, err := c.model.ask(ctx, c.messages)
		busy, isBusy := errors.AsType[busyError](err)
		if !isBusy {
			return reply, err
		}
		wait := busy.wait.Round(time.Second).String()
		if waits == mostWaits || busy.wait > longestWait {
			return nil, fmt.Errorf("%w (the server asks to wait %s)", busy.error, wait)
		}
		job.From(ctx).Log.Warn("waiting as the server asks", "for", wait, "error", busy.error)
		if err := pause(ctx, busy.wait); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(wait):
		return nil
	}
}

func (c *conversation) callTools(ctx context.Context, reply *reply) error {
	c.messages = append(c.messages, reply.message())
	for _, call := range reply.calls {
		if err := c.mayGoOn(ctx); err != nil {
			return err
		}
		result, err := c.tools.call(ctx, c.model.withoutKey(call.name()), c.model.withoutKey(call.arguments()))
		if err != nil {
			return err
		}
		c.messages = append(c.messages, object{"role": "tool", "tool_call_id": call.id(), "content": result})
	}
	return nil
}

func (c *conversation) conclude(ctx context.Context, answer string) error {
	if strings.TrimSpace(answer) == "" {
		return errors.New("the model's answer was empty")
	}
	job.From(ctx).SetResult(c.model.withoutKey(answer))
	return nil
}
