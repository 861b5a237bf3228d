package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/redact"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

const (
	quotedBytes = 1 << 10 // In an error.
	// longestStream is how much of a reply that declares no length is read before it counts as endless.
	longestStream = 64 << 20
	// longestEscape is how many bytes a reply may spend on one byte of a value.
	longestEscape = 12
)

// keptBytes has the size of the result for each value of keep_reply.
var keptBytes = map[string]int{"": 4 << 10, "4KiB": 4 << 10, "1MiB": 1 << 20, "none": 0}

// judge reads a reply, says whether it is a success, and leaves its start as the result.
func (p Request) judge(ctx context.Context, response *http.Response) error {
	status := statusOf(response)
	hidden := slices.Concat(p.confidential(), namedSecrets(ctx), outbound.NetworkOf(ctx).Secrets())
	charset := charsetOf(response)
	if !p.succeedsWith(response.StatusCode) {
		start := newReplyStart(quotedBytes, hidden, charset)
		_, _ = io.CopyN(start, response.Body, int64(start.room)) // Whatever did arrive is worth quoting.
		return start.failure(status)
	}

	// A server that streams its progress is still working, and hanging up might stop it.
	start := newReplyStart(max(keptBytes[p.KeepReply], quotedBytes), hidden, charset)
	wanted, unwanted := newFinder(p.SuccessText, charset), newFinder(p.FailureText, charset)
	most := max(response.ContentLength, longestStream)
	size, err := io.Copy(io.MultiWriter(start, wanted, unwanted), io.LimitReader(response.Body, most+1))
	switch {
	case err != nil:
		return fmt.Errorf("%s, but the answer broke off: %w", status, err)
	case size > most:
		return fmt.Errorf("%s, but the answer was cut off: it had not ended after %d MiB", status, longestStream>>20)
	case unwanted.found:
		return start.failure(status + ", but the answer has the failure text")
	case p.SuccessText != "" && !wanted.found:
		return start.failure(status + ", but the answer lacks the success text")
	}
	run := job.From(ctx)
	run.Log.Info(status, "bytes", size)
	run.SetResult(cmp.Or(start.quote(keptBytes[p.KeepReply]), status))
	return nil
}

func statusOf(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
}

// charsetOf is nil unless the reply declares one that is known.
func charsetOf(response *http.Response) encoding.Encoding {
	_, attributes, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	charset, _ := htmlindex.Get(attributes["charset"])
	return charset
}

// replyStart keeps the first bytes that are written to it.
type replyStart struct {
	bytes   []byte
	room    int
	secrets *redact.Secrets
	charset encoding.Encoding
}

// newReplyStart keeps more than the length to be quoted, to recognise a hidden value that the cut would halve.
func newReplyStart(length int, hidden []string, charset encoding.Encoding) *replyStart {
	room := length + utf8.UTFMax
	for _, value := range hidden {
		room = max(room, length+longestEscape*len(value))
	}
	return &replyStart{room: room, secrets: redact.NewSecrets(hidden), charset: charset}
}

func (s *replyStart) Write(body []byte) (int, error) {
	s.bytes = append(s.bytes, body[:min(len(body), s.room-len(s.bytes))]...)
	return len(body), nil
}

// quote is empty for what is not text, in which a secret could not be recognised.
func (s *replyStart) quote(length int) string {
	if length == 0 || bytes.IndexByte(s.bytes, 0) >= 0 {
		return ""
	}
	text, cut := s.secrets.ReplaceInStart(string(s.bytes), params.Mask, length)
	// The cut may have halved a character. The charset is often only a server's default, so UTF-8 goes before it.
	whole := text
	for cut && len(text)-len(whole) < utf8.UTFMax-1 && !utf8.ValidString(whole) {
		whole = whole[:len(whole)-1]
	}
	if utf8.ValidString(whole) {
		text = whole
	} else if s.charset != nil {
		decoded, _ := s.charset.NewDecoder().String(text) // It replaces what it cannot read.
		text = s.secrets.Replace(decoded, params.Mask)
	}
	text = strings.TrimSpace(strings.TrimPrefix(strings.ToValidUTF8(text, "\uFFFD"), "\uFEFF"))
	if cut {
		text += "…"
	}
	return text
}

func (s *replyStart) failure(cause string) error {
	if quote := s.quote(quotedBytes); quote != "" {
		return fmt.Errorf("%s: %s", cause, quote)
	}
	return errors.New(cause)
}

// finder looks for a text in all that is written to it.
type finder struct {
	found     bool
	spellings [][]byte
	overlap   int
	window    []byte
}

// newFinder also looks for the text in the reply's charset, and as JSON that keeps to ASCII spells it.
func newFinder(text string, charset encoding.Encoding) *finder {
	f := &finder{}
	if text == "" {
		return f
	}
	spellings := []string{text, escapeBeyondASCII(text, `\u%04x`), escapeBeyondASCII(text, `\u%04X`)}
	if charset != nil {
		if encoded, err := charset.NewEncoder().String(text); err == nil {
			spellings = append(spellings, encoded)
		}
	}
	for _, spelling := range slices.Compact(spellings) {
		f.spellings, f.overlap = append(f.spellings, []byte(spelling)), max(f.overlap, len(spelling))
	}
	return f
}

func escapeBeyondASCII(text, format string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, format, unit)
		}
	}
	return string(escaped)
}

func (f *finder) Write(body []byte) (int, error) {
	if !f.found && len(f.spellings) > 0 {
		f.window = append(slices.Delete(f.window, 0, max(len(f.window)-f.overlap, 0)), body...)
		f.found = slices.ContainsFunc(f.spellings, func(spelling []byte) bool { return bytes.Contains(f.window, spelling) })
	}
	return len(body), nil
}
