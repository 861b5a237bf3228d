package runlog

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// Logger returns a logger whose records become the buffer's lines: the message, then key=value pairs.
func (b *Buffer) Logger() *slog.Logger { return NewLogger(b.add) }

// NewLogger is Logger for lines that go elsewhere.
func NewLogger(add func(level slog.Level, text string)) *slog.Logger {
	return slog.New(handler{add: add})
}

type handler struct {
	add    func(slog.Level, string)
	scopes []func(slog.Handler) slog.Handler
}

func (handler) Enabled(context.Context, slog.Level) bool { return true }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return h.with(func(inner slog.Handler) slog.Handler { return inner.WithAttrs(attrs) })
}

func (h handler) WithGroup(name string) slog.Handler {
	return h.with(func(inner slog.Handler) slog.Handler { return inner.WithGroup(name) })
}

func (h handler) with(scope func(slog.Handler) slog.Handler) handler {
	return handler{add: h.add, scopes: append(slices.Clip(h.scopes), scope)}
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	text, level := record.Message, record.Level
	if record.NumAttrs() > 0 || len(h.scopes) > 0 {
		var pairs strings.Builder
		var inner slog.Handler = slog.NewTextHandler(&pairs, nil)
		for _, scope := range h.scopes {
			inner = scope(inner)
		}
		// With these blank, the text handler's line has a known start and the pairs are the rest.
		record.Time, record.Level, record.Message = time.Time{}, slog.LevelInfo, ""
		if err := inner.Handle(ctx, record); err != nil {
			return err
		}
		text += strings.TrimSuffix(strings.TrimPrefix(pairs.String(), `level=INFO msg=""`), "\n")
	}
	h.add(level, text)
	return nil
}
