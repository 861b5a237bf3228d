// Package modeltest is a local server for tests that speaks the Chat Completions API as OpenAI
// specifies it: it refuses requests that the API would, and streams scripted replies. It shares no
// types with the client.
package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"
)

// Key is the API key that the server takes.
const Key = "sk-local-0123456789abcdef"

// Request is a call as the server read it.
type Request struct {
	Model    string
	Stream   bool
	Messages []Message
	Tools    []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	// These are as they came, for a test of what only some providers need.
	Body   Object      `json:"-"`
	Query  string      `json:"-"`
	Header http.Header `json:"-"`
}

// Message is one of a request's.
type Message struct {
	Role       string
	Content    Content
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// Content is a message's text, or the JSON of its list of parts.
type Content string

// UnmarshalJSON takes either.
func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		*c = Content(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}

// Server answers each request with the next reply, and with the last one from then on.
type Server struct {
	BaseURL string

	mu       sync.Mutex
	replies  []Reply
	requests []Request
}

// Start serves until the test ends.
func Start(t *testing.T, replies ...Reply) *Server {
	s := &Server{replies: replies}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.serve)
	listener := httptest.NewServer(mux)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.BaseURL = listener.URL + "/v1"
	return s
}

// Requests are the valid ones so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	stream := &Stream{ResponseWriter: w, Context: r.Context()}
	if given := r.Header.Get("Authorization"); given != "Bearer "+Key {
		Fail(http.StatusUnauthorized, "Incorrect API key provided: "+given)(stream)
		return
	}
	stream.request.Query, stream.request.Header = r.URL.RawQuery, r.Header
	body, err := io.ReadAll(r.Body)
	if err = errors.Join(err, json.Unmarshal(body, &stream.request), json.Unmarshal(body, &stream.request.Body)); err != nil {
		Fail(http.StatusBadRequest, err.Error())(stream)
		return
	}
	if mistake := stream.request.mistake(); mistake != "" {
		Fail(http.StatusBadRequest, mistake)(stream)
		return
	}
	s.mu.Lock()
	reply := s.replies[min(len(s.requests), len(s.replies)-1)]
	s.requests = append(s.requests, stream.request)
	s.mu.Unlock()
	reply(stream)
}

var functionName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (r Request) mistake() string {
	if r.Model == "" || len(r.Messages) == 0 || !r.Stream {
		return "a streamed request with a model and messages is needed"
	}
	if r.Tools != nil && len(r.Tools) == 0 {
		return "tools is an empty array"
	}
	named := map[string]bool{}
	for _, tool := range r.Tools {
		if tool.Type != "function" || !functionName.MatchString(tool.Function.Name) || named[tool.Function.Name] {
			return fmt.Sprintf("the tool %q is invalid", tool.Function.Name)
		}
		named[tool.Function.Name] = true
	}
	unanswered := map[string]bool{}
	for _, message := range r.Messages {
		if message.Role == "tool" && (!unanswered[message.ToolCallID] || message.Content == "") {
			return "a tool message needs content, and must answer a call before it"
		}
		delete(unanswered, message.ToolCallID)
		for _, call := range message.ToolCalls {
			unanswered[call.ID] = true
		}
	}
	if len(unanswered) > 0 {
		return "each tool call must be followed by a tool message"
	}
	return ""
}
