package modeltest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// The usage that every whole reply reports.
const (
	PromptTokens     = 1200
	CompletionTokens = 34
)

// Reply answers one request.
type Reply func(*Stream)

// Object is a JSON object.
type Object = map[string]any

// Stream is the response to one request.
type Stream struct {
	http.ResponseWriter
	Context context.Context // Ends when the client hangs up.

	request Request
}

// Event sends one server-sent event.
func (s *Stream) Event(data string) {
	s.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(s, "data: %s\n\n", data)
	s.ResponseWriter.(http.Flusher).Flush()
}

func (s *Stream) chunk(choices []Object, usage Object) {
	encoded, _ := json.Marshal(Object{
		"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": s.request.Model, "choices": choices, "usage": usage,
	})
	s.Event(string(encoded))
}

// Delta sends part of the message.
func (s *Stream) Delta(delta Object) {
	s.chunk([]Object{{"index": 0, "delta": delta, "finish_reason": nil}}, nil)
}

// Say sends each piece of text in a chunk of its own.
func (s *Stream) Say(pieces ...string) {
	for _, piece := range pieces {
		s.Delta(Object{"content": piece})
	}
}

// Finish ends the stream in good order.
func (s *Stream) Finish(reason string) {
	s.chunk([]Object{{"index": 0, "delta": Object{}, "finish_reason": reason}}, nil)
	if s.request.StreamOptions.IncludeUsage {
		s.chunk([]Object{}, Object{"prompt_tokens": PromptTokens, "completion_tokens": CompletionTokens, "total_tokens": PromptTokens + CompletionTokens})
	}
	s.Event("[DONE]")
}

// Answer is a whole answer.
func Answer(pieces ...string) Reply {
	return func(s *Stream) {
		s.Delta(Object{"role": "assistant", "content": ""})
		s.Say(pieces...)
		s.Finish("stop")
	}
}

// Call is a tool call.
type Call struct{ Name, Arguments string }

// CallTools streams calls side by side, their arguments in two pieces each.
func CallTools(calls ...Call) Reply {
	return func(s *Stream) {
		s.Delta(Object{"role": "assistant", "content": nil})
		for i, call := range calls {
			s.Delta(Object{"tool_calls": []Object{{
				"index": i, "id": fmt.Sprint("call_", i), "type": "function",
				"function": Object{"name": call.Name, "arguments": call.Arguments[:len(call.Arguments)/2]},
			}}})
		}
		for i, call := range calls {
			s.Delta(Object{"tool_calls": []Object{{"index": i, "function": Object{"arguments": call.Arguments[len(call.Arguments)/2:]}}}})
		}
		s.Finish("tool_calls")
	}
}

// Fail is an error with the API's body.
func Fail(status int, message string) Reply {
	return func(s *Stream) {
		s.Header().Set("Content-Type", "application/json")
		s.WriteHeader(status)
		_ = json.NewEncoder(s).Encode(Object{"error": Object{"message": message, "type": "error", "param": nil, "code": nil}})
	}
}
