package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/protocol"
)

// client calls the nodes. It stays with one until that fails, and then goes on to the next.
type client struct {
	servers []string
	token   string
	http    *http.Client
	turn    atomic.Int64
}

func newClient(servers []string, token string, network outbound.Network, connections int) (*client, error) {
	portals, err := protocol.ParseServers(servers)
	if err != nil {
		return nil, err
	}
	return &client{servers: portals, token: strings.TrimSpace(token), http: protocol.NewClient(network.TLS(""), connections)}, nil
}

// refusal is an answer that is not a success.
type refusal struct {
	status int
	detail string
	// fromNode is false for a proxy's answer, whose status says nothing about this worker.
	fromNode bool
}

func (r *refusal) Error() string { return fmt.Sprintf("%d %s", r.status, r.detail) }

// statusOf is the status with which a node refused a call, or 0 if none did.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok && (refused.fromNode || refused.status == http.StatusRequestEntityTooLarge) {
		return refused.status
	}
	return 0
}

// call makes one call to one node. The request and the answer may be nil.
func (c *client) call(ctx context.Context, timeout time.Duration, method, path string, request, answer any) error {
	turn := c.turn.Load()
	server := c.servers[turn%int64(len(c.servers))]
	call, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := c.send(call, method, server+protocol.Prefix+"/workers"+path, request, answer)
	if err != nil && ctx.Err() == nil && statusOf(err) != http.StatusConflict {
		c.turn.CompareAndSwap(turn, turn+1)
	}
	return err
}

func (c *client) send(ctx context.Context, method, address string, body, answer any) error {
	var encoded bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, &encoded)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalIn(response)
	}
	if answer == nil {
		return nil
	}
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber() // A float64 would round a large integer param.
	return decoder.Decode(answer)
}

func refusalIn(response *http.Response) *refusal {
	var problem struct {
		Detail string `json:"detail"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&problem) // A proxy's answer has no detail.
	if moved := response.Header.Get("Location"); moved != "" {
		problem.Detail = "the server redirects to " + moved
	}
	return &refusal{
		status: response.StatusCode, detail: cmp.Or(problem.Detail, http.StatusText(response.StatusCode)),
		fromNode: strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json"),
	}
}
