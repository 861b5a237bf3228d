package templated

import (
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/params"
)

// Named is a credential that was taken out of a job's params, with the name that they now refer to it by.
type Named struct{ Name, Value string }

// NameCredentials replaces each of a job's credentials with a reference. The first gets the name, and
// the others that name with a number. One stays as it is if a reference would not send the very same bytes.
func NameCredentials(job Job, name string) (params.Values, []Named) {
	n := &namer{name: name}
	values := maps.Clone(job.Params)
	public, _ := job.Schema.Split(job.Params)
	for _, field := range job.Schema.Fields {
		text, isText := values[field.Name].(string)
		shown, isShown := public[field.Name].(string)
		entries, isMap := values[field.Name].(map[string]any)
		switch inText := slices.Contains(selfFilled[job.Keys[0]], field.Name); {
		case isText && !isShown && inText:
			values[field.Name] = n.inText(text, params.Mask, placeholder.AsItIs)
		case isText && !isShown && field.Type == params.TypeSecret && !looksWhole(text):
			values[field.Name] = n.refer(text)
		case isText && inText:
			values[field.Name] = n.inText(text, shown, escaperOf(field.Name, job.Params))
		case isMap && inText:
			shownEntries, _ := public[field.Name].(map[string]any)
			values[field.Name] = n.inEntries(entries, shownEntries)
		}
	}
	return values, n.named
}

func escaperOf(param string, request params.Values) placeholder.Escaper {
	if text, _ := request[param].(string); param == "param" {
		return placeholder.InFreeText(text)
	}
	headers, _ := request["headers"].(map[string]any)
	for name, value := range headers {
		if param == "body" && strings.EqualFold(name, "Content-Type") {
			return placeholder.InBody(params.Text(value))
		}
	}
	if param == "url" {
		return placeholder.InURL
	}
	return placeholder.AsItIs
}

type namer struct {
	name  string
	named []Named
}

// refer gives the reference for a value, which is the same wherever the value stands.
func (n *namer) refer(value string) string {
	at := slices.IndexFunc(n.named, func(named Named) bool { return named.Value == value })
	if at >= 0 {
		return placeholder.Reference(n.named[at].Name)
	}
	name := n.name
	if len(n.named) > 0 {
		name += "-" + strconv.Itoa(len(n.named)+1)
	}
	n.named = append(n.named, Named{name, value})
	return placeholder.Reference(name)
}

func (n *namer) inEntries(entries, shown map[string]any) map[string]any {
	named := maps.Clone(entries)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		named[key] = n.inText(params.Text(entries[key]), params.Text(shown[key]), placeholder.AsItIs)
	}
	return named
}

// inText names the parts of a text that its public copy shows as masks.
func (n *namer) inText(text, shown string, escape placeholder.Escaper) string {
	if text == shown {
		return text
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), regexp.QuoteMeta(params.Mask), "(.+?)")
	masked, err := regexp.Compile("(?s)^" + pattern + "$")
	if err != nil {
		return text
	}
	bounds := masked.FindStringSubmatchIndex(text)
	var done strings.Builder
	end := 0
	for at := 2; at < len(bounds); at += 2 {
		done.WriteString(text[end:bounds[at]])
		done.WriteString(n.inPlace(text[:bounds[at]], text[bounds[at]:bounds[at+1]], escape))
		end = bounds[at+1]
	}
	return done.String() + text[end:]
}

var scheme = regexp.MustCompile(`(?i)^(bearer|basic|token) `)

// inPlace gives what to write for one credential. A scheme such as "Bearer" stays outside the secret,
// and so does all but the last segment of a path, since a value is kept inside one segment.
func (n *namer) inPlace(before, credential string, escape placeholder.Escaper) string {
	if placeholder.HasSyntax(credential) || strings.HasSuffix(before, "$") {
		return credential
	}
	for _, start := range []int{len(scheme.FindString(credential)), strings.LastIndex(credential, "/") + 1} {
		lead, typed := credential[:start], credential[start:]
		for _, value := range readings(typed) {
			if value != "" && escape(before+lead, value) == typed {
				return lead + n.refer(value)
			}
		}
	}
	return credential
}

// readings are the values that a text may be the escaped form of.
func readings(typed string) []string {
	inPath, _ := url.PathUnescape(typed)
	inQuery, _ := url.QueryUnescape(typed)
	var inJSON string
	_ = json.Unmarshal([]byte(`"`+typed+`"`), &inJSON) // It stays empty if the text is no JSON.
	return []string{typed, inPath, inQuery, inJSON, html.UnescapeString(typed)}
}

// Destination is the narrowest URL prefix that covers where a job sends its secrets. It is empty if
// the job's params do not say where that is.
func (j Job) Destination() string {
	if j.Keys[0] == ExecutorHandler {
		return "" // An app is no URL.
	}
	names := []string{"url"}
	if j.Keys[0] != RequestHandler {
		names = nil
		for _, field := range j.Schema.Fields {
			names = append(names, field.SentTo...)
		}
	}
	public, _ := j.Schema.Split(j.Params)
	for _, name := range names {
		address, _ := public[name].(string)
		if address == "" {
			continue
		}
		if !strings.Contains(address, "://") {
			return "https://" + address
		}
		end := strings.IndexAny(address, "?#$*")
		switch {
		case end < 0:
			return address
		case address[end] == '?' || address[end] == '#':
			return address[:end]
		}
		return address[:strings.LastIndex(address[:end], "/")+1]
	}
	return ""
}
