// Package placeholder reads and fills in the placeholders of a job's params, such as ${due} and
// ${secret:NAME}. It is pure.
//
// In a template, $${ stands for a literal ${, and any ${…} that is not a placeholder stays as typed.
package placeholder

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	opening        = "${"
	escapedOpening = "$${"
	secretPrefix   = "secret:"
	// longest bounds the search for a closing brace, so that reading a text takes linear time.
	longest = 128
)

var secretName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// IsSecretName reports whether a name can stand in ${secret:NAME}.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

// WholeSecret gives the name of the secret, if a text is one reference and nothing else.
func WholeSecret(text string) (name string, ok bool) {
	found, _ := syntaxAt(text)
	if found.secret == "" || found.typed != text {
		return "", false
	}
	return found.secret, true
}

// Reference is the placeholder that stands for a named secret.
func Reference(name string) string { return opening + secretPrefix + name + "}" }

// piece is a stretch of a template: literal text, or one placeholder.
type piece struct {
	typed  string                    // As it stands in the template.
	secret string                    // The name of the secret that it refers to, if it does.
	result string                    // The name of the job whose result it refers to, if it does.
	fill   func(scope *Scope) string // Gives its value. It is nil for literal text.
}

// literal is the text that a piece with no placeholder stands for.
func (p piece) literal() string {
	if p.typed == escapedOpening {
		return opening
	}
	return p.typed
}

// isSyntax reports whether the piece stands for anything but itself.
func (p piece) isSyntax() bool { return p.fill != nil || p.typed == escapedOpening }

// recognise reads what stands between the braces. A new kind of placeholder is a case here, and
// a field of Scope.
func recognise(inside string) (piece, bool) {
	found := piece{typed: opening + inside + "}"}
	name, isSecret := strings.CutPrefix(inside, secretPrefix)
	switch {
	case isSecret && IsSecretName(name):
		found.secret = name
		found.fill = func(scope *Scope) string { return scope.Secrets[name].Value }
	case inside == "execution":
		found.fill = func(scope *Scope) string { return scope.Execution }
	case inside == "item":
		found.fill = func(scope *Scope) string { return scope.Item }
	case inside == "shard":
		found.fill = func(scope *Scope) string { return strconv.Itoa(scope.Shard) }
	case inside == "shards":
		found.fill = func(scope *Scope) string { return strconv.Itoa(scope.Shards) }
	default:
		due, ok := parseDue(inside)
		if !ok {
			return piece{}, false
		}
		found.fill = func(scope *Scope) string { return due.format(scope.Due) }
	}
	return found, true
}

// syntaxAt reads the escape or the placeholder with which a text starts.
func syntaxAt(text string) (piece, bool) {
	if strings.HasPrefix(text, escapedOpening) {
		return piece{typed: escapedOpening}, true
	}
	if found, isResult := resultAt(text); isResult {
		return found, true
	}
	rest, opens := strings.CutPrefix(text, opening)
	if !opens {
		return piece{}, false
	}
	inside, _, closes := strings.Cut(rest[:min(len(rest), longest)], "}")
	if !closes {
		return piece{}, false
	}
	return recognise(inside)
}

func parse(template string) []piece {
	if !strings.Contains(template, opening) {
		return []piece{{typed: template}}
	}
	var pieces []piece
	start := 0
	for at := 0; at < len(template); {
		found, ok := syntaxAt(template[at:])
		if !ok {
			at++
			continue
		}
		pieces = append(pieces, piece{typed: template[start:at]}, found)
		at += len(found.typed)
		start = at
	}
	return append(pieces, piece{typed: template[start:]})
}

// Has reports whether a template has a placeholder of any kind.
func Has(template string) bool {
	return slices.ContainsFunc(parse(template), func(p piece) bool { return p.fill != nil })
}

// HasSyntax reports whether a template stands for anything but itself, through a placeholder or an escape.
func HasSyntax(template string) bool { return slices.ContainsFunc(parse(template), piece.isSyntax) }

// HasSecret reports whether a template refers to a named secret.
func HasSecret(template string) bool { return len(SecretsIn(template)) > 0 }

// SecretsIn lists the names of the secrets that a template refers to, each once.
func SecretsIn(template string) []string {
	var names []string
	for _, p := range parse(template) {
		if p.secret != "" && !slices.Contains(names, p.secret) {
			names = append(names, p.secret)
		}
	}
	return names
}

// Quote gives the template that stands for exactly this text. It changes only what would be misread.
func Quote(text string) string {
	if !HasSyntax(text) {
		return text
	}
	var template strings.Builder
	for at := range len(text) {
		if strings.HasPrefix(text[at:], opening) {
			_, isPlaceholder := syntaxAt(text[at:])
			if isPlaceholder || strings.HasSuffix(text[:at], "$") {
				template.WriteByte('$')
			}
		}
		template.WriteByte(text[at])
	}
	return template.String()
}
