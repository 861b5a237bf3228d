package alert

import (
	"errors"
	"fmt"
	"net/textproto"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/phrase"
)

// A channel's Error is stored in English: one of these wordings, which ends in a detail.

func unanswered(timeout string) phrase.Phrase { return phrase.New("no answer within %s", timeout) }
func rejected(reply string) phrase.Phrase     { return phrase.New("the receiver answered %s", reply) }
func unsent(cause string) phrase.Phrase       { return phrase.New("sending failed: %s", cause) }

func partial(refused string) phrase.Phrase {
	return phrase.New("the other recipients got it, but the mail server refused %s", refused)
}

// rejectedError is the reply of a receiver that did not take a message.
type rejectedError string

func (e rejectedError) Error() string { return string(e) }

// recipientsError lists the recipients that a mail server refused.
type recipientsError struct {
	replies       []string // Each is an address with what the server said of it.
	deferred      []string // The recipients that it may take later, as the channel's settings have them.
	final         []string // The replies about the rest.
	reachedOthers bool
}

func (e *recipientsError) add(address, asTyped string, reply *textproto.Error) {
	said := fmt.Sprintf("%s (%d %s)", strings.Trim(address, "<>"), reply.Code, reply.Msg)
	e.replies = append(e.replies, said)
	if isTemporary := reply.Code/100 == 4; isTemporary {
		e.deferred = append(e.deferred, asTyped)
	} else {
		e.final = append(e.final, said)
	}
}

func (e recipientsError) Error() string {
	if e.reachedOthers {
		return strings.Join(e.replies, "; ")
	}
	return "every recipient was refused: " + strings.Join(e.replies, "; ")
}

// silenceError is how long a receiver was waited for.
type silenceError time.Duration

func (e silenceError) Error() string { return unanswered(duration.Format(time.Duration(e))).String() }

// doubtError marks the failure of a message that may have arrived all the same.
type doubtError struct{ error }

func (e doubtError) Unwrap() error { return e.error }

func wordingOf(err error) phrase.Phrase {
	if waited, silent := errors.AsType[silenceError](err); silent {
		return unanswered(duration.Format(time.Duration(waited)))
	}
	if _, answered := errors.AsType[rejectedError](err); answered {
		return rejected(err.Error())
	}
	if refused, _ := errors.AsType[recipientsError](err); refused.reachedOthers {
		return partial(err.Error())
	}
	return unsent(err.Error())
}

// ReachesSome reports whether the channel's Error is only that some of its recipients were refused.
func (c Channel) ReachesSome() bool { return strings.HasPrefix(c.Error, partial("").String()) }

// Explanation is the channel's Error, for people. What a receiver or the network said stays as it is.
func (c Channel) Explanation() phrase.Phrase {
	for _, wording := range []func(string) phrase.Phrase{unanswered, rejected, unsent, partial} {
		if detail, ok := strings.CutPrefix(c.Error, wording("").String()); ok {
			return wording(detail)
		}
	}
	return phrase.Verbatim(c.Error)
}
