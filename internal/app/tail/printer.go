package tail

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/terminal"
)

// Source is whose log a line is in.
type Source struct {
	ExecutionID string `json:"execution_id"`
	Job         string `json:"job"`
	Part        *int   `json:"part,omitempty"`
	Item        string `json:"item,omitempty"`
	isStep      bool
}

const longestItem = 32

// label tells the lines of steps and parts apart. It is empty where there is only one log.
func (s Source) label() string {
	var names []string
	if s.isStep {
		names = append(names, terminal.Line(s.Job))
	}
	if s.Part != nil {
		names = append(names, terminal.Shorten(terminal.Line(cmp.Or(s.Item, "#"+strconv.Itoa(*s.Part))), longestItem))
	}
	if len(names) == 0 {
		return ""
	}
	return "[" + strings.Join(names, " ") + "] "
}

// Line is one line of an attempt's log.
type Line struct {
	Attempt int       `json:"attempt"`
	Number  int64     `json:"number"`
	At      time.Time `json:"at"`
	Level   string    `json:"level"`
	Text    string    `json:"text"`
}

// Printer writes the log to one place, and remarks about it to another, out of a script's way.
type Printer struct {
	Lines, Notes io.Writer
	JSON         bool // Each line is an object.
	Colours      bool
}

func (p Printer) line(source Source, line Line) error {
	if p.JSON {
		return json.NewEncoder(p.Lines).Encode(struct {
			Type string `json:"type"`
			Source
			Line
		}{"line", source, line})
	}
	shown := terminal.Inert
	if p.Colours {
		shown = terminal.Coloured
	}
	// The indent keeps the rest of a text from passing for a line of its own.
	text := strings.ReplaceAll(shown(line.Text), "\n", "\n    ")
	_, err := fmt.Fprintf(p.Lines, "%s %-5s %s%s\n", line.At.Local().Format(time.TimeOnly), terminal.Line(line.Level), source.label(), text)
	return err
}

func (p Printer) note(source Source, text string) {
	fmt.Fprintf(p.Notes, "belfry: %s%s\n", source.label(), terminal.Line(text))
}

// Outcome ends a log in JSON. For people, the command says it in words.
func (p Printer) Outcome(outcome Outcome) error {
	if !p.JSON {
		return nil
	}
	return json.NewEncoder(p.Lines).Encode(struct {
		Type string `json:"type"`
		Outcome
	}{"outcome", outcome})
}
