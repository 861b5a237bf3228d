package transfer

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// marks begin the items' lines. A Markdown block of the kind diff colours them.
var marks = map[Action]string{Create: "+", Delete: "-", Update: "!", Blocked: "x", Unchanged: "=", Keep: "?", Unknown: "?"}

// WriteText writes the plan for a terminal or a pull request. It leaves out what there is nothing to say
// about, and has no time in it, so the same plan always reads the same.
func (r SyncReport) WriteText(to io.Writer) error {
	out := bufio.NewWriter(to) // It keeps its first error for Flush.
	fmt.Fprintln(out, r.headline())
	for _, item := range r.Items {
		if item.Action != Keep && (item.Action != Unchanged || len(item.Notes) > 0) {
			item.writeText(out)
		}
	}
	r.writeKept(out)
	if r.Counts.Delete > 0 {
		fmt.Fprintln(out, "\nDeleting a job cancels its unfinished executions. It can be undeleted.")
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "\n"+printable(note))
	}
	if r.HasChanges() && r.Counts.Blocked == 0 {
		fmt.Fprintln(out, "\nFingerprint:", printable(r.Fingerprint))
	}
	return out.Flush()
}

func (r SyncReport) headline() string {
	var parts []string
	count := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	if !r.Differs {
		parts = append(parts, "no changes")
	}
	count(r.Counts.Create, "to create")
	count(r.Counts.Update, "to update")
	count(r.Counts.Delete, "to delete")
	count(r.Counts.Blocked, "blocked")
	count(r.Counts.Held, "held disabled")
	count(r.Counts.Unknown, "not compared")
	count(r.Counts.Unchanged, "unchanged")
	count(r.Counts.Keep, "not in the files")
	return fmt.Sprintf("Plan for %s: %s.", printable(strings.Join(r.Groups, ", ")), strings.Join(parts, ", "))
}

func (item SyncItem) writeText(out io.Writer) {
	verb := string(item.Action)
	if item.Held && item.Action == Unchanged {
		verb = "held"
	}
	fmt.Fprintf(out, "\n%s %s %s", marks[item.Action], printable(verb), printable(item.label()))
	if item.File != "" {
		fmt.Fprintf(out, " (%s)", printable(place(item.File, item.Line)))
	}
	fmt.Fprintln(out)
	for _, change := range item.Changes {
		fmt.Fprintf(out, "    %s: %s\n", printable(change.Field), change.words())
	}
	for _, lines := range [][]string{item.Faults, item.Notes} {
		for _, line := range lines {
			fmt.Fprintln(out, "    "+printable(line))
		}
	}
}

func (c SyncChange) words() string {
	if c.Before == c.After {
		return "a masked value changes"
	}
	return quoteOrNone(c.Before) + " -> " + quoteOrNone(c.After)
}

func quoteOrNone(text string) string {
	if text == "" {
		return "(none)"
	}
	return fmt.Sprintf("%q", text)
}

func (r SyncReport) writeKept(out io.Writer) {
	if r.Counts.Keep == 0 {
		return
	}
	fmt.Fprintln(out, "\nThese jobs are not in the files, and stay without --prune. If one has been renamed, give its new entry renamed_from:")
	printed := 0
	for _, item := range r.Items {
		if item.Action == Keep && printed < absentPrinted {
			printed++
			fmt.Fprintln(out, marks[Keep], printable(strings.Join(append([]string{item.label()}, item.Notes...), ": ")))
		}
	}
	if more := r.Counts.Keep - printed; more > 0 {
		fmt.Fprintf(out, "and %d more, which --json lists\n", more)
	}
}
