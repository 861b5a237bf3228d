package builtin

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/terminal"
)

// longestLine is under the log's limit for a line, so that long output is wrapped rather than cut.
const longestLine = 16000

// redrawInterval is how often a line that keeps being redrawn is logged, so that a long transfer shows signs of life.
const redrawInterval = 10 * time.Second

// lineLog turns a command's output into log lines. Of a line that a progress meter redraws after
// carriage returns, it logs the last state.
type lineLog struct {
	log     func(line string)
	pending []byte
	afterCR bool

	drawn        string // The state before the pending one, if it was not logged.
	redrawnSince time.Time
}

func (l *lineLog) Write(output []byte) (int, error) {
	for _, b := range output {
		switch b {
		case '\n':
			l.endLine()
		case '\r':
		default:
			if l.afterCR {
				l.redraw()
			}
			if n := len(l.pending); n >= longestLine && utf8.RuneStart(b) || n >= longestLine+utf8.UTFMax {
				l.endLine()
			}
			l.pending = append(l.pending, b)
		}
		l.afterCR = b == '\r'
	}
	return len(output), nil
}

func isBlank(line string) bool { return strings.TrimSpace(terminal.Plain(line)) == "" }

func (l *lineLog) redraw() {
	if l.redrawnSince.IsZero() {
		l.redrawnSince = time.Now()
	}
	if state := string(l.pending); progressLine.MatchString(state) {
		l.log(state) // It moves the bar, so it is never too many.
	} else if !isBlank(state) {
		l.drawn = state
	}
	l.pending = l.pending[:0]
	if l.drawn != "" && time.Since(l.redrawnSince) >= redrawInterval {
		l.endLine()
	}
}

func (l *lineLog) endLine() {
	line := string(l.pending)
	if l.drawn != "" && isBlank(line) {
		line = l.drawn
	}
	l.pending, l.drawn, l.redrawnSince = l.pending[:0], "", time.Time{}
	l.log(line)
}

// flush logs a last line that has no line end.
func (l *lineLog) flush() {
	if len(l.pending) > 0 {
		l.endLine()
	}
}
