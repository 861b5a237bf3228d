package views

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// An event's detail is stored in the API's words, in a form that depends on its action. This file
// puts it in the viewer's. What it cannot read, such as a newer node's, shows as it was stored.

// editedFields labels the fields of agents and secrets.
var editedFields = []worded{
	{"name", phrase.New("Name")}, {"enabled", phrase.New("Enabled")}, {"model", phrase.New("Model")},
	{"base_url", phrase.New("Base URL")}, {"api_key", phrase.New("API key")}, {"system_prompt", phrase.New("System prompt")},
	{"tools", phrase.New("Tools")}, {"max_steps", phrase.New("Most steps")}, {"roles", phrase.New("Who may bind it")},
	{"value", phrase.New("Value")}, {"send_to", phrase.New("May be sent to")}, {"groups", phrase.New("Groups")},
	{"handlers", phrase.New("Other handlers")},
}

// JobToWord gives the job that AuditTrail.Jobs must have for an event, or zero.
func JobToWord(event audit.Event) scheduler.ID {
	var text string
	switch {
	case event.Action == "execution.clear":
		text = clearedBy(event)["job_id"]
	case event.SubjectKind == "job" && strings.Contains(event.Detail, "params."):
		text = event.SubjectID
	}
	id, _ := scheduler.ParseID(text) // It is zero for no text.
	return id
}

// clearedBy reads the filters of a clearing.
func clearedBy(event audit.Event) map[string]string {
	filters := map[string]string{}
	for term := range strings.SplitSeq(event.Detail, "&") {
		name, value, _ := strings.Cut(term, "=")
		filters[name] = value
	}
	return filters
}

func (trail AuditTrail) subjectWords(ctx context.Context, event audit.Event) string {
	switch event.SubjectKind {
	case "history":
		if j := trail.Jobs[JobToWord(event)]; j.ID != 0 {
			return j.Group + "/" + j.Name
		}
		return t(ctx, "All jobs")
	case "tasks":
		return either(event.Subject == scheduler.AllHandlers, t(ctx, "Any handler"), event.Subject)
	case "freeze":
		return either(event.Subject == scheduler.AllGroups, t(ctx, "All groups"), event.Subject)
	case "key":
		return ""
	}
	return event.Subject
}

func (trail AuditTrail) detailWords(ctx context.Context, event audit.Event) string {
	var a, b, c, d int
	reads := func(format string, numbers ...any) bool {
		_, err := fmt.Sscanf(event.Detail, format, numbers...)
		return err == nil
	}
	switch action := event.Action; {
	case event.Detail == "":
	case action == "job.edit" || action == "job.restore":
		handler := handlerAmong(trail.Handlers, trail.Jobs[JobToWord(event)].Handler)
		return t(ctx, "Changed: %s", wordList(ctx, event.Detail, func(path string) string { return jobFieldLabel(ctx, handler, path) }))
	case action == "agent.edit" || action == "secret.edit":
		return t(ctx, "Changed: %s", wordList(ctx, event.Detail, func(name string) string { return wordsFor(ctx, editedFields, name) }))
	case action == "calendar.edit" || action == "limit.edit":
		return t(ctx, "Changed: %s", wordList(ctx, event.Detail, func(name string) string { return cmp.Or(inputLabel(ctx, name), name) }))
	case event.SubjectKind == "freeze":
		return freezeDetailWords(ctx, event)
	case event.SubjectKind == "tasks":
		return taskSweepWords(ctx, event)
	case event.SubjectKind == "pool":
		return wordList(ctx, event.Detail, func(change string) string {
			name, values, _ := strings.Cut(change, " ")
			return either(name == "limit" || name == "name", t(ctx, "%s: %s", inputLabel(ctx, name), values), change)
		})
	case event.SubjectKind == "role":
		return grantWords(ctx, event.Detail, func(code string) string { return labelPermissions(ctx, code) })
	case action == "user.roles":
		return grantWords(ctx, event.Detail, func(role string) string { return role })
	case action == "user.create":
		return t(ctx, "Given: %s", event.Detail)
	case event.SubjectKind == "token":
		return t(ctx, "A token of %s", labelPermissions(ctx, event.Detail))
	case event.SubjectKind == "channel":
		kind, host, _ := strings.Cut(event.Detail, " ")
		return cmp.Or(say(ctx, channelKinds[alert.Kind(kind)]), kind) + " · " + host
	case action == "execution.clear":
		return clearingWords(ctx, clearedBy(event))
	case action == "job.import" && reads("%d created, %d updated, %d unchanged, %d left out\n", &a, &b, &c, &d):
		return t(ctx, "%d created, %d updated, %d unchanged, %d left out", a, b, c, d)
	case action == "job.apply" && reads("%d created, %d updated, %d deleted\n", &a, &b, &c):
		return t(ctx, "%d created, %d updated, %d deleted", a, b, c)
	case action == "job.disable":
		return pauseReason(ctx, event.Detail)
	case action == "key.rotate" && reads("%d resealed", &a):
		return t(ctx, "Values sealed anew: %s", number(a))
	}
	return event.Detail
}

func wordList(ctx context.Context, list string, word func(string) string) string {
	items := strings.Split(list, ", ")
	for i, item := range items {
		items[i] = word(item)
	}
	return joinWords(ctx, items)
}

func joinWords(ctx context.Context, items []string) string {
	return strings.Join(items, either(ViewerOf(ctx).Language == schedule.Chinese, "、", ", "))
}

var permissionCode = regexp.MustCompile(`\b(monitor|system):[A-Za-z:]+`)

// labelPermissions puts the label of each permission in a text in place of its code.
func labelPermissions(ctx context.Context, text string) string {
	return permissionCode.ReplaceAllStringFunc(text, func(code string) string {
		label := rbac.Permission(code).Label()
		return either(label.IsZero(), code, say(ctx, label))
	})
}

// grantWords reads a list of names, each after a plus or a minus. A grant's groups have commas too,
// so only a comma before a sign ends an item.
func grantWords(ctx context.Context, list string, word func(string) string) string {
	var given, taken, parts []string
	for item := range strings.SplitSeq(strings.NewReplacer(", +", "\n+", ", −", "\n−").Replace(list), "\n") {
		if name, wasTaken := strings.CutPrefix(item, "−"); wasTaken {
			taken = append(taken, word(name))
		} else {
			given = append(given, word(strings.TrimPrefix(item, "+")))
		}
	}
	if len(given) > 0 {
		parts = append(parts, t(ctx, "Given: %s", joinWords(ctx, given)))
	}
	if len(taken) > 0 {
		parts = append(parts, t(ctx, "Taken away: %s", joinWords(ctx, taken)))
	}
	return strings.Join(parts, " · ")
}

func clearingWords(ctx context.Context, filters map[string]string) string {
	var parts []string
	add := func(name, label, words string) {
		if filters[name] != "" {
			parts = append(parts, t(ctx, "%s: %s", label, cmp.Or(words, filters[name])))
		}
	}
	add("status", t(ctx, "Status"), say(ctx, statuses[scheduler.Status(filters["status"])].word))
	add("node", t(ctx, "Node"), "")
	add("trigger", t(ctx, "Trigger"), say(ctx, triggers[job.Trigger(filters["trigger"])]))
	add("from", t(ctx, "From"), timeWords(ctx, filters["from"]))
	add("to", t(ctx, "To"), timeWords(ctx, filters["to"]))
	return strings.Join(parts, " · ")
}

// timeWords puts a time from the API in the viewer's zone. Any other text stays as it is.
func timeWords(ctx context.Context, text string) string {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return text
	}
	return absolute(ctx, at)
}
