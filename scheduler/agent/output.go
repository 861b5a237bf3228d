package agent

import (
	"context"
	"log/slog"
	"strings"
	"sync"
)

// output keeps the start of what a command prints, which is its answer as a tool.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) add(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.text.Len() <= toolResultLimit {
		o.text.WriteString(line + "\n")
	}
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(o.text.String())
}

// keepingHandler copies the message of each log record to an output.
type keepingHandler struct {
	slog.Handler
	kept *output
}

func (h keepingHandler) Handle(ctx context.Context, record slog.Record) error {
	h.kept.add(record.Message)
	return h.Handler.Handle(ctx, record)
}

func (h keepingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return keepingHandler{h.Handler.WithAttrs(attrs), h.kept}
}

func (h keepingHandler) WithGroup(name string) slog.Handler {
	return keepingHandler{h.Handler.WithGroup(name), h.kept}
}
