package transfer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
)

// cronCommand is what a crontab entry runs. Only a command that the operator declares ever does.
type cronCommand struct {
	builtin.Command
	stem        string // A name for it.
	fingerprint builtin.Fingerprint
}

// Every entry below a setting repeats it, so the settings are bounded.
const maxSettingsBytes = 8 << 10

var (
	setting = regexp.MustCompile(`^["']?([A-Za-z_][A-Za-z0-9_]*)["']?\s*=\s*(.*)$`)
	// notProse is a comment that describes nothing: an entry switched off, a ruler or the usual heading.
	notProse = regexp.MustCompile(`^(?:(?:[-\d*,/]+\s+){2}\S+\s|@\w+\s|m\s+h\s+dom\s|[^\pL\pN]*$)`)
	// cronOption is an option of cronie or the BSDs, which comes before the command.
	cronOption = regexp.MustCompile(`^-([nqs]+)\s+`)
)

// crontab is what the lines so far have set.
type crontab struct {
	withUser  bool
	settings  map[string]string
	variables map[string]string // The settings that a command sees. Entries share it; nil when out of date.
	digest    string            // The digest of the variables.
	comment   string

	otherFormat error // Set by the first entry of a user's crontab that names a user.
	lacksUsers  bool  // Set once some entry certainly names no user.
}

func readCrontab(text string, withUser bool) (entries []entry, err error) {
	tab := crontab{withUser: withUser, settings: map[string]string{}}
	number, settingsBytes := 0, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			tab.remember(strings.Join(strings.Fields(strings.TrimLeft(line, "#")), " "))
			continue
		}
		if name, value, ok := cutSetting(line); ok {
			if before, set := tab.settings[name]; set {
				settingsBytes -= len(name) + len(before) + settingOverhead
			}
			settingsBytes += len(name) + len(value) + settingOverhead
			if settingsBytes > maxSettingsBytes {
				return nil, pastLimit(number, phrase.New("the variables are larger than the limit of %d KiB", maxSettingsBytes>>10))
			}
			tab.settings[name], tab.variables = value, nil
		} else if line != "" {
			if entries, err = add(entries, tab.entry(number, line)); err != nil {
				return nil, err
			}
		}
		tab.comment = ""
	}
	if tab.otherFormat != nil && !tab.lacksUsers {
		return nil, tab.otherFormat // Its other users would be taken for programs.
	}
	return entries, nil
}

// settingOverhead is counted for each setting, so that the limit on bytes also limits how many settings there are.
const settingOverhead = 128

func cutSetting(line string) (name, value string, ok bool) {
	if !strings.Contains(line, "=") {
		return "", "", false
	}
	found := setting.FindStringSubmatch(line)
	if found == nil {
		return "", "", false
	}
	value = found[2]
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		value = value[1:last]
	}
	return found[1], value, true
}

func (tab *crontab) remember(comment string) {
	joined := strings.TrimSpace(tab.comment + " " + comment)
	tab.comment = joined
	if notProse.MatchString(comment) || utf8.RuneCountInString(joined) > scheduler.DescriptionLimit {
		tab.comment = ""
	}
}

// cutWords splits off the first n words.
func cutWords(line string, n int) (words []string, rest string) {
	for rest = line; len(words) < n && rest != ""; {
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 {
			end = len(rest)
		}
		words, rest = append(words, rest[:end]), strings.TrimSpace(rest[end:])
	}
	return words, rest
}

func (tab *crontab) entry(number int, line string) entry {
	e := entry{Definition: foreignDefinition(), line: number, source: line}
	e.Name, e.Group, e.Description = "line-"+strconv.Itoa(number), Crontab, tab.comment
	e.Overlap = scheduler.Allow // As cron does.
	// In cronie, a dash before the times only keeps the run out of syslog.
	times, rest := cutTimes(strings.TrimSpace(strings.TrimPrefix(line, "-")))
	tab.setTimes(&e, times, rest)
	user, rest, ok := tab.cutUser(&e, rest)
	if !ok {
		return e
	}
	text, input := cutInput(cutOptions(&e, rest))
	switch {
	case text != "":
		e.command = tab.command(text, input, user)
		tab.noteSettings(&e)
	case tab.withUser:
		e.fault("an entry is five time fields or a macro, then a user, then a command")
	default:
		e.fault("an entry is five time fields or a macro, then a command")
	}
	return e
}

// cutUser blocks an entry that is in the other kind of crontab's format, since it would run the wrong program.
func (tab *crontab) cutUser(e *entry, text string) (user, rest string, ok bool) {
	words, rest := cutWords(text, 1)
	switch {
	case len(words) == 0:
		return "", "", true
	case !tab.withUser && startsWithUser(text):
		e.faults = append(e.faults, looksLikeCronD(words[0]))
		if tab.otherFormat == nil {
			tab.otherFormat = atLine(e.line, looksLikeCronD(words[0]))
		}
		return "", "", false
	case !tab.withUser:
		tab.lacksUsers = tab.lacksUsers || rest == "" || startsWithProgram(text)
		return "", text, true
	case startsWithProgram(text):
		e.fault("%.40q is where the user belongs, so this looks like the crontab format, which has none: choose that format", words[0])
		return "", "", false
	case rest != "":
		e.note("cron ran it as the user %.40q; a declared command runs as the node's user", words[0])
	}
	return words[0], rest, true
}

func looksLikeCronD(user string) phrase.Phrase {
	return phrase.New("%.40q seems to be a user, so this looks like the cron.d format, which /etc/crontab also has: choose that format", user)
}

// cutOptions drops -n and -q, which only quieten cron's mail and log. With -s, runs do not overlap.
func cutOptions(e *entry, text string) string {
	for found := cronOption.FindStringSubmatch(text); found != nil; found = cronOption.FindStringSubmatch(text) {
		if strings.Contains(found[1], "s") {
			e.Overlap = scheduler.Forbid
		}
		text = text[len(found[0]):]
	}
	return text
}

func (tab *crontab) noteSettings(e *entry) {
	if tab.settings["MAILTO"] != "" {
		e.note("MAILTO does not carry over: output goes to the log, and an alert channel can mail failures")
	}
	if tab.settings["RANDOM_DELAY"] != "" {
		e.note("RANDOM_DELAY does not carry over: the job starts on time")
	}
}

// command runs a line as cron would: in HOME if the file sets it, and otherwise in its user's home.
func (tab *crontab) command(text, input, user string) *cronCommand {
	shell := cmp.Or(tab.settings["SHELL"], "/bin/sh")
	c := &cronCommand{stem: stemOf(text), Command: builtin.Command{
		Argv: builtin.ShellArgv(shell, text), Stdin: input, Dir: cmp.Or(tab.settings["HOME"], "~"+user),
	}}
	c.fingerprint = c.Fingerprint()
	c.Env, c.fingerprint.Env = tab.environment()
	if c.Env["PATH"] != "" && !strings.Contains(c.Argv[0], "/") && c.Argv[0] != shell {
		c.Argv = []string{shell, "-c", text} // Only a shell would look for the program in the file's PATH.
	}
	return c
}

func (tab *crontab) environment() (variables map[string]string, digest string) {
	if tab.variables == nil {
		tab.variables = maps.Clone(tab.settings)
		maps.DeleteFunc(tab.variables, func(name, _ string) bool {
			return slices.Contains([]string{"SHELL", "MAILTO", "MAILFROM", "CRON_TZ", "RANDOM_DELAY"}, name)
		})
		tab.digest = builtin.Command{Env: tab.variables}.Fingerprint().Env
	}
	return tab.variables, tab.digest
}

var percentSigns = strings.NewReplacer(`\\`, `\\`, `\%`, "%", "%", "\n")

// cutInput ends a command at its first bare %. The rest is its input, in which each one ends a line.
func cutInput(text string) (command, input string) {
	command, input, _ = strings.Cut(percentSigns.Replace(text), "\n")
	if input != "" && !strings.HasSuffix(input, "\n") {
		input += "\n"
	}
	return strings.TrimSpace(command), input
}
