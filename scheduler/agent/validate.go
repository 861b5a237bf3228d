package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// The default and the limit of Definition.MaxSteps.
const (
	DefaultSteps = 8
	StepLimit    = 50
)

const (
	urlLimit    = 2048
	modelLimit  = 256
	keyLimit    = 8192
	extraLimit  = 8192
	promptLimit = 65536
	toolLimit   = 128 // The API's own.
)

// check gives the row that a definition makes of old, which has no id for a new agent.
func (s *Service) check(session *store.Session, d Definition, old store.Agent, tools []scheduler.Handler) (store.Agent, error) {
	roles, err := session.RoleNames()
	if err != nil {
		return old, err
	}
	var wrong problem.Fields
	row := old
	row.Name = typed.Name(&wrong, "name", d.Name)
	row.FoldedName, row.Enabled = typed.Fold(row.Name), d.Enabled
	row.BaseURL = checkBaseURL(&wrong, d.BaseURL)
	row.Model = typed.Required(&wrong, "model", d.Model, modelLimit)
	row.SystemPrompt = strings.TrimSpace(strings.ReplaceAll(d.SystemPrompt, "\r\n", "\n"))
	typed.Text(&wrong, "system_prompt", row.SystemPrompt, promptLimit)
	row.MaxSteps = cmp.Or(d.MaxSteps, DefaultSteps)
	if row.MaxSteps < 1 || row.MaxSteps > StepLimit {
		wrong.Add("max_steps", "must be from %d to %d", 1, StepLimit)
	}
	row.Tools = checkTools(&wrong, d.Tools, old.Tools, tools)
	row.Roles = checkRoles(&wrong, d.Roles, roles)
	row.ExtraBody = checkExtraBody(&wrong, d.ExtraBody)
	blind, err := roleWithoutHistory(session, row.Tools, row.Roles)
	if err != nil {
		return old, err
	}
	if blind != "" {
		wrong.Add("roles", "the role %q may not see executions, which the tool %s reads: take away the one or the other", blind, FailuresKey)
	}
	if d.APIKey != nil {
		row.APIKey = s.sealKey(&wrong, strings.TrimSpace(*d.APIKey))
	} else if old.APIKey != "" && row.BaseURL != old.BaseURL {
		wrong.Add("api_key", "must be entered again or cleared, because %s has changed", "base_url")
	}
	if err := wrong.Err(); err != nil {
		return old, err
	}
	other, err := session.AgentNamed(row.Name)
	if other != nil && other.ID != old.ID {
		err = problem.InField(problem.Conflict, "name", "is already taken")
	}
	return row, err
}

const completionsPath = "/chat/completions"

// azureQuery is the one query that a base URL may have. Any other might hold a credential, and the URL is shown.
var azureQuery = regexp.MustCompile(`^api-version=[\w.-]{1,40}$`)

// checkBaseURL also takes the whole endpoint, which is what providers' examples show.
func checkBaseURL(wrong *problem.Fields, address string) string {
	before := len(*wrong)
	address = typed.Required(wrong, "base_url", address, urlLimit)
	if len(*wrong) > before {
		return address
	}
	base, query, hasQuery := strings.Cut(address, "?")
	switch parsed, err := url.Parse(address); {
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		wrong.Add("base_url", "must be an http or https address, such as https://api.example.com/v1")
	case parsed.User != nil, strings.Contains(address, "#"), hasQuery && !azureQuery.MatchString(query):
		wrong.Add("base_url", "must have no user name, password or fragment, and no query but api-version; a credential belongs in the API key")
	}
	return strings.TrimSuffix(strings.TrimRight(base, "/"), completionsPath) + address[len(base):]
}

// ownFields are those of a request that the conversation rests on.
var ownFields = []string{"model", "messages", "tools", "stream", "n"}

// checkExtraBody gives the object on one line with its keys in order, so that the same fields are no edit.
func checkExtraBody(wrong *problem.Fields, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	var fields object
	if !json.Valid([]byte(text)) || decodeJSON([]byte(text), &fields) != nil {
		wrong.Add("extra_body", "must be a JSON object, such as %s", `{"max_tokens": 4096}`)
		return ""
	}
	if len(fields) == 0 {
		return ""
	}
	for _, name := range ownFields {
		if _, given := fields[name]; given {
			wrong.Add("extra_body", "must not have %s, which Belfry sets itself", name)
		}
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // What was decoded encodes.
	text = strings.TrimSpace(line.String())
	typed.Text(wrong, "extra_body", text, extraLimit)
	return text
}

func (s *Service) sealKey(wrong *problem.Fields, key string) string {
	key = strings.TrimSpace(strings.TrimPrefix(key, "Bearer "))
	switch {
	case key == "":
	case key == params.Mask:
		wrong.Add("api_key", "is a mask, not the key: leave it out to keep the stored one")
	case len(key) > keyLimit:
		wrong.Add("api_key", "must be at most %d characters", keyLimit)
	case strings.ContainsFunc(key, breaksWord):
		wrong.Add("api_key", "must be ASCII, with no spaces or line breaks")
	default:
		sealed, err := s.stores.Sealer.Seal([]byte(key))
		wrong.Nest("api_key", err)
		return sealed
	}
	return ""
}

// breaksWord is true of every character that a key cannot have.
func breaksWord(r rune) bool { return r <= ' ' || r > '~' }

// checkTools lets an agent keep a tool whose node is away.
func checkTools(wrong *problem.Fields, given, kept []string, offered []scheduler.Handler) []string {
	keys := []string{}
	if len(given) > toolLimit {
		wrong.Add("tools", "must be at most %d tools", toolLimit)
		return keys
	}
	for _, key := range given {
		key = strings.TrimSpace(key)
		if i := slices.IndexFunc(offered, func(h scheduler.Handler) bool { return slices.Contains(h.Keys(), key) }); i >= 0 {
			key = offered[i].Key
		} else if !slices.Contains(kept, key) {
			wrong.Add("tools", "%.128q is not a handler that agents may be given", key)
		}
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func checkRoles(wrong *problem.Fields, given, existing []string) []string {
	var roles []string
	for _, name := range given {
		i := slices.IndexFunc(existing, func(role string) bool { return typed.Fold(role) == typed.Fold(strings.TrimSpace(name)) })
		if i < 0 {
			wrong.Add("roles", "there is no role named %q; the roles are %s", name, strings.Join(existing, ", "))
			break
		}
		if existing[i] != authority.AdminRole {
			roles = append(roles, existing[i])
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}
