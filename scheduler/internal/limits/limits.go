// Package limits says whether a job keeps to what its group may use. It is pure.
package limits

import (
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/internal/base/urlprefix"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
)

// Any is the entry of a list that allows everything.
const Any = "*"

// The handler that runs agents, and the param in which its jobs name theirs.
const (
	AgentHandler = "agent.prompt"
	AgentParam   = "agent"
)

// Limit is a group's limit, ready to judge many jobs.
type Limit struct {
	urls                             []string
	handlers, secrets, agents, pools names
}

// Of prepares a stored limit.
func Of(lists store.LimitLists) *Limit {
	return &Limit{
		urls: lists.URLs, handlers: namesOf(lists.Handlers), secrets: namesOf(lists.Secrets),
		agents: namesOf(lists.Agents), pools: namesOf(lists.Pools),
	}
}

// names is a list of names in any letter case, in which * stands for any text.
type names struct {
	entries []string
	pattern *regexp.Regexp
}

func namesOf(entries []string) names {
	alternatives := make([]string, len(entries))
	for i, entry := range entries {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(typed.Fold(entry)), `\*`, ".*")
	}
	return names{entries: entries, pattern: regexp.MustCompile("^(" + strings.Join(alternatives, "|") + ")$")}
}

func (n names) allow(name string) bool { return n.pattern.MatchString(typed.Fold(name)) }

// Renamed gives a list that allows under its new name what the entries allowed under its old one.
func Renamed(entries []string, old, renamed string) []string {
	entries = slices.Clone(entries)
	allowed := namesOf(entries)
	if at := slices.IndexFunc(entries, func(entry string) bool { return typed.Fold(entry) == typed.Fold(old) }); at >= 0 {
		entries[at] = renamed
	} else if allowed.allow(old) && !allowed.allow(renamed) {
		entries = append(entries, renamed)
	}
	return entries
}

// AllowsHandler reports whether some job may use the handler that has these keys. One app of the executors is enough.
func (l *Limit) AllowsHandler(keys []string) bool {
	namesApp := func(entry string) bool {
		handler, _, hasApp := strings.Cut(entry, "/")
		return hasApp && namesOf([]string{handler}).allow(templated.ExecutorHandler)
	}
	return slices.ContainsFunc(keys, l.handlers.allow) || keys[0] == templated.ExecutorHandler && slices.ContainsFunc(l.handlers.entries, namesApp)
}

// AllowsSecret reports whether jobs may use a named secret.
func (l *Limit) AllowsSecret(name string) bool { return l.secrets.allow(name) }

// AllowsAgent reports whether jobs may use an agent.
func (l *Limit) AllowsAgent(name string) bool { return l.agents.allow(name) }

// AllowsPool reports whether jobs may use a pool.
func (l *Limit) AllowsPool(name string) bool { return l.pools.allow(name) }

// refuse blames a field for a name that is not among the entries.
func refuse(wrong *problem.Fields, field, group, name string, entries []string) {
	if len(entries) == 0 {
		wrong.Add(field, "jobs in the group %q may not use %.128q, or any other. An admin can change the group's limit", group, name)
		return
	}
	wrong.Add(field, "jobs in the group %q may not use %.128q, but only: %s", group, name, strings.Join(entries, ", "))
}

// JudgeHandler blames a handler that the job may not use. An entry for the executors' handler can name one app after a slash.
func (l *Limit) JudgeHandler(wrong *problem.Fields, job *templated.Job) {
	keys := job.Keys
	if keys[0] == templated.ExecutorHandler {
		keys = []string{keys[0] + "/" + job.Recipient(), keys[0]}
	}
	if !slices.ContainsFunc(keys, l.handlers.allow) {
		refuse(wrong, "handler", job.Group, keys[0], l.handlers.entries)
	}
}

// JudgeParams blames each URL, agent and named secret that the job may not use.
func (l *Limit) JudgeParams(wrong *problem.Fields, job *templated.Job) {
	address, _ := job.Params["url"].(string)
	if job.Keys[0] == templated.RequestHandler && address != "" {
		wrong.Nest("params.url", l.URLRefusal(job.Group, address))
	}
	agent, _ := job.Params[AgentParam].(string)
	agent = strings.TrimSpace(agent)
	if job.Keys[0] == AgentHandler && agent != "" && !l.agents.allow(agent) {
		refuse(wrong, "params."+AgentParam, job.Group, agent, l.agents.entries)
	}
	for _, use := range job.Uses() {
		if !l.secrets.allow(use.Secret) {
			refuse(wrong, "params."+use.Param, job.Group, use.Secret, l.secrets.entries)
		}
	}
}

// JudgePool blames a pool that the group may not use.
func (l *Limit) JudgePool(wrong *problem.Fields, group, pool string) {
	if pool != "" && !l.pools.allow(pool) {
		refuse(wrong, "pool", group, pool, l.pools.entries)
	}
}

// URLRefusal says why the group may not send a request to an address. It does not repeat the address, which may hold a credential.
func (l *Limit) URLRefusal(group, address string) error {
	switch {
	case slices.Contains(l.urls, Any) || urlprefix.Covers(l.urls, address):
		return nil
	case len(l.urls) == 0:
		return problem.New(problem.Invalid, "jobs in the group %q may not call any URL. An admin can change the group's limit", group)
	}
	return problem.New(problem.Invalid, "jobs in the group %q may call only URLs under: %s", group, strings.Join(l.urls, ", "))
}
