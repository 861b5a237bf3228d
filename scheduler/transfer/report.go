package transfer

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

type itemReport struct {
	Line    int            `json:"line"`
	Action  Action         `json:"action"`
	Job     jobReport      `json:"job"`
	Words   string         `json:"schedule_description"`
	Next    []string       `json:"next"`
	Changes []changeReport `json:"changes,omitempty"`
	Needs   []string       `json:"needs,omitempty"`
	Notes   []string       `json:"notes"`
	Source  string         `json:"source,omitempty"`

	EnabledInSource *bool `json:"enabled_in_source,omitempty"`
}

type absentReport struct {
	ID      string `json:"id"`
	Group   string `json:"group"`
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}

// linesToAdd begins the last note of an entry whose command is not declared.
const linesToAdd = "the lines to add:\n"

// absentPrinted is how many absent jobs a terminal is shown. The JSON has them all.
const absentPrinted = 100

// jobReport has the fields of the JSON API's job.
type jobReport struct {
	scheduler.Definition
	Enabled bool
}

// MarshalJSON writes the definition's fields, and then the switch.
func (j jobReport) MarshalJSON() ([]byte, error) {
	return j.JSONBetween(nil, map[string]bool{"enabled": j.Enabled})
}

type changeReport struct {
	Field  string `json:"field"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func (item Item) report() itemReport {
	job := jobReport{Definition: item.Job(), Enabled: item.Enabled()}
	r := itemReport{Line: item.Line(), Action: item.Action, Next: []string{}, Notes: []string{}, Job: job, Source: item.Source()}
	r.EnabledInSource = item.EnabledInSource()
	if times := item.Times(); times != nil {
		r.Words = times.Describe(schedule.English)
		for _, at := range item.Next(times) {
			r.Next = append(r.Next, at.UTC().Format("2006-01-02T15:04:05.000Z"))
		}
	}
	for _, change := range item.Changes() {
		r.Changes = append(r.Changes, changeReport(change))
	}
	for _, need := range item.Needs() {
		r.Needs = append(r.Needs, need.Slot.String())
	}
	for _, note := range slices.Concat(item.Faults(), item.Notes()) {
		r.Notes = append(r.Notes, note.String())
	}
	return r
}

// WriteJSON writes the plan as the command line and the API give it, an item at a time.
func (p *Plan) WriteJSON(to io.Writer, applied bool) error {
	out := bufio.NewWriter(to) // It keeps its first error for Flush.
	fmt.Fprintf(out, `{"applied":%t,"fingerprint":%q,"counts":{"create":%d,"update":%d,"unchanged":%d,"blocked":%d},"items":[`+"\n",
		applied, p.Fingerprint(), p.Count(Create), p.Count(Update), p.Count(Unchanged), p.Count(Blocked))
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i, item := range p.Items {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		r := item.report()
		if config := item.Config(); config != "" {
			r.Notes = append(r.Notes, linesToAdd+config)
		}
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	notes, absent := p.notesAndAbsent()
	fmt.Fprint(out, `],"notes":`)
	err := encoder.Encode(notes)
	fmt.Fprint(out, `,"absent":`)
	err = errors.Join(err, encoder.Encode(absent))
	fmt.Fprintln(out, "}")
	return errors.Join(err, out.Flush())
}

// WriteText writes the plan for a terminal.
func (p *Plan) WriteText(to io.Writer) error {
	reports := func(yield func(itemReport) bool) {
		for _, item := range p.Items {
			if !yield(item.report()) {
				return
			}
		}
	}
	notes, absent := p.notesAndAbsent()
	return writePlan(to, p.Config(len(p.Items)), reports, notes, absent)
}

func (p *Plan) notesAndAbsent() ([]string, []absentReport) {
	notes, absent := []string{}, []absentReport{}
	for _, note := range p.Notes {
		notes = append(notes, note.String())
	}
	for _, j := range p.Absent {
		absent = append(absent, absentReport{j.ID.String(), j.Group, j.Name, j.Enabled})
	}
	return notes, absent
}

func writePlan(to io.Writer, config string, reports iter.Seq[itemReport], notes []string, absent []absentReport) error {
	out := bufio.NewWriter(to)
	detail := func(text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(out, "    "+printable(strings.TrimSuffix(line, "\n")))
		}
	}
	if config != "" {
		fmt.Fprint(out, "The lines to add to the config file:\n", config, "\n") // YAML escapes control characters.
	}
	counts := map[Action]int{}
	for r := range reports {
		counts[r.Action]++
		fmt.Fprintf(out, "line %d: %s %s/%s (%s)\n", r.Line, r.Action, printable(r.Job.Group), printable(r.Job.Name), printable(r.Job.Handler))
		detail(strings.ReplaceAll(r.Source, "\t", " "))
		if r.Words != "" && r.Action != Unchanged {
			detail(scheduleLine(r))
		}
		switch {
		case r.EnabledInSource == nil:
		case *r.EnabledInSource:
			detail("it is switched on in the old scheduler")
		default:
			detail("it is stopped in the old scheduler")
		}
		if r.Action == Create && r.Job.Enabled {
			detail("it arrives enabled")
		}
		for _, change := range r.Changes {
			detail(fmt.Sprintf("%s: %q -> %q", change.Field, change.Before, change.After))
		}
		for _, note := range r.Notes {
			detail("! " + note)
		}
	}
	for _, note := range notes {
		fmt.Fprintln(out, "! "+printable(note))
	}
	writeAbsent(out, absent)
	fmt.Fprintf(out, "Plan: %d to create, %d to update, %d unchanged, %d blocked.\n", counts[Create], counts[Update], counts[Unchanged], counts[Blocked])
	return out.Flush()
}

func writeAbsent(out io.Writer, absent []absentReport) {
	if len(absent) == 0 {
		return
	}
	fmt.Fprintln(out, "These jobs are in the file's groups but not in the file, and stay as they are. If the file renames one, disable or delete it:")
	switches := map[bool]string{true: "enabled", false: "disabled"}
	for _, j := range absent[:min(len(absent), absentPrinted)] {
		fmt.Fprintf(out, "    %s/%s (%s)\n", printable(j.Group), printable(j.Name), switches[j.Enabled])
	}
	if more := len(absent) - absentPrinted; more > 0 {
		fmt.Fprintf(out, "    and %d more, which --json lists\n", more)
	}
}

// Config gives the first missing commands as one block to paste, since YAML takes no key twice.
func (p *Plan) Config(most int) string {
	var block strings.Builder
	written := map[string]bool{}
	for _, item := range p.Items {
		if len(written) == most {
			break
		}
		if config := item.Config(); config != "" && !written[item.entry.Handler] {
			if len(written) > 0 {
				config = strings.TrimPrefix(config, configHeading)
			}
			written[item.entry.Handler] = true
			block.WriteString(config)
		}
	}
	return block.String()
}

func scheduleLine(r itemReport) string {
	zone, err := schedule.LoadZone(r.Job.Schedule.Zone)
	if err != nil || len(r.Next) == 0 {
		return r.Words
	}
	times := make([]string, len(r.Next))
	for i, text := range r.Next {
		at, _ := time.Parse(time.RFC3339, text) // The report wrote it.
		times[i] = at.In(zone).Format(time.DateTime)
	}
	return fmt.Sprintf("%s; next %s (%s)", r.Words, strings.Join(times, ", "), zone)
}

// printable keeps a file's text from steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
