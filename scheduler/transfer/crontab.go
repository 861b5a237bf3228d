package transfer

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/schedule"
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
	notProse  = regexp.MustCompile(`^(?:(?:[-\d*,/]+\s+){2}\S+\s|@\w+\s|m\s+h\s+dom\s|[^\pL\pN]*$)`)
	notInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
	// leadIn is what comes before the word that says most about a command.
	leadIn = regexp.MustCompile(`^(?:cd\s+\S+\s*(?:&&|;)\s*|\w+=\S*\s+|\S*\b(?:(?:ba)?sh|php|python3?|perl|node|nice|env)\s+(?:-\S+\s+)*|[({"']\s*)*`)
)

// crontab is what the lines so far have set.
type crontab struct {
	withUser  bool
	settings  map[string]string
	variables map[string]string // The settings that a command sees. Entries share it; nil when out of date.
	digest    string            // Of the variables.
	comment   string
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
			if settingsBytes += len(name) + len(value) + settingOverhead; settingsBytes > maxSettingsBytes {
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
	return entries, nil
}

// settingOverhead makes the bound on bytes a bound on their number too.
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
	if tab.comment = joined; notProse.MatchString(comment) || utf8.RuneCountInString(joined) > scheduler.DescriptionLimit {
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
	e := entry{Definition: foreignDefinition(), line: number}
	e.Group, e.Description, e.Overlap = Crontab, tab.comment, scheduler.Allow // As cron does.
	fields := 5
	if strings.HasPrefix(line, "@") {
		fields = 1
	}
	when, rest := cutWords(line, fields)
	e.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: strings.Join(when, " "), Dialect: schedule.Unix, Zone: tab.settings["CRON_TZ"]}
	if strings.EqualFold(e.Schedule.Cron, "@reboot") {
		e.Schedule = schedule.Spec{Kind: schedule.Manual}
		e.fault("@reboot has no equivalent: start the command with the machine's service manager")
	}
	if tab.withUser {
		var user []string
		if user, rest = cutWords(rest, 1); rest != "" {
			e.note("cron ran it as the user %.40q; a declared command runs as the node's user", user[0])
		}
	}
	text, input := cutInput(rest)
	if text == "" {
		e.Name = "line-" + strconv.Itoa(number)
		if tab.withUser {
			e.fault("an entry is five time fields or a macro, then a user, then a command")
		} else {
			e.fault("an entry is five time fields or a macro, then a command")
		}
		return e
	}
	if tab.settings["MAILTO"] != "" {
		e.note("MAILTO does not carry over: output goes to the log, and an alert channel can mail failures")
	}
	if tab.settings["RANDOM_DELAY"] != "" {
		e.note("RANDOM_DELAY does not carry over: the job starts on time")
	}
	e.command = &cronCommand{stem: stemOf(text), Command: builtin.Command{
		Argv: builtin.ShellArgv(cmp.Or(tab.settings["SHELL"], "/bin/sh"), text), Stdin: input,
	}}
	e.command.fingerprint = e.command.Fingerprint()
	e.command.Env, e.command.fingerprint.Env = tab.environment()
	return e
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

func stemOf(command string) string {
	const longest, searched = 100, 1000
	command = command[:min(len(command), searched)]
	words, _ := cutWords(command[len(leadIn.FindString(command)):], 1)
	stem := strings.Trim(notInName.ReplaceAllString(path.Base(strings.Join(words, "")), "-"), "-.")
	return cmp.Or(stem[:min(len(stem), longest)], "command")
}
