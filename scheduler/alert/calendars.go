package alert

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
)

// The events of calendars. Each is told once for a calendar, however many jobs use it, and names the
// first of them that the channel covers. No success ends it, so it is no incident.
const (
	CalendarEnding  = Event(scheduler.RunsOutSoon)
	CalendarEnded   = Event(scheduler.HasRunOut)
	CalendarMissing = Event(scheduler.NoSuchCalendar)
)

// IsAboutCalendar reports whether the event is one of a calendar.
func (e Event) IsAboutCalendar() bool {
	return e == CalendarEnding || e == CalendarEnded || e == CalendarMissing
}

// toldWarning is a warning that a channel has had. It lasts as long as the warning does.
type toldWarning struct {
	ChannelID scheduler.ID `gorm:"primaryKey;autoIncrement:false"`
	Warning   string       `gorm:"primaryKey"`
}

func (toldWarning) TableName() string { return "belfry_calendar_alerts" }

// calendarWatch is the leader's chore that tells channels of calendars that need attention.
type calendarWatch struct {
	*Service
	lookedAt time.Time
}

func (w *calendarWatch) look(ctx context.Context) error {
	if time.Since(w.lookedAt) < w.pace.calendars {
		return nil
	}
	w.lookedAt = time.Now()
	channels, err := w.session(ctx).channels()
	if err != nil || len(channels) == 0 {
		return err
	}
	warnings, err := w.config.Scheduler.CalendarWarnings(ctx)
	if err != nil {
		return err
	}
	// Most looks find nothing new, and those take no lock.
	untold, over, err := calendarNews(w.session(ctx), channels, warnings)
	if err != nil || len(untold)+len(over) == 0 {
		return err
	}
	return w.transact(ctx, func(tx session) error { return w.tellCalendarNews(tx, warnings) })
}

func (s *Service) tellCalendarNews(tx session, warnings []scheduler.CalendarWarning) error {
	channels, err := tx.locking().channels()
	if err != nil {
		return err
	}
	untold, over, err := calendarNews(tx, channels, warnings)
	if err != nil {
		return err
	}
	for _, told := range over {
		if err := tx.db.Delete(&told).Error; err != nil {
			return err
		}
	}
	for _, n := range untold {
		if err := tx.db.Create(&n.toldWarning).Error; err != nil {
			return err
		}
		n.alert.HappenedAt = s.now()
		if err := s.tell(tx, n.channel, nil, []Alert{n.alert}); err != nil {
			return err
		}
	}
	return nil
}

type untoldWarning struct {
	toldWarning
	channel *channelRow
	alert   Alert
}

// calendarNews gives what channels have yet to be told, and what they were told that no longer holds.
func calendarNews(tx session, channels []channelRow, warnings []scheduler.CalendarWarning) (untold []untoldWarning, over []toldWarning, err error) {
	if over, err = all[toldWarning](tx.db); err != nil {
		return nil, nil, err
	}
	for i := range channels {
		channel := &channels[i]
		covers := channel.coverage()
		for _, warning := range warnings {
			first := slices.IndexFunc(warning.Jobs, func(j scheduler.CalendarUser) bool { return covers(j.ID, j.Group) })
			if first < 0 {
				continue
			}
			key := toldWarning{channel.ID, fmt.Sprint(warning.Trouble, " ", warning.KnownUntil, " ", typed.Fold(warning.Name))}
			if told := slices.Index(over, key); told >= 0 {
				over = slices.Delete(over, told, told+1)
			} else {
				untold = append(untold, untoldWarning{key, channel, calendarAlert(warning, warning.Jobs[first])})
			}
		}
	}
	return untold, over, nil
}

// calendarAlert's detail is the calendar's name, after the date until which it is known if it exists.
func calendarAlert(warning scheduler.CalendarWarning, job scheduler.CalendarUser) Alert {
	detail := strings.TrimSpace(string(warning.KnownUntil) + " " + warning.Name)
	return Alert{Event: Event(warning.Trouble), JobID: job.ID, JobName: job.Name, JobGroup: job.Group, Detail: detail}
}

// calendarWords gives a calendar's alert as its sentence and its explanation.
func (a Alert) calendarWords() (sentence, explanation phrase.Phrase) {
	knownUntil, name, _ := strings.Cut(a.Detail, " ")
	switch a.Event {
	case CalendarEnding:
		return phrase.New("The calendar “%s” runs out on %s", name, knownUntil),
			phrase.New("Add the coming holidays to “%s”, which knows them only until %s.", name, knownUntil)
	case CalendarEnded:
		return phrase.New("The calendar “%s” ran out on %s", name, knownUntil),
			phrase.New("Add the coming holidays to “%s”, which knows them only until %s.", name, knownUntil)
	default:
		return phrase.New("%s cannot run: its calendar does not exist", a.JobGroup+"/"+a.JobName),
			phrase.New("Create the calendar “%s”. Until then its jobs have no due times.", a.Detail)
	}
}
