package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

const (
	responseLimit = 64 << 20 // Each token comes in a few hundred bytes of JSON.
	errorLimit    = 2 << 10
	// A job has no timeout by default, and a server that hangs would hold its lock for ever.
	longestSilence = 10 * time.Minute
	// Local servers take a word such as "ollama" for a key. An answer may well use that word.
	shortestHiddenKey = 8
)

// model is the server of one agent, for one attempt.
type model struct {
	client  *openai.Client
	request openai.ChatCompletionRequest
	usage   Usage

	// These take the key out of what a server says.
	fromErrors, fromAnswers runlog.Cleaner
}

func newModel(agent *store.Agent, key string, tools []openai.Tool) *model {
	config := openai.DefaultConfig(key)
	config.BaseURL, config.HTTPClient = agent.BaseURL, sender{outbound.Transport()}
	config.EmptyMessagesLimit = math.MaxInt32 // Gateways send comments while a model thinks.
	m := &model{
		client:     openai.NewClientWithConfig(config),
		request:    openai.ChatCompletionRequest{Model: agent.Model, Tools: tools, StreamOptions: &openai.StreamOptions{IncludeUsage: true}},
		fromErrors: runlog.NewCleaner([]string{key}),
	}
	if len(key) >= shortestHiddenKey {
		m.fromAnswers = m.fromErrors
	}
	return m
}

// sender sends a request once. It follows no redirect, which would take the key somewhere else.
type sender struct{ transport http.RoundTripper }

func (s sender) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("User-Agent", "Belfry")
	request.Header.Del("Connection")
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, responseLimit)
	if response.StatusCode/100 == 3 {
		_ = response.Body.Close()
		return nil, &openai.APIError{HTTPStatusCode: response.StatusCode, Message: "redirects are not followed: correct the agent's base URL"}
	}
	return response, nil
}

// ask makes one call, and logs the reply as it comes.
func (m *model) ask(ctx context.Context, messages []openai.ChatCompletionMessage) (openai.ChatCompletionMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(longestSilence, func() { cancel(fmt.Errorf("the server sent nothing for %s", longestSilence)) })
	defer silence.Stop()

	m.request.Messages = messages
	stream, err := m.client.CreateChatCompletionStream(ctx, m.request)
	if err != nil {
		return openai.ChatCompletionMessage{}, m.failure(ctx, err)
	}
	defer func() { _ = stream.Close() }()
	lines := newTranscript(func(line string) { job.From(ctx).Log.Info(m.fromAnswers.Clean(line, math.MaxInt)) })
	defer lines.close()

	var r reply
	for err == nil {
		var text string
		text, err = r.read(stream)
		lines.write(text)
		silence.Reset(longestSilence)
	}
	m.usage.Prompt += r.usage.Prompt
	m.usage.Completion += r.usage.Completion
	if errors.Is(err, io.EOF) {
		err = r.verdict()
	} else {
		err = fmt.Errorf("the answer broke off: %w", explained(err))
	}
	if err != nil {
		return openai.ChatCompletionMessage{}, m.failure(ctx, err)
	}
	return r.message(func(text string) string { return m.fromAnswers.Clean(text, math.MaxInt) }), nil
}

// failure words an error without the key, and says whether trying again could help.
func (m *model) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = explained(err)
	clean := errors.New(m.fromErrors.Clean(err.Error(), errorLimit))
	if errors.Is(err, job.ErrPermanent) || errors.Is(err, outbound.ErrRefused) {
		return job.Permanent(clean)
	}
	return clean
}

// explained rewords the client's errors, which start with "error, status code".
func explained(err error) error {
	if refusal, ok := errors.AsType[*openai.RequestError](err); ok {
		return statusFailure(refusal.HTTPStatusCode, string(refusal.Body))
	}
	if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		return statusFailure(refusal.HTTPStatusCode, refusal.Message)
	}
	return err
}

// statusFailure takes status 0 for an error that came inside a 200.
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
