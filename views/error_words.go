package views

import (
	"context"
	"regexp"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
)

// History keeps an error as English text, whether a handler wrote it or Belfry did. This file
// recognises Belfry's own, so that a page can give them in its language.

var (
	failedParts = regexp.MustCompile(`^(\d+) of (\d+) parts failed; part (\d+): (.*)$`)
	timedOut    = regexp.MustCompile(`^timed out after ([\d.hms]+)$`)
	exitStatus  = regexp.MustCompile(`^exit status (\d+)(: .*|:)?$`)
)

// ownErrors are those that have no number in them.
var ownErrors = append(
	append(errorsOfHolder(phrase.New("node")), errorsOfHolder(phrase.New("worker"))...),
	phrase.New("cancelled"),
	phrase.New("its node has gone, and no other may run this part"),
	phrase.New("lost: no heartbeat named the attempt, so it may never have reached the worker"),
)

func errorsOfHolder(holder phrase.Phrase) []phrase.Phrase {
	return []phrase.Phrase{
		phrase.New("handed over: the %s shut down", holder),
		phrase.New("interrupted: the %s shut down, and takeover is off for this job", holder),
		phrase.New("lost: the %s stopped renewing its lease", holder),
		phrase.New("lost: the %s stopped renewing its lease, and takeover is off for this job", holder),
		phrase.New("lost: the %s stopped renewing its lease, and this is the third %s lost while running it", holder, holder),
	}
}

// errorWords gives a stored error for a page. Belfry writes only the first line, and a handler's words stay as they are.
func errorWords(ctx context.Context, stored string) string {
	firstLine, _, _ := strings.Cut(stored, "\n")
	return say(ctx, recogniseError(firstLine)) + stored[len(firstLine):]
}

func recogniseError(line string) phrase.Phrase {
	if match := failedParts.FindStringSubmatch(line); match != nil {
		return phrase.New("%s of %s parts failed; part %s: %s", match[1], match[2], match[3], recogniseError(match[4]))
	}
	if match := timedOut.FindStringSubmatch(line); match != nil {
		return phrase.New("timed out after %s", match[1])
	}
	if match := exitStatus.FindStringSubmatch(line); match != nil {
		return phrase.New("exit status %s%s", match[1], match[2])
	}
	for _, own := range ownErrors {
		if own.String() == line {
			return own
		}
	}
	return phrase.Verbatim(line)
}
