package runlog

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/redact"
	"github.com/belfry/belfry/internal/base/terminal"
)

// Cleaner makes a handler's text fit to store: no secrets, valid UTF-8, and of bounded length.
// The zero value knows no secrets.
type Cleaner struct {
	secrets *redact.Secrets
}

// NewCleaner returns a cleaner that also knows the secrets escaped, encoded, cut short, and without a
// scheme such as "Bearer".
func NewCleaner(secrets []string) Cleaner { return Cleaner{secrets: redact.NewSecrets(secrets)} }

// Clean returns text of at most limit bytes, with a visible marker if it was cut.
func (c Cleaner) Clean(text string, limit int) string {
	text = c.hide(text)
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if len(text) <= limit {
		return text
	}
	marker := "… [cut from " + strconv.Itoa(len(text)) + " bytes]"
	end := limit - len(marker)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + marker
}

// hide also finds a secret that colour codes split, as when grep highlights a part of it. Such a text loses its codes.
func (c Cleaner) hide(text string) string {
	const mark = "[secret]"
	text = c.secrets.Replace(text, mark)
	if c.secrets == nil || !terminal.HasCodes(text) {
		return text
	}
	everyDrawing := terminal.Plain(strings.ReplaceAll(text, "\r", "\n"))
	if c.secrets.Replace(everyDrawing, mark) == everyDrawing {
		return text
	}
	return c.secrets.Replace(terminal.Plain(text), mark)
}

var cutMarker = regexp.MustCompile(`… \[cut from \d+ bytes\]$`)

// WasCut reports whether Clean has cut a text.
func WasCut(text string) bool {
	return strings.HasSuffix(text, " bytes]") && cutMarker.MatchString(text)
}
