package xxl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// pageTime allows for a page that holds a whole, long log: the protocol has no limit on one.
const pageTime = time.Minute

// LogReader follows the log of one run.
//
// Java numbers lines from 1, and a page ends with the line that it names. The npm executor numbers them from 0,
// and a page ends before the line that it names. Nothing says which is which, but the first page shows it.
type LogReader struct {
	Executor
	LogID, SentAt int64

	read     int // How many lines have been read.
	fromZero bool
	complete bool
}

// Complete reports whether the last page showed that there is no more, given that the run has ended.
func (r *LogReader) Complete() bool { return r.complete }

// Next returns the text that has been added since the last call.
func (r *LogReader) Next(ctx context.Context) (string, error) {
	from := r.read + 1
	if r.fromZero {
		from = r.read
	}
	page, lines, err := r.page(ctx, from)
	if err != nil {
		return "", err
	}
	if r.read == 0 && !r.fromZero && page.To > 0 && lines == page.To-1 {
		r.fromZero = true
		return r.Next(ctx)
	}
	// With nothing new, a page names the last line or none. For a missing file, Java gives an error as the text.
	isNew := page.To > r.read
	r.complete = !isNew
	if r.fromZero {
		r.complete = page.IsEnd
	} else if r.read == 0 {
		r.complete = false // The file may be yet to come.
	}
	if !isNew {
		return "", nil
	}
	r.read = page.To
	return page.Text, nil
}

func (r *LogReader) page(ctx context.Context, from int) (page *logPage, lines int, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTime)
	defer cancel()
	body, err := r.post(ctx, "/log", logRequest{LogID: r.LogID, SentAt: r.SentAt, SentAtOld: r.SentAt, From: from})
	if err != nil {
		return nil, 0, err
	}
	defer body.Close()
	encoded, leftOut, err := r.readShortened(ctx, body)
	if err != nil {
		return nil, 0, unreadable(err)
	}
	var reply logReply
	if err := json.Unmarshal(encoded, &reply); err != nil {
		return nil, 0, unreadable(err)
	}
	if err := reply.refusal(); err != nil {
		return nil, 0, err
	}
	page = cmp.Or(reply.Data, reply.Content)
	if page == nil {
		return nil, 0, errors.New("its answer has no page")
	}
	for range strings.Lines(page.Text) {
		lines++
	}
	return page, lines + leftOut, nil
}
