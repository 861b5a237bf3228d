package agent

import (
	"context"
	"log/slog"
)

// concealingHandler passes the message and the values of each log record through a function.
type concealingHandler struct {
	slog.Handler
	conceal func(string) string
}

func (h concealingHandler) Handle(ctx context.Context, record slog.Record) error {
	concealed := slog.NewRecord(record.Time, record.Level, h.conceal(record.Message), record.PC)
	for attr := range record.Attrs {
		concealed.AddAttrs(h.concealed(attr))
	}
	return h.Handler.Handle(ctx, concealed)
}

func (h concealingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	concealed := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		concealed[i] = h.concealed(attr)
	}
	return concealingHandler{h.Handler.WithAttrs(concealed), h.conceal}
}

func (h concealingHandler) WithGroup(name string) slog.Handler {
	return concealingHandler{h.Handler.WithGroup(name), h.conceal}
}

func (h concealingHandler) concealed(attr slog.Attr) slog.Attr {
	return slog.String(attr.Key, h.conceal(attr.Value.Resolve().String()))
}

// concealedError is an error in other words.
type concealedError struct {
	cause error
	text  string
}

func (e concealedError) Error() string { return e.text }

func (e concealedError) Unwrap() error { return e.cause }
