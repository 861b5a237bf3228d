package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/job"
)

// callLimit bounds one step's tool calls, as the agent's limit bounds the steps.
const callLimit = 32

// reply puts a streamed message together.
type reply struct {
	fields object // All but its content and its calls.
	parts  []any  // Its content, in which plain text is a part too.
	text   strings.Builder
	calls  []*toolCall

	size   int
	finish string
	whole  bool // The server has said that no more comes.
	usage  Usage
}

func newReply() *reply { return &reply{fields: object{}} }

// toolCall is a call as the server wrote it.
type toolCall struct {
	index  json.Number
	fields object
}

func (c *toolCall) id() string { return textOf(c.fields["id"]) }

func (c *toolCall) name() string { return textOf(functionOf(c.fields)["name"]) }

func (c *toolCall) arguments() string { return textOf(functionOf(c.fields)["arguments"]) }

func functionOf(call object) object {
	function, _ := call["function"].(object)
	return function
}

// add takes in one chunk, and returns the text that it adds.
func (r *reply) add(c chunk) (text string, err error) {
	if c.Usage != nil {
		r.usage = Usage{c.Usage.Prompt, c.Usage.Completion}
	}
	if len(c.Choices) == 0 {
		return "", nil
	}
	choice := c.Choices[0]
	r.finish = cmp.Or(choice.FinishReason, r.finish)
	delta := choice.Delta
	if delta == nil && r.size == 0 { // A server that cannot stream sends the message in one piece.
		delta = choice.Message
	}
	text = r.addContent(delta["content"])
	pieces, _ := delta["tool_calls"].([]any)
	for _, piece := range pieces {
		if piece, ok := piece.(object); ok && len(r.calls) <= callLimit {
			r.addToCall(piece)
		}
	}
	// Besides those two, these describe a chunk and not the message, and their own servers refuse them in a request.
	for _, key := range []string{"content", "tool_calls", "index", "channel", "token_id"} {
		delete(delta, key)
	}
	merge(r.fields, delta)
	switch {
	case r.size > runlog.ResultLimit:
		err = job.Permanent(fmt.Errorf("it is longer than the limit of %d MiB", runlog.ResultLimit>>20))
	case len(r.calls) > callLimit:
		err = job.Permanent(fmt.Errorf("it asks for more than %d tool calls at once", callLimit))
	}
	return text, err
}

// addContent takes a string or a list of parts, and returns the text among them.
func (r *reply) addContent(content any) string {
	parts, _ := content.([]any)
	if text := textOf(content); text != "" {
		parts = []any{object{"type": "text", "text": text}}
	}
	before := r.text.Len()
	for _, part := range parts {
		if isText(part) {
			r.text.WriteString(textOf(part.(object)["text"]))
		}
	}
	r.parts = mergeItems(r.parts, parts)
	r.size += r.text.Len() - before
	return r.text.String()[before:]
}

func isText(part any) bool {
	fields, _ := part.(object)
	return textOf(fields["type"]) == "text"
}

// addToCall finds a piece's call by its index. Some servers give every call the same index, or
// none, so a new id also starts a call, as does a name with new arguments after whole ones.
func (r *reply) addToCall(piece object) {
	index, _ := piece["index"].(json.Number)
	index = cmp.Or(index, "0")
	delete(piece, "index")
	function, id := functionOf(piece), textOf(piece["id"])
	if given, ok := function["arguments"].(object); ok { // The API has them as text.
		encoded, _ := json.Marshal(given) // What was decoded encodes.
		function["arguments"] = string(encoded)
	}
	arguments := textOf(function["arguments"])
	var call *toolCall
	for _, earlier := range r.calls {
		if earlier.index == index && (id == "" || id == earlier.id()) {
			call = earlier
		}
	}
	opens := id == "" && textOf(function["name"]) != "" && strings.HasPrefix(arguments, "{")
	if call == nil || opens && json.Valid([]byte(call.arguments())) {
		call = &toolCall{index: index, fields: object{}}
		r.calls = append(r.calls, call)
	}
	merge(call.fields, piece)
	r.size += len(arguments)
}

// verdict says whether the stream, which has ended, held a whole reply.
func (r *reply) verdict() error {
	if refusal := textOf(r.fields["refusal"]); refusal != "" {
		return job.Permanent(errors.New("the model refused: " + refusal))
	}
	switch strings.ToLower(r.finish) {
	case "stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence", "end_turn", "tool_use":
		return nil
	case "":
		if r.whole {
			return nil
		}
		return errors.New("the answer was cut off: its stream ended early")
	case "length", "max_tokens", "model_length":
		return errors.New("the answer was cut off at the model's token limit")
	case "content_filter":
		return job.Permanent(errors.New("the answer was cut off by the provider's content filter"))
	default:
		return fmt.Errorf("the answer was cut off, with the finish reason %q", r.finish)
	}
}

// thinking is what a reasoning model writes before its answer. Where the server's template has
// opened the block, only its end is in the text: on a line of its own, or hard against a full stop.
var thinking = regexp.MustCompile(`(?s)^(?:(?:\s*<(?:think|thought)>.*?(?:</(?:think|thought)>|$))+|.*?(?:(?m:^)</think>\n|[.!?。！？]</think>))\s*`)

// answer is the text without the model's thinking.
func (r *reply) answer() string {
	text := r.text.String()
	thought := thinking.FindString(text)
	if strings.Index(strings.TrimSpace(thought), "<think>") > 0 && !strings.HasPrefix(strings.TrimSpace(thought), "<thought>") {
		return text // The answer itself shows such a block.
	}
	return text[len(thought):]
}

// message is the reply as it came, with what the API requires filled in where the server left it out.
func (r *reply) message() object {
	r.fields["role"], r.fields["content"] = "assistant", r.text.String()
	if slices.ContainsFunc(r.parts, func(part any) bool { return !isText(part) }) {
		r.fields["content"] = r.parts
	}
	calls := make([]object, len(r.calls))
	for i, call := range r.calls {
		merge(call.fields, object{"id": fmt.Sprintf("call%05d", i), "type": "function", "function": object{}})
		if call.arguments() == "" {
			functionOf(call.fields)["arguments"] = "{}"
		}
		calls[i] = call.fields
	}
	r.fields["tool_calls"] = calls
	return r.fields
}
