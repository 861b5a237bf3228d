package agent

import (
	"bytes"
	"sync"
	"time"
	"unicode/utf8"
)

// A paragraph is one line, and can take a model a minute. The log shows it in parts this far apart.
const linePatience = time.Second

// transcript turns streamed text into log lines. It never splits a word, so it never splits a key
// that a server echoes, which could then not be recognised and hidden.
type transcript struct {
	mu      sync.Mutex
	log     func(line string)
	pending []byte
	timer   *time.Timer // Runs while something is pending.
}

func newTranscript(log func(line string)) *transcript { return &transcript{log: log} }

func (t *transcript) write(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	from := len(t.pending)
	t.pending = append(t.pending, text...)
	if end := bytes.LastIndexByte(t.pending[from:], '\n'); end >= 0 {
		t.emit(from + end + 1)
	}
	if len(t.pending) > 0 && t.timer == nil {
		t.timer = time.AfterFunc(linePatience, t.emitWholeWords)
	}
}

func (t *transcript) emitWholeWords() {
	t.mu.Lock()
	defer t.mu.Unlock()
	end := bytes.LastIndexFunc(t.pending, breaksWord)
	if end >= 0 {
		_, size := utf8.DecodeRune(t.pending[end:])
		end += size
	}
	t.emit(max(end, 0))
}

func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emit(len(t.pending))
}

func (t *transcript) emit(end int) {
	for line := range bytes.Lines(t.pending[:end]) {
		line = bytes.TrimRight(line, " \t\r\n")
		if len(line) > 0 {
			t.log(string(line))
		}
	}
	t.pending = t.pending[end:]
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}
