package builtin

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler/internal/declared"
)

var (
	// plainWord is a word that a shell passes on as it stands, but for its quotes.
	plainWord = regexp.MustCompile(`^(?:([\pL\pN_./:=,@%+-]+)|'([^']*)'|"([^"$\\` + "`" + `]*)")(?:[ \t]+|$)`)

	shells        = []string{"sh", "bash", "dash"}
	shellBuiltins = []string{".", ":", "cd", "command", "eval", "exec", "exit", "export", "source", "time"}
)

// ShellArgv gives the argv that does what a shell does with a line. It starts the shell only for a
// line that needs one.
func ShellArgv(shell, line string) []string {
	var words []string
	for rest := strings.TrimSpace(line); rest != ""; {
		found := plainWord.FindStringSubmatch(rest)
		if found == nil {
			return []string{shell, "-c", line}
		}
		words, rest = append(words, cmp.Or(found[1:]...)), rest[len(found[0]):]
	}
	if len(words) == 0 || strings.Contains(words[0], "=") || slices.Contains(shellBuiltins, words[0]) {
		return []string{shell, "-c", line}
	}
	return words
}

// Fingerprint is how an import finds a declared command, so that nodes need not share its line.
type Fingerprint = declared.Fingerprint

// Fingerprint's Line is alike for commands that run the same line on the same input, whether or not
// they go through a shell.
func (c Command) Fingerprint() Fingerprint {
	argv := c.Argv
	if c.isShellLine() {
		argv = ShellArgv("sh", strings.TrimSpace(argv[2]))
	}
	fingerprint := Fingerprint{Line: digest(argv, strings.TrimSuffix(c.Stdin, "\n"))}
	if len(c.Params) > 0 { // It does something else than its bare line would.
		fingerprint.Line = digest(fingerprint.Line, fmt.Sprint(c.Params))
	}
	if len(c.Env) > 0 {
		fingerprint.Env = digest(c.Env)
	}
	if c.Dir != "" {
		fingerprint.Dir = digest(c.Dir)
	}
	return fingerprint
}

func (c Command) isShellLine() bool {
	return len(c.Argv) == 3 && c.Argv[1] == "-c" && slices.Contains(shells, path.Base(c.Argv[0]))
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
