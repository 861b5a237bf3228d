package alert

import (
	"cmp"
	"net/mail"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// The limits.
const (
	ChannelLimit   = 100
	JobLimit       = 1000 // Chosen for one channel.
	groupLimit     = 1000
	recipientLimit = 50
	addressLimit   = 254
	urlLimit       = 2048
	secretLimit    = 1024
)

// checkSettings also tidies them, fills in defaults and drops what belongs to other kinds.
func checkSettings(wrong *problem.Fields, s *Settings) {
	s.Name = typed.Name(wrong, "name", s.Name)
	if strings.TrimSpace(string(s.Kind)) == "" {
		wrong.Add("kind", "is required")
	}
	s.Kind = typed.Choice(wrong, "kind", s.Kind, "", Kinds()...)
	s.Language = typed.Choice(wrong, "language", s.Language, schedule.English, schedule.English, schedule.Chinese)

	s.JobIDs = append([]scheduler.ID{}, slices.Compact(slices.Sorted(slices.Values(s.JobIDs)))...)
	s.Groups = checkGroups(wrong, s.Groups)
	switch {
	case s.AllJobs && len(s.Groups) > 0:
		wrong.Add("groups", "must be empty for a channel that covers all jobs")
	case s.AllJobs && len(s.JobIDs) > 0:
		wrong.Add("job_ids", "must be empty for a channel that covers all jobs")
	case !s.AllJobs && len(s.JobIDs)+len(s.Groups) == 0:
		wrong.Add("job_ids", "must name at least one job, unless the channel covers groups or all jobs")
	case len(s.JobIDs) > JobLimit:
		wrong.Add("job_ids", "must name at most %d jobs", JobLimit)
	}

	if s.Kind == Email {
		checkMail(wrong, &s.Mail)
	} else {
		s.Mail = Mail{}
	}
}

// checkGroups gives the groups in order, without blanks and repeats.
func checkGroups(wrong *problem.Fields, given []string) []string {
	if len(given) > groupLimit {
		wrong.Add("groups", "must name at most %d groups", groupLimit)
		return nil
	}
	var names []string
	for _, name := range given {
		if strings.TrimSpace(name) == scheduler.Anything {
			wrong.Add("groups", "must name each group: for all of them, let the channel cover all jobs")
		}
		if strings.TrimSpace(name) != "" {
			names = append(names, typed.Name(wrong, "groups", name))
		}
	}
	return authority.GroupsNamed(names...).Names()
}

var (
	hostName   = regexp.MustCompile(`^[\w.-]{1,253}$`)
	usualPorts = map[Security]int{StartTLS: 587, TLS: 465, NoTLS: 25}
)

func checkMail(wrong *problem.Fields, m *Mail) {
	m.Host, m.Username, m.From = strings.ToLower(strings.TrimSpace(m.Host)), strings.TrimSpace(m.Username), strings.TrimSpace(m.From)
	if _, err := netip.ParseAddr(m.Host); !hostName.MatchString(m.Host) && (err != nil || strings.Contains(m.Host, "%")) {
		wrong.Add("mail.host", "must be a host's name or address, such as smtp.example.com")
	}
	if m.Security == "" && m.Port == usualPorts[TLS] {
		m.Security = TLS
	}
	m.Security = typed.Choice(wrong, "mail.security", m.Security, StartTLS, StartTLS, TLS, NoTLS)
	if m.Port < 0 || m.Port > 65535 {
		wrong.Add("mail.port", "must be from %d to %d", 1, 65535)
	}
	m.Port = cmp.Or(m.Port, usualPorts[m.Security])
	typed.Line(wrong, "mail.username", m.Username, addressLimit)
	if m.Username != "" && m.Security == NoTLS {
		wrong.Add("mail.security", "must encrypt the connection, since a password is sent over it")
	}
	if _, err := mail.ParseAddress(m.From); err != nil || len(m.From) > addressLimit {
		wrong.Add("mail.from", "%.80q is not an email address", m.From)
	}

	var recipients []string
	for _, given := range m.To {
		// A quoted name may hold a separator.
		parts := []string{given}
		if _, err := mail.ParseAddress(given); err != nil {
			parts = strings.FieldsFunc(given, func(r rune) bool { return strings.ContainsRune(",;，；、\r\n", r) })
		}
		for _, part := range parts {
			part = strings.TrimSpace(part)
			if part == "" {
				continue
			}
			if _, err := mail.ParseAddress(part); err != nil || len(part) > addressLimit {
				wrong.Add("mail.to", "%.80q is not an email address", part)
				return
			}
			recipients = append(recipients, part)
		}
	}
	m.To = recipients
	if len(m.To) == 0 || len(m.To) > recipientLimit {
		wrong.Add("mail.to", "must have from 1 to %d addresses", recipientLimit)
	}
}
