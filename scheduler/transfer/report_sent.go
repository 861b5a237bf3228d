package transfer

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler/schedule"
)

// SentPlan is an import's plan as WriteJSON wrote it, for a client that has no scheduler.
type SentPlan struct {
	Fingerprint string
	Counts      map[Action]int
	Items       []itemReport
	Notes       []string
	Absent      []absentReport
}

// UnmarshalJSON reads only what the text of a plan shows of a job.
func (j *jobReport) UnmarshalJSON(encoded []byte) error {
	var shown struct {
		Group, Name, Handler string
		Enabled              bool
		Schedule             struct{ Zone string }
	}
	err := json.Unmarshal(encoded, &shown)
	j.Group, j.Name, j.Handler, j.Enabled, j.Schedule = shown.Group, shown.Name, shown.Handler, shown.Enabled, schedule.Spec{Zone: shown.Schedule.Zone}
	return err
}

// WriteText writes what Plan.WriteText would have.
func (p SentPlan) WriteText(to io.Writer) error {
	items := slices.Clone(p.Items)
	var config strings.Builder
	written := map[string]bool{}
	for i, item := range items {
		last := len(item.Notes) - 1
		if last < 0 || !strings.HasPrefix(item.Notes[last], linesToAdd) {
			continue
		}
		items[i].Notes = item.Notes[:last]
		if !written[item.Job.Handler] {
			if len(written) == 0 {
				config.WriteString(configHeading)
			}
			written[item.Job.Handler] = true
			config.WriteString(strings.TrimPrefix(item.Notes[last], linesToAdd+configHeading))
		}
	}
	return writePlan(to, config.String(), slices.Values(items), p.Notes, p.Absent)
}

// Outcome is that of applying the plan without its blocked entries.
func (p SentPlan) Outcome() Outcome {
	return Outcome{Created: p.Counts[Create], Updated: p.Counts[Update], Unchanged: p.Counts[Unchanged], LeftOut: p.Counts[Blocked]}
}
