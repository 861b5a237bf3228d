// Package faultlog keeps a process's log readable while something keeps failing. An error is logged
// in the server's own words, once, and again when it changes.
package faultlog

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"regexp"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

const (
	// quietTime is how long an error has to stay away before it is news again.
	quietTime = time.Minute
	// mostRemembered bounds the memory that errors which all differ can take.
	mostRemembered = 1000
)

// Recovered marks a record that tells of a fault's end. Every error is news again after it.
var Recovered = slog.Bool("recovered", true)

// Wrap returns a logger that treats an attribute "error", whose value is an error, as a fault.
// Wrapping a logger again changes nothing.
func Wrap(log *slog.Logger) *slog.Logger {
	if _, wrapped := log.Handler().(handler); wrapped {
		return log
	}
	return slog.New(handler{Handler: log.Handler(), seen: &seenFaults{lastAt: map[string]time.Time{}}})
}

// Cause is the store's own error behind a refusal such as "the database is unavailable", or else err.
func Cause(err error) error {
	for {
		refusal, ok := errors.AsType[*problem.Error](err)
		if !ok || refusal.Cause == nil {
			return err
		}
		err = refusal.Cause
	}
}

type handler struct {
	slog.Handler
	seen *seenFaults
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{Handler: h.Handler.WithAttrs(attrs), seen: h.seen}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{Handler: h.Handler.WithGroup(name), seen: h.seen}
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	var fault error
	plain := slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
	whole := record.Message
	for attr := range record.Attrs {
		if attr.Key == Recovered.Key {
			h.seen.forget()
			continue
		}
		if err, isError := attr.Value.Any().(error); isError && attr.Key == "error" {
			fault, attr = err, slog.Any("error", Cause(err))
		}
		plain.AddAttrs(attr)
		whole += " " + attr.String()
	}
	if fault == nil {
		return h.Handler.Handle(ctx, plain)
	}
	// One outage fails many kinds of work with the same words, so only the words count. The record
	// that announces the outage is an error, and is not dropped for a warning that came first.
	if _, network := errors.AsType[net.Error](fault); network || problem.Is(fault, problem.Unavailable) {
		whole = record.Level.String() + Cause(fault).Error()
	}
	if !h.seen.isNews(ports.ReplaceAllString(whole, ""), record.Time) {
		return nil
	}
	return h.Handler.Handle(ctx, plain)
}

// ports matches the local port in a network error, which differs with each connection.
var ports = regexp.MustCompile(`:\d+->`)

type seenFaults struct {
	mu     sync.Mutex
	lastAt map[string]time.Time
}

func (s *seenFaults) isNews(fault string, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, known := s.lastAt[fault]
	if !known && len(s.lastAt) == mostRemembered {
		clear(s.lastAt)
	}
	s.lastAt[fault] = now
	return !known || now.Sub(last) > quietTime
}

func (s *seenFaults) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.lastAt)
}
