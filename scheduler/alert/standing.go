package alert

import (
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler"
)

// This file decides what a channel is told of a job. It does no I/O, and its times are in milliseconds.

const (
	minute = int64(time.Minute / time.Millisecond)

	// A job that is in trouble again this soon after it recovered has relapsed. So many relapses in a row are flapping.
	relapseWindow  = 60 * minute
	relapsesToFlap = 3
	// These bound how long a flapping job must stay one way to have settled.
	shortestCalm, longestCalm = 10 * minute, 120 * minute

	reminderInterval = 24 * 60 * minute
)

// standing is what one channel knows of one job. It has a row from the job's first alert until the
// job has been well for longer than relapseWindow.
type standing struct {
	ChannelID scheduler.ID `gorm:"primaryKey;autoIncrement:false"`
	JobID     scheduler.ID `gorm:"primaryKey;autoIncrement:false"`

	// These are the latest news, told or not.
	Event       Event
	ExecutionID scheduler.ID
	Detail      string
	ChangedAt   int64 // When the job last got into trouble, or out of it.

	// These are of the present series of relapses.
	Relapses int
	BeganAt  int64
	Causes   []Event `gorm:"serializer:json"`

	Calm     int64 // While the job flaps, how long it must stay one way. Otherwise 0.
	ToldAt   int64
	ReviewAt int64 // When time alone may next change something.
}

func (standing) TableName() string { return "belfry_alert_standings" }

func (s *standing) inTrouble() bool { return s.Event != "" && s.Event != Recovered }

func (s *standing) flaps() bool { return s.Calm > 0 }

// hear takes the opening of an incident or a recovery, and gives what to tell the channel, if anything.
func (s *standing) hear(news Alert) (told Alert, tell bool) {
	if news.Event == Recovered && !s.inTrouble() { // The channel got no alert that this would end.
		return news, false
	}
	flapped := s.flaps()
	if news.Event == Recovered {
		s.ChangedAt = news.HappenedAt
	} else if !s.inTrouble() {
		s.beginTrouble(news.HappenedAt)
	}
	s.Event, s.ExecutionID, s.Detail = news.Event, news.ExecutionID, news.Detail
	isNewCause := news.Event != Recovered && !slices.Contains(s.Causes, news.Event)
	if isNewCause {
		s.Causes = append(s.Causes, news.Event)
	}

	if s.flaps() && !flapped {
		news.Event, news.Detail = Flapping, ""
	}
	tell = !flapped || isNewCause
	if tell {
		s.ToldAt = news.HappenedAt
	}
	s.planReview()
	return news, tell
}

func (s *standing) beginTrouble(at int64) {
	if s.flaps() || s.Event == Recovered && at-s.ChangedAt <= relapseWindow {
		s.Relapses++
	} else {
		s.Relapses, s.BeganAt, s.Causes = 0, at, []Event{}
	}
	s.ChangedAt = at
	if s.Relapses >= relapsesToFlap && !s.flaps() {
		// A job that runs seldom needs longer to show that it has settled.
		s.Calm = min(max(2*(at-s.BeganAt), shortestCalm), longestCalm)
	}
}

// review comes at ReviewAt, and gives what to tell the channel, if anything. The alert lacks its job.
func (s *standing) review(now int64) (told Alert, tell bool) {
	defer s.planReview()
	switch {
	case s.flaps() && now >= s.ChangedAt+s.Calm:
		s.Calm, s.Causes = 0, []Event{}
		told = Alert{Event: s.Event, ExecutionID: s.ExecutionID, Detail: s.Detail}
	case now < s.ToldAt+reminderInterval:
		return Alert{}, false
	case s.flaps():
		told = Alert{Event: Flapping}
	case s.inTrouble():
		told = Alert{Event: Unresolved, Detail: instant(s.ChangedAt).Format(time.RFC3339)}
	default:
		return Alert{}, false
	}
	s.ToldAt, told.HappenedAt = now, now
	return told, true
}

func (s *standing) planReview() {
	switch {
	case s.flaps():
		s.ReviewAt = min(s.ChangedAt+s.Calm, s.ToldAt+reminderInterval)
	case s.inTrouble():
		s.ReviewAt = s.ToldAt + reminderInterval
	default:
		s.ReviewAt = s.ChangedAt + relapseWindow
	}
}

// isSpent reports whether there is nothing left to remember.
func (s *standing) isSpent(now int64) bool {
	return !s.flaps() && !s.inTrouble() && now >= s.ChangedAt+relapseWindow
}
