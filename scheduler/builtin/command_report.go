package builtin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/scheduler/job"
)

const (
	// A failed command's error has at most so many of its last lines, and bytes unless one line is longer.
	lastLines = 20
	lastBytes = 4 << 10
)

var progressLine = regexp.MustCompile(`^\s*::progress\s+(\d{1,18})(?:\s*/\s*(\d{1,18})|(?:[.,]\d+)?\s*%)\s*$`)

// resultPrefix starts a line that gives the execution its result, which a workflow passes on to the next steps.
const resultPrefix = "::result "

var errLongResult = job.Permanent(fmt.Errorf("a %sline must be under %d bytes: write the result to a file, and give its name", resultPrefix, longestLine))

// report passes a command's lines to its run, and remembers the last of them.
type report struct {
	run  *job.Run
	hide func(line string) string
	last []string
	size int

	resultWasCut bool // The steps after it must not go on with half of it.
}

func (r *report) line(line string) {
	if found := progressLine.FindStringSubmatch(line); found != nil {
		done, _ := strconv.ParseInt(found[1], 10, 64) // The pattern has checked the digits.
		total, err := strconv.ParseInt(found[2], 10, 64)
		if err != nil { // There is none after a percentage.
			total = 100
		}
		r.run.Progress(done, total)
		return
	}
	if result, found := strings.CutPrefix(line, resultPrefix); found {
		r.resultWasCut = len(line) >= longestLine
		if !r.resultWasCut {
			r.run.SetResult(r.hide(result))
		}
		return
	}
	line = r.hide(line)
	r.run.Log.Info(line)
	if isBlank(line) {
		return
	}
	r.last, r.size = append(r.last, line), r.size+len(line)
	for len(r.last) > lastLines || r.size > lastBytes && len(r.last) > 1 {
		r.size -= len(r.last[0])
		r.last = slices.Delete(r.last, 0, 1)
	}
}

// explain adds the last lines to an error. Lists and alerts show only an error's first line, so the
// very last goes there too.
func (r *report) explain(err error) error {
	if len(r.last) == 0 {
		return err
	}
	headline := strings.TrimSpace(r.last[len(r.last)-1])
	if len(r.last) == 1 {
		return fmt.Errorf("%w: %s", err, headline)
	}
	return fmt.Errorf("%w: %s\n\n%s", err, headline, strings.Join(r.last, "\n"))
}
