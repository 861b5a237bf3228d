// Package alert tells people of incidents, over the channels that admins define.
//
//	outcome → incident → an alert for each channel → one message with all that the channel has waiting
//	          (scheduler) (queue.go, standing.go)     (deliver.go)
//
// Each arrow is a write to SQL, so a restart loses nothing. A channel numbers its alerts and
// remembers how far it has delivered them. A node sends only while it holds the channel's claim in
// SQL, so two leaders never both do. Delivery is at least once: a node that dies between sending and
// writing that down leaves the message to be sent again.
package alert

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Config is what a Service needs.
type Config struct {
	Stores    *stores.Stores
	Scheduler *scheduler.Scheduler
	Network   outbound.Network
	// PublicURL is the portal's address. Without it, links go where each channel was last saved from.
	PublicURL string
	// Catalogue gives the translations into a channel's language.
	Catalogue func(schedule.Language) map[string]string
	Log       *slog.Logger
}

// Service keeps channels and delivers their alerts. It checks no permission: routes do.
type Service struct {
	config Config
	pace   pace
	ids    store.IDs

	open    context.Context // Ends when sending must.
	stop    context.CancelFunc
	sending sync.WaitGroup
}

// pace is when messages go.
type pace struct {
	gather    time.Duration // How long an alert waits for others to join it.
	gap       time.Duration // The least time between a channel's messages. It doubles with each failure.
	timeout   time.Duration // How long a receiver has to answer, or a mail server to take the connection.
	renewal   time.Duration // How often a claim is renewed while a mail server is waited for.
	resend    time.Duration // How long a recipient whom the mail server has deferred waits for the next try.
	storing   time.Duration // How long one try at storing a delivery may take, and so hold up a shutdown.
	calendars time.Duration // How often calendars are looked at. After a change to any job, that searches all jobs.

	mailStep, mailAccept time.Duration // How long a mail server has for each command, and to accept the message.
	mailTest             time.Duration // How long it has in all while a person waits.
}

// DingTalk and WeCom take 20 messages a minute. The waits for mail are those of RFC 5321, section 4.5.3.2.
var usualPace = pace{
	gather: time.Second, gap: 4 * time.Second, timeout: 10 * time.Second, renewal: 4 * time.Second, storing: 2 * time.Second,
	mailStep: 5 * time.Minute, mailAccept: 10 * time.Minute, mailTest: 45 * time.Second,
	calendars: 10 * time.Second, resend: time.Minute,
}

// New gives the scheduler's leader the chore of alerting, so it comes before the scheduler's Run.
func New(config Config) *Service {
	s := &Service{config: config, pace: usualPace}
	s.open, s.stop = context.WithCancel(context.Background())
	config.Scheduler.Lead("queueing alerts", s.queue)
	config.Scheduler.Lead("looking at calendars", (&calendarWatch{Service: s}).look)
	config.Scheduler.Lead("delivering alerts", s.dispatch)
	return s
}

// Close comes after the scheduler has stopped. It gives messages under way a moment to arrive, so
// that a restart repeats none, and leaves the rest to the next leader.
func (s *Service) Close() {
	defer s.stop()
	defer time.AfterFunc(2*time.Second, s.stop).Stop()
	s.sending.Wait()
}

func (s *Service) now() int64 { return s.config.Scheduler.Now().UnixMilli() }
