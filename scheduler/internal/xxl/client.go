package xxl

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/tracing"
)

const (
	// callTime is as long as xxl-job's own admin waits by default.
	callTime = 3 * time.Second
	// runTime is longer, since a run whose answer is lost can be neither trusted nor sent again.
	runTime    = 10 * time.Second
	replyLimit = 1 << 20
)

// Refusal is an executor's "no".
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// ErrNotSent is behind the error of a call that cannot have reached the executor.
var ErrNotSent = errors.New("it cannot be reached")

// Client calls executors. It uses no proxy and follows no redirect, so it reaches only the allowed networks.
type Client struct {
	transport  http.RoundTripper
	largePages chan struct{} // Bounds how many large pages of logs are being read at once.
}

// NewClient returns a client that reuses no connection, since a run that meets a broken one has an unknown fate.
func NewClient(networks Networks, trust *tls.Config) *Client {
	dialer := &net.Dialer{Control: networks.guard, Timeout: callTime}
	return &Client{
		transport:  &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, TLSClientConfig: trust},
		largePages: make(chan struct{}, 4),
	}
}

// Executor is one executor, as a client calls it.
type Executor struct {
	*Client
	App, Address, Token string
	NamesApp            bool // It speaks version 3.5.
}

// Start sends a run once. Unless the error is a Refusal or matches ErrNotSent, the run may have started.
func (e Executor) Start(ctx context.Context, run Run) error {
	path := "/run"
	if e.NamesApp {
		path = "/trigger"
	}
	// Belfry keeps runs apart itself. This strategy is the one that neither drops nor interrupts any.
	return e.call(ctx, runTime, path, runRequest{Run: run, BlockStrategy: "SERIAL_EXECUTION", GlueType: "BEAN"})
}

// Busy asks whether the executor has a run under a jobId.
func (e Executor) Busy(ctx context.Context, jobID int32) (bool, error) {
	err := e.call(ctx, callTime, "/idleBeat", jobRequest{jobID})
	if _, refused := errors.AsType[*Refusal](err); !refused {
		return false, err
	}
	// "Busy" has the same code as any other refusal, such as that of a wrong token.
	err = e.call(ctx, callTime, "/beat", struct{}{})
	return err == nil, err
}

// Kill interrupts the run under a jobId, if there is one.
func (e Executor) Kill(ctx context.Context, jobID int32) error {
	err := e.call(ctx, callTime, "/kill", jobRequest{jobID})
	if _, refused := errors.AsType[*Refusal](err); !refused {
		return err
	}
	// The Go executor refuses when it has nothing to kill.
	if busy, unknown := e.Busy(ctx, jobID); busy || unknown != nil {
		return err
	}
	return nil
}

func (e Executor) call(ctx context.Context, limit time.Duration, path string, request any) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	body, err := e.post(ctx, path, request)
	if err != nil {
		return err
	}
	defer body.Close()
	var encoded json.RawMessage
	if err := json.NewDecoder(io.LimitReader(body, replyLimit)).Decode(&encoded); err != nil {
		return unreadable(err)
	}
	if encoded[0] == '[' { // The Go executor refuses in the shape of a callback.
		var results []Result
		if err := json.Unmarshal(encoded, &results); err != nil || len(results) == 0 {
			return Reply{Code: CodeFailed}.refusal()
		}
		return Reply{Code: CodeFailed, Message: results[0].Message}.refusal()
	}
	var reply Reply
	if err := json.Unmarshal(encoded, &reply); err != nil {
		return unreadable(err)
	}
	return reply.refusal()
}

func unreadable(err error) error { return fmt.Errorf("its answer cannot be read: %w", err) }

func (r Reply) refusal() error {
	if r.Code == CodeOK {
		return nil
	}
	return &Refusal{cmp.Or(r.Message, fmt.Sprint("code ", r.Code))}
}

// post gives the body of a reply, whatever its content type: the Java executor labels its JSON as HTML.
func (e Executor) post(ctx context.Context, path string, request any) (io.ReadCloser, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	message, err := http.NewRequestWithContext(ctx, http.MethodPost, e.Address+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	message.Header.Set("Content-Type", "application/json;charset=UTF-8")
	message.Header.Set("User-Agent", "Belfry")
	message.Header.Set(TokenHeader, e.Token)
	tracing.SetHeader(message)
	if e.NamesApp {
		message.Header.Set(AppHeader, e.App)
	}
	response, err := e.transport.RoundTrip(message)
	switch {
	case err != nil && !connected.Load():
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	case err != nil:
		return nil, fmt.Errorf("it did not answer: %w", err)
	case response.StatusCode == http.StatusOK:
		return response.Body, nil
	}
	defer response.Body.Close()
	status := fmt.Sprintf("HTTP status %d at %s", response.StatusCode, path)
	if response.StatusCode >= http.StatusInternalServerError { // A gateway may have passed the call on first.
		return nil, errors.New("it answered with " + status)
	}
	return nil, &Refusal{status}
}
