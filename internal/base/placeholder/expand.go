package placeholder

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"mime"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Escaper writes a value so that it stays one value where it lands. It is given the text that
// comes before the value.
type Escaper func(before, value string) string

// Expand fills in a template. A value is never read for placeholders of its own.
func (s *Scope) Expand(template string, escape Escaper) string {
	var text strings.Builder
	for _, p := range parse(template) {
		if p.fill == nil {
			text.WriteString(p.literal())
		} else {
			text.WriteString(escape(text.String(), p.fill(s)))
		}
	}
	return text.String()
}

// AsItIs is the escaper for text that has no syntax of its own.
func AsItIs(_, value string) string { return value }

// InURL keeps a value inside one segment of a URL's path, or one name or value of its query.
func InURL(before, value string) string {
	if !strings.ContainsAny(before, "?#") {
		return url.PathEscape(value)
	}
	// Every server reads %20 as a space, and not every one reads a plus so.
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// InBody chooses the escaper for a body by its Content-Type.
func InBody(contentType string) Escaper {
	mediaType, _, _ := strings.Cut(contentType, ";")
	mediaType, _, _ = mime.ParseMediaType(mediaType)
	switch {
	case mediaType == "application/x-www-form-urlencoded":
		return inForm
	case strings.HasSuffix(mediaType, "json"):
		return inJSON
	case strings.HasSuffix(mediaType, "/xml"), strings.HasSuffix(mediaType, "+xml"):
		return inXML
	}
	return AsItIs
}

// InFreeText chooses the escaper for a template that names no type: JSON's if it is an object or an array, and else none.
func InFreeText(template string) Escaper {
	standIn := func(before, _ string) string { return inJSON(before, "") }
	if strings.IndexAny(strings.TrimSpace(template), "{[") == 0 && json.Valid([]byte(new(Scope).Expand(template, standIn))) {
		return inJSON
	}
	return AsItIs
}

func inForm(_, value string) string { return url.QueryEscape(value) }

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// inJSON escapes a value inside a string. Outside one, a number, an object and an array stay what
// they are, and anything else becomes a string.
func inJSON(before, value string) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A string always encodes.
	quoted := strings.TrimSuffix(encoded.String(), "\n")
	switch {
	case endsInsideString(before):
		return quoted[1 : len(quoted)-1]
	case jsonNumber.MatchString(value), strings.IndexAny(value, "{[") == 0 && json.Valid([]byte(value)):
		return value
	}
	return quoted
}

func endsInsideString(text string) bool {
	inside := false
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			inside = !inside
		}
	}
	return inside
}

func inXML(before, value string) string {
	// A CDATA section has no escapes. Its end is written across two sections.
	if strings.LastIndex(before, "<![CDATA[") > strings.LastIndex(before, "]]>") {
		return strings.ReplaceAll(value, "]]>", "]]]]><![CDATA[>")
	}
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value)) // A builder never fails.
	return escaped.String()
}

// SecretForms lists each secret in every form in which Expand may write it, to be kept out of logs.
func (s *Scope) SecretForms() []string {
	var forms []string
	for _, secret := range s.Secrets {
		value := secret.Value
		forms = append(forms, value, InURL("", value), InURL("?", value), inForm("", value), inJSON(`"`, value), inXML("", value), inXML("<![CDATA[", value))
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
