package alert

import (
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
)

// A channel's Error is stored in English: one of these wordings, which ends in a detail.

func unanswered(timeout string) phrase.Phrase { return phrase.New("no answer within %s", timeout) }
func rejected(reply string) phrase.Phrase     { return phrase.New("the receiver answered %s", reply) }
func unsent(cause string) phrase.Phrase       { return phrase.New("sending failed: %s", cause) }

// rejectedError is the reply of a receiver that did not take a message.
type rejectedError string

func (e rejectedError) Error() string { return string(e) }

// Explanation is the channel's Error, for people. What a receiver or the network said stays as it is.
func (c Channel) Explanation() phrase.Phrase {
	for _, wording := range []func(string) phrase.Phrase{unanswered, rejected, unsent} {
		if detail, ok := strings.CutPrefix(c.Error, wording("").String()); ok {
			return wording(detail)
		}
	}
	return phrase.Verbatim(c.Error)
}
