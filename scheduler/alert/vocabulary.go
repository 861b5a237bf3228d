package alert

import (
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Kind is the sort of receiver that a channel sends to.
type Kind string

// The kinds.
const (
	Webhook  Kind = "webhook"
	Email    Kind = "email"
	Slack    Kind = "slack"
	DingTalk Kind = "dingtalk"
	WeCom    Kind = "wecom"
	Feishu   Kind = "feishu"
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{Webhook, Email, Slack, DingTalk, WeCom, Feishu} }

// TakesSecret reports whether the kind has a signing secret or, for email, a password.
func (k Kind) TakesSecret() bool { return k != Slack && k != WeCom }

// Security is how the connection to a mail server is encrypted.
type Security string

// The choices.
const (
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	NoTLS    Security = "none"
)

// Mail says how an email channel sends, and to whom.
type Mail struct {
	Host     string   `json:"host"`
	Port     int      `json:"port,omitempty"`     // By default the usual one for Security.
	Security Security `json:"security,omitempty"` // By default StartTLS, or TLS on port 465.
	Username string   `json:"username,omitempty"`
	From     string   `json:"from"`
	To       []string `json:"to"`
}

// Settings is the part of a channel that can be both written and read.
type Settings struct {
	Name     string
	Kind     Kind
	Language schedule.Language
	AllJobs  bool
	Groups   []string       `gorm:"column:job_groups;serializer:json"` // It covers all their jobs, besides those of JobIDs.
	JobIDs   []scheduler.ID `gorm:"column:job_ids;serializer:json"`
	Mail     Mail           `gorm:"serializer:json"`
}

// Definition is a channel as an admin gives it.
type Definition struct {
	Settings
	URL    string  // Empty keeps the stored one.
	Secret *string // Nil keeps the stored one, unless the destination changes. Empty removes it.
	// PortalURL is where the admin reached the portal, for links on a node with no public URL.
	PortalURL string
}

// Channel is a stored channel. Its URL and secret are never read back.
type Channel struct {
	Settings
	ID        scheduler.ID
	Version   int
	Host      string // Where it sends.
	HasSecret bool

	Waiting       int64 // Alerts not yet delivered.
	DeliveredAt   time.Time
	Error         string // Why the latest message or test did not reach everyone, if it did not.
	FailingSince  time.Time
	NextAttemptAt time.Time // Zero unless it is waiting to try again.
}

// Event is what an alert tells of.
type Event string

// The events.
const (
	Failed         = Event(store.CauseFailed)
	Missed         = Event(store.CauseMissed)
	HandlerMissing = Event(store.CauseHandlerMissing)
	Slow           = Event(store.CauseSlow)
	Blocked        = Event(store.CauseBlocked)
	PastDeadline   = Event(store.CauseDeadline)

	Flapping   Event = "flapping"   // The job keeps getting into trouble and out of it.
	Unresolved Event = "unresolved" // The daily reminder.
	Recovered  Event = "recovered"
)

var events = []Event{Failed, Missed, HandlerMissing, Slow, Blocked, PastDeadline, Flapping, Unresolved, Recovered, CalendarEnding, CalendarEnded, CalendarMissing}

// Alert is one event, for one channel.
type Alert struct {
	ChannelID   scheduler.ID `gorm:"primaryKey;autoIncrement:false"`
	Number      int64        `gorm:"primaryKey;autoIncrement:false"`
	Event       Event
	JobID       scheduler.ID
	JobName     string
	JobGroup    string
	JobOwner    string
	ExecutionID scheduler.ID // Zero for a missing handler, and for a reminder.
	Detail      string       // The error's first line, why a due time was missed, the missing handler, or since when it is unresolved.
	HappenedAt  int64
	Unconfirmed bool // It was sent several times, and then given up.
}

// At is when it happened.
func (a Alert) At() time.Time { return instant(a.HappenedAt) }

// Logged is an alert with what became of it.
type Logged struct {
	Alert
	Channel   string
	Delivered bool
}

func instant(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
