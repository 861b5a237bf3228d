package transfer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// The actions that only a sync has.
const (
	Delete  Action = "delete"
	Keep    Action = "keep"    // The files lack the job, and nothing is pruned.
	Unknown Action = "unknown" // The job has values that the caller, who may only read, may not see.
)

// SyncReport is the plan of a sync. It holds no secret.
type SyncReport struct {
	Applied     bool       `json:"applied"`
	Differs     bool       `json:"differs" doc:"Whether anything was other than the files say: an entry that changes, is blocked, is held or is unknown."`
	Fingerprint string     `json:"fingerprint" doc:"Alike for two plans that make the same changes to the same versions."`
	Groups      []string   `json:"groups"`
	Counts      SyncCounts `json:"counts"`
	Items       []SyncItem `json:"items" doc:"The pools, the calendars, the files' jobs, and then the jobs that the files lack."`
	Notes       []string   `json:"notes,omitempty"`
}

// SyncCounts counts the items by their actions.
type SyncCounts struct {
	Create    int `json:"create"`
	Update    int `json:"update"`
	Delete    int `json:"delete"`
	Unchanged int `json:"unchanged"`
	Keep      int `json:"keep"`
	Blocked   int `json:"blocked"`
	Unknown   int `json:"unknown"`
	Held      int `json:"held" doc:"The items, of any action, that are held."`
}

// SyncItem is the plan for one job, calendar or pool.
type SyncItem struct {
	Kind    string       `json:"kind" doc:"job, calendar or pool."`
	Action  Action       `json:"action" doc:"create, update, delete, unchanged, blocked, keep for a job that the files lack and that is not pruned, or unknown for one with secrets or masked params in a dry run by a caller who may only read."`
	ID      string       `json:"id,omitempty" doc:"Of a job that was already stored."`
	Group   string       `json:"group,omitempty"`
	Name    string       `json:"name"`
	File    string       `json:"file,omitempty"`
	Line    int          `json:"line,omitempty"`
	Changes []SyncChange `json:"changes,omitempty"`
	Held    bool         `json:"held,omitempty" doc:"The job stays disabled though its file has it enabled: a person has paused it, or it lacks a secret."`
	Faults  []string     `json:"faults,omitempty" doc:"Why it is blocked."`
	Notes   []string     `json:"notes,omitempty"`

	forbidden bool
}

// SyncChange is one field that changes. Before and After are alike for a value that is masked.
type SyncChange struct {
	Field  string `json:"field"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// HasChanges reports whether applying the plan would change anything.
func (r SyncReport) HasChanges() bool { return r.Counts.Create+r.Counts.Update+r.Counts.Delete > 0 }

// FirstFault says on one line why the first blocked item is so.
func (r SyncReport) FirstFault() string {
	for _, item := range r.Items {
		if len(item.Faults) > 0 {
			return printable(item.label() + ": " + item.Faults[0])
		}
	}
	return ""
}

var syncActions = map[scheduler.Action]Action{scheduler.Created: Create, scheduler.Edited: Update, "": Unchanged}

// reporter gathers items, and what makes up their fingerprint.
type reporter struct {
	SyncReport
	digest hash.Hash
}

// add is told what else tells one change of the item from another.
func (r *reporter) add(item SyncItem, particulars ...any) {
	counts := &r.Counts
	*map[Action]*int{
		Create: &counts.Create, Update: &counts.Update, Delete: &counts.Delete, Unchanged: &counts.Unchanged, Keep: &counts.Keep,
		Blocked: &counts.Blocked, Unknown: &counts.Unknown,
	}[item.Action]++
	if item.Held {
		counts.Held++
	}
	if item.Action != Unchanged && item.Action != Keep && item.Action != Unknown {
		fmt.Fprintf(r.digest, "%s %q %s %q %#v\n", item.Action, item.label(), item.ID, item.Changes, particulars)
	}
	r.Items = append(r.Items, item)
}

func (p *syncPlan) report() SyncReport {
	r := reporter{SyncReport{Groups: p.goal.Groups.Names(), Items: []SyncItem{}, Notes: p.notes}, sha256.New()}
	for _, step := range p.alignment.Pools {
		r.add(settingItem("pool", p.pools[nameKey(step.Name)].file, step), step.Version)
	}
	for i, step := range p.alignment.Calendars {
		r.add(settingItem("calendar", p.calendars[nameKey(step.Name)].file, step), step.Version, p.goal.Calendars[i])
	}
	steps := p.alignment.Jobs
	for _, e := range p.entries {
		var step scheduler.AlignedJob
		if !e.isFaulty {
			step, steps = steps[0], steps[1:]
		}
		if item := p.jobItem(e, step); item.Action == Blocked || item.Action == Unknown {
			r.add(item)
		} else {
			r.add(item, step.LastChange, step.Enabled, *step.After)
		}
	}
	for _, j := range p.alignment.Absent {
		r.add(absentItem(j, p.goal.Prune), j.LastChange)
	}
	r.Differs = r.HasChanges() || r.Counts.Blocked+r.Counts.Held+r.Counts.Unknown > 0
	if p.alignment.ForReader && r.HasChanges() {
		r.Notes = append(r.Notes, "This token may only read, so the plan does not tell whether another may apply it.")
	}
	r.Fingerprint = hex.EncodeToString(r.digest.Sum(nil)[:16])
	return r.SyncReport
}

func (item SyncItem) label() string {
	if item.Kind == "job" {
		return item.Group + "/" + item.Name
	}
	return item.Kind + " " + item.Name
}

func (item *SyncItem) note(format string, args ...any) {
	item.Notes = append(item.Notes, fmt.Sprintf(format, args...))
}

func (item *SyncItem) change(differences ...scheduler.Difference) {
	for _, difference := range differences {
		item.Changes = append(item.Changes, SyncChange(difference))
	}
}

// block does nothing for a nil refusal.
func (item *SyncItem) block(refusal *problem.Error) {
	if refusal == nil {
		return
	}
	item.Action, item.forbidden = Blocked, refusal.Kind == problem.Forbidden
	if !refusal.Message.IsZero() {
		item.Faults = append(item.Faults, refusal.Message.String())
	}
	for _, field := range refusal.Fields {
		item.Faults = append(item.Faults, field.Name+": "+field.Message.String())
	}
}

func settingItem(kind, file string, step scheduler.AlignedSetting) SyncItem {
	item := SyncItem{Kind: kind, Action: syncActions[step.Action], Name: step.Name, File: file}
	item.change(step.Changes...)
	item.block(step.Refusal)
	if item.Action == Update {
		item.note("this holds for the jobs of every group that use it")
	}
	if !step.Risk.IsZero() {
		item.note("%s", step.Risk)
	}
	return item
}

func absentItem(j scheduler.AbsentJob, prune bool) SyncItem {
	item := SyncItem{Kind: "job", Action: Keep, ID: j.ID.String(), Group: j.Group, Name: j.Name}
	if prune {
		item.Action = Delete
	}
	item.block(j.Refusal)
	switch {
	case item.Action == Blocked:
		item.note("the files lack it, so it would be deleted")
	case j.Enabled:
		item.note("it is enabled")
	}
	return item
}

func (p *syncPlan) jobItem(e *filedEntry, step scheduler.AlignedJob) SyncItem {
	item := SyncItem{Kind: "job", Action: syncActions[step.Action], Group: e.Group, Name: strings.TrimSpace(e.Name), File: e.file, Line: e.line}
	if step.ID != 0 {
		item.ID = step.ID.String()
	}
	for _, fault := range e.faults {
		item.Action, item.Faults = Blocked, append(item.Faults, fault.String())
	}
	if step.Uncompared && p.alignment.ForReader {
		item.Action = Unknown
		item.note("it has secrets or masked params, so only a token that may edit jobs can compare it")
		return item
	}
	item.block(step.Refusal)
	if item.Action == Blocked {
		return item
	}
	switch item.Action {
	case Create:
		item.describeNew(e, step)
	case Update:
		item.change(p.closedDiff(*step.Before, *step.After)...)
		if step.NewSecrets {
			item.change(scheduler.Difference{Field: "secrets", Before: params.Mask, After: params.Mask})
		}
		if step.Before.Key() != step.After.Key() {
			item.note("it keeps its id, history and secrets")
		}
	default:
	}
	item.describeSwitch(step)
	for _, note := range e.notes {
		item.note("%s", note)
	}
	for _, slot := range step.Lacks {
		item.note("the secret %.128s is not in the file: enter it in the job's form", slot)
	}
	return item
}

// closedDiff shows params as those who cannot edit jobs see them, since anyone may read a pull request.
// A change that it hides has two masks.
func (p *syncPlan) closedDiff(before, after scheduler.Definition) []scheduler.Difference {
	differences := scheduler.Diff(before, after)
	before.Params, after.Params = p.handlers[before.Handler].Params.Masked(before.Params), p.handlers[after.Handler].Params.Masked(after.Params)
	shown := scheduler.Diff(before, after)
	for i, open := range differences {
		differences[i] = scheduler.Difference{Field: open.Field, Before: params.Mask, After: params.Mask}
		if at := slices.IndexFunc(shown, func(d scheduler.Difference) bool { return d.Field == open.Field }); at >= 0 {
			differences[i] = shown[at]
		}
	}
	return differences
}

func (item *SyncItem) describeNew(e *filedEntry, step scheduler.AlignedJob) {
	if times, err := schedule.Parse(step.After.Schedule); err == nil {
		words := times.Describe(schedule.English)
		if spec := times.Spec(); spec.Kind == schedule.Cron && spec.Zone != "" {
			words += " (" + spec.Zone + ")"
		}
		item.note("%s: %s", step.After.Handler, words)
	}
	if e.former != nil { // A slip there would cost the former job its history, with nothing to say why.
		item.note("it is not a rename, since the group %.128q has no job named %.128q", e.former.Group, e.former.Name)
	}
	switch {
	case step.Enabled:
		item.note("it arrives enabled")
	case e.running == nil:
		item.note("it arrives disabled, since its file does not say enabled: true")
	case step.KeptDisabled == nil:
		item.note("it arrives disabled")
	}
}

func (item *SyncItem) describeSwitch(step scheduler.AlignedJob) {
	switch kept := step.KeptDisabled; {
	case step.Turn == scheduler.Disabled && !step.Enabled:
		item.Action = Update
		item.note("its pause no longer ends by itself, since its file has it disabled")
	case step.Turn != "":
		item.Action = Update
		item.change(scheduler.Difference{Field: "enabled", Before: fmt.Sprint(step.Enabled), After: fmt.Sprint(!step.Enabled)})
	case kept == nil:
	case kept.ForSecrets:
		item.Held = true
		item.note("it stays disabled until it has its secrets")
	default:
		item.Held = true
		item.note("it stays disabled, since apply never lifts a pause: %s", pauseWords(kept))
	}
}

func pauseWords(kept *scheduler.KeptDisabled) string {
	words := kept.By + " paused it"
	if !kept.Until.IsZero() {
		words += " until " + kept.Until.UTC().Format(time.RFC3339)
	}
	if kept.Reason != "" {
		words += fmt.Sprintf(" (%q)", kept.Reason)
	}
	return words
}
