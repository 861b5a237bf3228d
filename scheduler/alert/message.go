package alert

import (
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
)

const (
	alertsListed = 100 // In a webhook's body or an email.
	alertsInChat = 10
)

// message is all that a channel has waiting or, with no alerts, a test.
type message struct {
	id        string
	at        time.Time
	channel   string
	alerts    []Alert // The latest, oldest first.
	counts    map[Event]int64
	total     int64
	isResent  bool // It is for one recipient who was deferred, and the others have had its alerts.
	portal    string
	catalogue map[string]string
}

// Label names the event in a word or two.
func (e Event) Label() phrase.Phrase {
	return map[Event]phrase.Phrase{
		Failed: phrase.New("Failed"), Missed: phrase.New("Missed"), HandlerMissing: phrase.New("Handler missing"),
		Slow: phrase.New("Running long"), Blocked: phrase.New("Blocked"), Recovered: phrase.New("Recovered"),
		Flapping: phrase.New("Flapping"), Unresolved: phrase.New("Unresolved"), PastDeadline: phrase.New("Past deadline"),
		CalendarEnding: phrase.New("Calendar running out"), CalendarEnded: phrase.New("Calendar run out"), CalendarMissing: phrase.New("Calendar missing"),
	}[e]
}

func (a Alert) sentence() phrase.Phrase {
	if a.IsAboutTasks() {
		return a.sentenceOfTasks()
	}
	job := a.JobGroup + "/" + a.JobName
	switch a.Event {
	case Failed:
		return phrase.New("%s failed", job)
	case Missed:
		return phrase.New("%s missed a due time", job)
	case HandlerMissing:
		return phrase.New("%s cannot run: no live node has its handler", job)
	case Slow:
		return phrase.New("%s is running longer than expected", job)
	case Blocked:
		return phrase.New("%s skipped a due time behind a run that has lasted over five minutes", job)
	case PastDeadline:
		return phrase.New("%s has not succeeded by its deadline", job)
	case Flapping:
		return phrase.New("%s keeps getting into trouble and recovering", job)
	case CalendarEnding, CalendarEnded, CalendarMissing:
		sentence, _ := a.calendarWords()
		return sentence
	case Unresolved:
		return phrase.New("%s has still not recovered", job)
	default:
		return phrase.New("%s has recovered", job)
	}
}

// Explanation is the alert's detail, for people.
func (a Alert) Explanation() phrase.Phrase {
	if a.IsAboutTasks() {
		return a.explanationOfTasks()
	}
	switch a.Event {
	case Missed:
		return scheduler.Reason(a.Detail).InWords()
	case Flapping:
		return phrase.New("Its ups and downs are not told until it has settled.")
	case CalendarEnding, CalendarEnded, CalendarMissing:
		_, explanation := a.calendarWords()
		return explanation
	case Unresolved:
		since, _ := time.Parse(time.RFC3339, a.Detail) // It was written in that layout.
		return phrase.New("It has not succeeded since its trouble began, at %s UTC.", since.Format(time.DateTime))
	}
	return phrase.Verbatim(a.Detail)
}

func (m message) say(p phrase.Phrase) string { return p.In(m.catalogue) }

func (m message) link(a Alert) string {
	if a.Event.IsAboutCalendar() {
		return m.portal + "/calendars"
	}
	if a.IsAboutTasks() {
		return m.portal + "/tasks?" + a.TasksQuery().Encode()
	}
	if a.ExecutionID == 0 {
		return m.portal + "/jobs/" + a.JobID.String()
	}
	return m.portal + "/executions/" + a.ExecutionID.String()
}

// title always has the word Belfry, for chat bots that are set to demand a keyword.
func (m message) title() string {
	switch m.total {
	case 0:
		return "[Belfry] " + m.say(phrase.New("Test of the alert channel %s", m.channel))
	case 1:
		return "[Belfry] " + m.say(m.alerts[0].sentence())
	}
	var counts []string
	for _, event := range events {
		if m.counts[event] > 0 {
			counts = append(counts, m.say(phrase.New("%s: %d", event.Label(), m.counts[event])))
		}
	}
	return "[Belfry] " + m.say(phrase.New("%d alerts (%s)", m.total, strings.Join(counts, ", ")))
}

// paragraph is some lines of a message, and where to read more.
type paragraph struct{ text, link string }

// paragraphs tells of at most so many alerts, the latest, and counts the rest.
func (m message) paragraphs(most int) []paragraph {
	if m.total == 0 {
		return []paragraph{{m.say(phrase.New("Alerts will arrive here.")), m.portal + "/alerts"}}
	}
	listed := m.alerts[max(len(m.alerts)-most, 0):]
	var paragraphs []paragraph
	for _, a := range listed {
		var lines []string
		if m.total > 1 {
			lines = append(lines, m.say(a.sentence()))
		}
		if a.Detail != "" || a.Event == Flapping || a.IsAboutTasks() {
			lines = append(lines, m.say(a.Explanation()))
		}
		if a.JobOwner != "" && a.Event != Recovered {
			lines = append(lines, m.say(phrase.New("Owner: %s", a.JobOwner)))
		}
		lines = append(lines, a.At().Format(time.DateTime)+" UTC")
		paragraphs = append(paragraphs, paragraph{strings.Join(lines, "\n"), m.link(a)})
	}
	if rest := m.total - int64(len(listed)); rest > 0 {
		paragraphs = append(paragraphs, paragraph{m.say(phrase.New("And %d more.", rest)), m.portal + "/"})
	}
	return paragraphs
}

func (m message) body(most int) string {
	var parts []string
	for _, p := range m.paragraphs(most) {
		parts = append(parts, p.text+"\n"+p.link)
	}
	return strings.Join(parts, "\n\n")
}

// chat is the whole message as escaped text, with as many alerts as fit in so many bytes.
func (m message) chat(escape *strings.Replacer, limit int) string {
	for most := alertsInChat; ; most-- {
		if text := escape.Replace(m.title() + "\n" + m.body(most)); len(text) <= limit || most == 0 {
			return text
		}
	}
}
