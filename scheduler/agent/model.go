package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

const (
	responseLimit = 64 << 20 // Each token comes in a few hundred bytes of JSON.
	refusalLimit  = 64 << 10
	errorLimit    = 2 << 10
	// A job has no timeout by default, and a server that hangs would hold its lock for ever.
	longestSilence = 10 * time.Minute
	// Local servers take a word such as "ollama" for a key. An answer may well use that word.
	shortestHiddenKey = 8
)

// model is the server of one agent, for one attempt.
type model struct {
	transport http.RoundTripper // Used bare, it follows no redirect, which would take the key somewhere else.
	url       string
	header    http.Header
	request   object
	usage     Usage

	// These take the key out of what a server says.
	fromErrors, fromAnswers runlog.Cleaner
}

func newModel(agent *store.Agent, key string, tools []object) (*model, error) {
	base, version, isAzure := strings.Cut(agent.BaseURL, "?")
	m := &model{
		transport: outbound.Transport(), url: base + completionsPath, fromErrors: runlog.NewCleaner([]string{key}),
		header:  http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "User-Agent": {"Belfry"}},
		request: object{"model": agent.Model, "stream": true, "stream_options": object{"include_usage": true}},
	}
	if isAzure {
		m.url += "?" + version
	}
	if key != "" {
		m.header.Set("Authorization", "Bearer "+key)
		if isAzure {
			m.header.Set("Api-Key", key)
		}
	}
	if len(key) >= shortestHiddenKey {
		m.fromAnswers = m.fromErrors
	}
	if len(tools) > 0 {
		m.request["tools"] = tools
	}
	if agent.ExtraBody != "" {
		if err := decodeJSON([]byte(agent.ExtraBody), &m.request); err != nil {
			return nil, fmt.Errorf("the agent's extra request fields: %w", err)
		}
		maps.DeleteFunc(m.request, func(_ string, value any) bool { return value == nil })
	}
	return m, nil
}

// withoutKey is for text that a server wrote, before it is stored or given to a tool.
func (m *model) withoutKey(text string) string { return m.fromAnswers.Clean(text, math.MaxInt) }

// ask makes one call, and logs the reply as it comes.
func (m *model) ask(ctx context.Context, messages []object) (*reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(longestSilence, func() { cancel(fmt.Errorf("the server sent nothing for %s", longestSilence)) })
	defer silence.Stop()

	response, err := m.post(ctx, messages)
	if err != nil {
		return nil, m.failure(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, m.refusal(ctx, response)
	}
	lines := newTranscript(func(line string) { job.From(ctx).Log.Info(m.withoutKey(line)) })
	defer lines.close()

	r := newReply()
	err = r.readFrom(http.MaxBytesReader(nil, response.Body, responseLimit), func(text string) {
		lines.write(text)
		silence.Reset(longestSilence)
	})
	m.usage.Prompt += r.usage.Prompt
	m.usage.Completion += r.usage.Completion
	if err == nil {
		err = r.verdict()
	}
	if err != nil {
		return nil, m.failure(ctx, err)
	}
	return r, nil
}

func (m *model) post(ctx context.Context, messages []object) (*http.Response, error) {
	m.request["messages"] = messages
	body, err := json.Marshal(m.request)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = m.header.Clone()
	return m.transport.RoundTrip(request)
}

// busyError is a refusal that says when to ask again.
type busyError struct {
	error
	wait time.Duration
}

func (m *model) refusal(ctx context.Context, response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, refusalLimit)) // The status says enough without it.
	message := refusalIn(body)
	if response.StatusCode/100 == 3 {
		message = "redirects are not followed: correct the agent's base URL"
	}
	err := m.failure(ctx, statusFailure(response.StatusCode, message))
	if wait, given := retryAfter(response.Header.Get("Retry-After")); given && ctx.Err() == nil && !errors.Is(err, job.ErrPermanent) {
		return busyError{err, wait}
	}
	return err
}

// retryAfter reads the header's seconds, or its date.
func retryAfter(header string) (wait time.Duration, given bool) {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)), true
	}
	at, err := http.ParseTime(header)
	return max(time.Until(at), 0), err == nil
}

// failure words an error without the key, and says whether trying again could help.
func (m *model) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	clean := errors.New(m.fromErrors.Clean(err.Error(), errorLimit))
	if errors.Is(err, job.ErrPermanent) || errors.Is(err, outbound.ErrRefused) {
		return job.Permanent(clean)
	}
	return clean
}

// statusFailure takes status 0 for an error that came inside a 200, and names no status.
func statusFailure(status int, message string) error {
	if status == 0 {
		return errors.New("the server reported: " + message)
	}
	err := errors.New(strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %s", status, http.StatusText(status), strings.TrimSpace(message)), ": "))
	if status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError {
		return err
	}
	return job.Permanent(err)
}
