// Package remote calls the API for the commands that have only a URL and a token. Each of its errors
// is one line that is safe to print.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/protocol"
)

// callTimeout is how long a node may take over a call that is not slow.
const callTimeout = 30 * time.Second

// Config says whom to call.
type Config struct {
	Servers []string // The next is tried when one fails.
	Token   string
	CAFile  string // PEM certificates to trust beside the system's.
	// Patience is how long a call is tried again, once a node has been reached.
	Patience time.Duration
	// Notices is told when the nodes stop answering. It may be nil.
	Notices io.Writer
}

// Client makes one call at a time.
type Client struct {
	Config
	http     *http.Client
	turn     int
	isBelfry map[string]bool // By server.
}

// New checks the configuration, and calls nobody.
func New(config Config) (*Client, error) {
	servers, err := protocol.ParseServers(config.Servers)
	if err != nil {
		return nil, err
	}
	config.Servers, config.Token = servers, strings.TrimSpace(config.Token)
	switch {
	case len(servers) == 0:
		return nil, errors.New("give the portal's address with --server, or in BELFRY_SERVER")
	case config.Token == "":
		return nil, errors.New("set BELFRY_TOKEN to an API token")
	case strings.ContainsFunc(config.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("BELFRY_TOKEN: has a space or another character that no token has")
	}
	network, err := outbound.NewNetwork(outbound.Settings{CAFile: config.CAFile})
	if err != nil {
		return nil, err
	}
	return &Client{Config: config, http: protocol.NewClient(network.TLS(""), 1), isBelfry: map[string]bool{}}, nil
}

// Request is one call of the API.
type Request struct {
	Method string // GET by default.
	Path   string // Under /api/v1, such as "/jobs".
	Query  url.Values
	Body   any // A []byte is sent as it is, and anything else as JSON.
	// Repeatable says that carrying it out twice does no harm, as is so of any GET. Another request
	// is sent again only if it cannot have arrived.
	Repeatable bool
	// Slow lifts the time limit, as for a large import.
	Slow bool
}

// Get reads the JSON at a path into answer.
func (c *Client) Get(ctx context.Context, path string, query url.Values, answer any) error {
	return c.Call(ctx, Request{Path: path, Query: query}, answer)
}

// Call reads a request's answer as JSON, or whole into a *[]byte. The answer may be nil.
// If a node refuses, the error is a *Refusal.
func (c *Client) Call(ctx context.Context, request Request, answer any) error {
	request.Method = cmp.Or(request.Method, http.MethodGet)
	body, err := encode(request.Body)
	if err != nil {
		return err
	}
	var received []byte
	err = c.persist(ctx, request, func(server string) (err error) {
		received, err = c.send(ctx, server, request, body)
		return err
	})
	if err != nil || answer == nil {
		return err
	}
	if whole, ok := answer.(*[]byte); ok {
		*whole = received
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(received))
	decoder.UseNumber() // A float64 would round a large integer param.
	if err := decoder.Decode(answer); err != nil {
		return fmt.Errorf("%s gave an answer that this version cannot read: %w", c.Server(), err)
	}
	return nil
}

// Server is the address of the portal that is being called.
func (c *Client) Server() string { return c.Servers[c.turn%len(c.Servers)] }

func encode(body any) ([]byte, error) {
	if file, ok := body.([]byte); ok || body == nil {
		return file, nil
	}
	return json.Marshal(body)
}

func (c *Client) send(ctx context.Context, server string, request Request, body []byte) ([]byte, error) {
	if !request.Slow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	address := server + protocol.Prefix + request.Path
	if len(request.Query) > 0 {
		address += "?" + request.Query.Encode()
	}
	call, err := http.NewRequestWithContext(ctx, request.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	call.Header.Set("Authorization", "Bearer "+c.Token)
	call.Header.Set("Content-Type", "application/json")
	if _, isFile := request.Body.([]byte); isFile {
		call.Header.Set("Content-Type", "application/octet-stream")
	}
	response, err := c.http.Do(call)
	if err != nil {
		return nil, unreachable(server, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, failureIn(server, response)
	}
	received, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, unreachable(server, err)
	}
	return received, nil
}
