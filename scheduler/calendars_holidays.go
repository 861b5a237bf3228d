package scheduler

import (
	"cmp"
	"context"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler/calendar"
)

// PreviewHolidays gives a calendar as AddHolidays would leave it, and what a person should check.
func (s *Scheduler) PreviewHolidays(ctx context.Context, c Calendar, holidays calendar.Holidays) (calendar.Definition, []phrase.Phrase, error) {
	after, notes := c.With(holidays)
	if err := after.Validate(); err != nil {
		return after, nil, err
	}
	risk, err := s.RiskOfEdit(ctx, c, after)
	if !risk.IsZero() {
		notes = append(notes, risk)
	}
	return after, notes, err
}

// AddHolidays adds holidays to a calendar as it stands, so it undoes nobody's edit. If knownUntil is
// empty, the holidays decide until when the calendar is known.
func (s *Scheduler) AddHolidays(ctx context.Context, id ID, holidays calendar.Holidays, knownUntil calendar.Date) (Calendar, error) {
	return s.editCalendar(ctx, id, 0, func(stored calendar.Definition) calendar.Definition {
		after, _ := stored.With(holidays)
		after.KnownUntil = cmp.Or(knownUntil, after.KnownUntil)
		return after
	})
}
