package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
)

// Choices are what someone who has seen a plan says about applying it.
type Choices struct {
	// Seen is the Fingerprint of the plan that they saw. If set, no other plan is applied.
	Seen        string
	SkipBlocked bool
	LeaveOut    map[int]bool // By index in Items.
}

// Outcome counts what an import did.
type Outcome struct{ Created, Updated, Unchanged, LeftOut int }

// Phrase puts the outcome into words.
func (o Outcome) Phrase() phrase.Phrase {
	return phrase.New("%d created, %d updated, %d unchanged, %d left out", o.Created, o.Updated, o.Unchanged, o.LeftOut)
}

// Fingerprint is alike for two plans that do the same to the same versions of the same jobs. It
// lets any node apply a plan that another showed, with nothing kept in between.
func (p *Plan) Fingerprint() string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", p.newCalendars())
	fmt.Fprintf(digest, "%#v\n", p.newPools())
	for _, item := range p.Items {
		if needs := item.Needs(); len(needs) > 0 {
			// Typing a secret carries the plan out, and does not make it another.
			d := item.entry.Definition
			d.Params = item.publicParams()
			fmt.Fprintf(digest, "%d %d %t %#v %v\n", item.step.ID, item.step.Version, item.wanted.Enable, d, item.step.Needs)
			continue
		}
		fmt.Fprintln(digest, item.Action)
		if item.Action != Blocked {
			fmt.Fprintf(digest, "%d %d %t %#v\n", item.step.ID, item.step.Version, item.wanted.Enable, *item.step.After)
		}
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

const maxBlockedNamed = 10

// Apply makes every change that is not left out, or none.
func (p *Plan) Apply(ctx context.Context, choices Choices) (Outcome, error) {
	if choices.Seen != "" && choices.Seen != p.Fingerprint() {
		return Outcome{}, problem.New(problem.Conflict, "nothing was imported: the file, the options or the jobs have changed since the plan was made, so look at the plan again")
	}
	var outcome Outcome
	var planned []scheduler.Planned
	var blocked []Item
	counts := map[Action]*int{Create: &outcome.Created, Update: &outcome.Updated, Unchanged: &outcome.Unchanged}
	for i, item := range p.Items {
		switch {
		case choices.LeaveOut[i] || item.Action == Blocked && choices.SkipBlocked:
			outcome.LeftOut++
		case item.Action == Blocked:
			blocked = append(blocked, item)
		default:
			*counts[item.Action]++
			planned = append(planned, scheduler.Planned{Wanted: item.wanted, PlanStep: item.step})
		}
	}
	if len(blocked) > 0 {
		return Outcome{}, refuse(blocked)
	}
	if outcome.Created+outcome.Updated == 0 {
		return outcome, nil
	}
	summary := audit.Entry{Action: "job.import", SubjectKind: "import", Subject: p.options.Format, Detail: outcome.Phrase().String()}
	if err := p.scheduler.ImportJobs(ctx, planned, summary, p.progress(Saving, len(planned))); err != nil {
		return Outcome{}, err
	}
	return outcome, nil
}

func refuse(blocked []Item) error {
	refusal := &problem.Error{Kind: problem.Invalid, Message: phrase.Count(len(blocked),
		"nothing was imported: %d entry is blocked, so fix it or leave it out",
		"nothing was imported: %d entries are blocked, so fix them or leave them out", len(blocked))}
	for i, item := range blocked {
		if item.step != nil && item.step.Refusal.Kind == problem.Forbidden {
			refusal.Kind = problem.Forbidden
		}
		if i < maxBlockedNamed {
			refusal.Fields = append(refusal.Fields, problem.Field{Name: fmt.Sprint("line ", item.Line()), Message: item.Faults()[0]})
		}
	}
	return refusal
}
