package builtin

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

// statuses are the ranges of HTTP status that a job counts as success, with both ends included.
type statuses [][2]int

var (
	statusRange = regexp.MustCompile(`^(?:([2-5])xx|([2-5]\d\d)(?:-([2-5]\d\d))?)$`)
	spacedDash  = regexp.MustCompile(`\s*[-–~]\s*`)
)

// parseStatuses reads a list such as "2xx, 304, 404-410". An empty one is 2xx.
func parseStatuses(text string) (statuses, error) {
	var ranges statuses
	text = spacedDash.ReplaceAllString(strings.ToLower(text), "-")
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;，、 \t", r) }) {
		found := statusRange.FindStringSubmatch(entry)
		if found == nil || found[3] != "" && found[3] < found[2] {
			return nil, problem.New(problem.Invalid, "must list statuses from 200 to 599, such as 2xx, 304, 404-410")
		}
		// A part that the entry lacks reads as 0.
		class, _ := strconv.Atoi(found[1])
		first, _ := strconv.Atoi(found[2])
		last, _ := strconv.Atoi(found[3])
		if class != 0 {
			first, last = class*100, class*100+99
		}
		ranges = append(ranges, [2]int{first, max(first, last)})
	}
	if len(ranges) == 0 {
		return statuses{{200, 299}}, nil
	}
	return ranges, nil
}

func (s statuses) has(status int) bool {
	return slices.ContainsFunc(s, func(ends [2]int) bool { return ends[0] <= status && status <= ends[1] })
}

func (p Request) succeedsWith(status int) bool {
	accepted, _ := parseStatuses(p.SuccessStatuses) // The params have been checked.
	return accepted.has(status)
}
