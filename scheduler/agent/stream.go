package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const (
	eventLimit = 8 << 20
	// plainLimit bounds a body that is no stream.
	plainLimit = 2 << 20
)

// chunk is one event of a stream, or the whole answer of a server that does not stream.
type chunk struct {
	Choices []struct {
		Delta, Message object
		FinishReason   string `json:"finish_reason"`
	}
	Usage *struct {
		Prompt     int64 `json:"prompt_tokens"`
		Completion int64 `json:"completion_tokens"`
	}

	// Servers put an error in any of these.
	Error, Message, Msg, Detail, Code any
}

// decodeJSON keeps numbers as they were written.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// complaint gives the error that a chunk holds, if any, and the HTTP status that it names, or 0.
func (c chunk) complaint() (message string, status int) {
	message, code := textOf(c.Error), c.Code
	if inner, ok := c.Error.(object); ok && len(inner) > 0 {
		encoded, _ := json.Marshal(inner) // What was decoded encodes.
		message, code = cmp.Or(textOf(inner["message"]), string(encoded)), inner["code"]
	} else if len(c.Choices) == 0 && c.Usage == nil {
		message = cmp.Or(textOf(c.Message), message, textOf(c.Msg), textOf(c.Detail))
	}
	status, _ = strconv.Atoi(fmt.Sprint(code))
	if status < http.StatusBadRequest || http.StatusText(status) == "" {
		status = 0
	}
	return message, status
}

// refusalIn words the body of an answer that is no success.
func refusalIn(body []byte) string {
	var c chunk
	if decodeJSON(body, &c) != nil {
		return string(body)
	}
	message, _ := c.complaint()
	return cmp.Or(message, string(body))
}

// readFrom reads a response's server-sent events. It calls heard for each line, with the text that this adds.
func (r *reply) readFrom(body io.Reader, heard func(text string)) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, eventLimit)
	var plain []byte
	isStream := false
	for lines.Scan() {
		var text string
		var err error
		data, isEvent := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		data = bytes.TrimSpace(data)
		switch {
		case !isEvent && !isStream && len(plain) < plainLimit && !bytes.HasPrefix(data, []byte(":")):
			plain = append(append(plain, data...), '\n')
		case !isEvent && bytes.HasPrefix(data, []byte("{")): // An error may follow the events bare.
			text, err = r.readChunk(data)
		case !isEvent || len(data) == 0:
		case string(data) == "[DONE]":
			r.whole = true
			return nil
		default:
			isStream = true
			text, err = r.readChunk(data)
		}
		heard(text)
		if err != nil {
			return fmt.Errorf("the answer broke off: %w", err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("the answer broke off: %w", err)
	}
	if isStream {
		return nil
	}
	return r.readPlain(bytes.TrimSpace(plain), heard)
}

func (r *reply) readChunk(data []byte) (string, error) {
	var c chunk
	if decodeJSON(data, &c) != nil {
		return "", fmt.Errorf("a chunk could not be read: %s", data)
	}
	if message, status := c.complaint(); message != "" {
		return "", statusFailure(status, message)
	}
	return r.add(c)
}

// readPlain reads a body that has no events: a whole completion, an error, or something else.
func (r *reply) readPlain(body []byte, heard func(text string)) error {
	var c chunk
	if decodeJSON(body, &c) == nil {
		if message, status := c.complaint(); message != "" {
			return statusFailure(status, message)
		}
	}
	if len(c.Choices) == 0 {
		return errors.New(strings.TrimSuffix("the server's answer was empty, or not a stream of chat completion chunks: "+string(body), ": "))
	}
	r.whole = true
	text, err := r.add(c)
	heard(text)
	return err
}
