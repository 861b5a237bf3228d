package transfer

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// shellToken is a redirection with its target, an operator, or a word with its quotes and substitutions.
	shellToken  = regexp.MustCompile(`(?:\d*|&)[<>]+&?\s*[^\s;&|()]+|[;&|()]|(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|` + "`[^`]*`" + `|[^\s;&|()<>])+`)
	redirection = regexp.MustCompile(`^(?:\d*|&)[<>]`)
	assignment  = regexp.MustCompile(`^\w+=`)
	lineOption  = regexp.MustCompile(`^(?:-[a-z]*c|--command)$`) // What follows it is a command line of its own.
	// shellSetting is followed by the name of a setting, such as pipefail.
	shellSetting = regexp.MustCompile(`^[-+][a-z]*[oO]$`)
	// interpreter runs the script or module that it is given.
	interpreter = regexp.MustCompile(`^(?:(?:ba|da|z|k|a)?sh|php|python|perl|ruby|node|nodejs|java|lua|Rscript|pwsh|run-parts)[\d.]*$`)
	scriptType  = regexp.MustCompile(`\.(?:(?:ba)?sh|php|phar|py|pl|rb|[cm]?js|jar|lua|R|ps1)$`)
	notInName   = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
	unquote     = strings.NewReplacer(`"`, "", "'", "")

	shellKeywords = strings.Fields("if then elif else fi while until do done ! { }")
	// chores check whether to run, or prepare for it.
	chores = strings.Fields("[ [[ test which type hash pgrep pidof ps grep egrep cd sleep true false : echo printf export source . set " +
		"umask ulimit exit for case mountpoint on_ac_power systemd-detect-virt")
	// tools may be the work, but beside another program they only serve it.
	tools = strings.Fields("mkdir touch rm cat date find xargs curl wget ping nc logger mail tee")
)

// wrapper is a program that runs another.
type wrapper struct {
	valued   string // Its options that take a value.
	operands int    // How many words come before the other program, such as a lock file.
}

var wrappers = map[string]wrapper{
	"nohup": {}, "exec": {}, "command": {}, "time": {}, "setsid": {}, "chronic": {}, "cronic": {}, "run-one": {}, "stdbuf": {},
	"invoke-rc.d": {}, "service": {},
	"env":         {valued: "-u -C"},
	"nice":        {valued: "-n"},
	"ionice":      {valued: "-c -n"},
	"sudo":        {valued: "-u -g"},
	"systemd-cat": {valued: "-t -p"},
	"runuser":     {valued: "-u -g -s -l"},
	"su":          {valued: "-s -g", operands: 1},
	"flock":       {valued: "-w -E --wait --timeout", operands: 1},
	"timeout":     {valued: "-k -s", operands: 1},
	"chrt":        {operands: 1},
	"taskset":     {operands: 1},
}

// stemOf names a command line after the program that does its work. Only a name rests on this, so
// it need not read the shell's whole grammar.
func stemOf(line string) string {
	const longest, searched = 100, 1000
	programs := programsOf(line[:min(len(line), searched)])
	if len(programs) == 0 {
		return "command"
	}
	program := slices.MinFunc(programs, func(a, b string) int { return rankOf(a) - rankOf(b) }) // The first of the best.
	stem := strings.Trim(notInName.ReplaceAllString(scriptType.ReplaceAllString(program, ""), "-"), "-.")
	return cmp.Or(stem[:min(len(stem), longest)], "command")
}

func rankOf(program string) int {
	switch {
	case slices.Contains(chores, program):
		return 2
	case slices.Contains(tools, program), interpreter.MatchString(program):
		return 1
	}
	return 0
}

// programsOf lists what each command in a line runs.
func programsOf(line string) (programs []string) {
	var words []string
	for _, token := range shellToken.FindAllString(line, -1) {
		if strings.HasPrefix(token, "#") {
			break
		}
		if len(token) == 1 && strings.ContainsAny(token, ";&|()") {
			programs, words = append(programs, programsRunBy(words)...), nil
		} else if !redirection.MatchString(token) {
			words = append(words, token)
		}
	}
	return append(programs, programsRunBy(words)...)
}

// programsRunBy looks through the wrappers and interpreters of one command.
func programsRunBy(words []string) []string {
	for len(words) > 0 && (slices.Contains(shellKeywords, words[0]) || assignment.MatchString(words[0])) {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil
	}
	program, arguments := path.Base(unquote.Replace(words[0])), words[1:]
	w, wraps := wrappers[program]
	switch {
	case program == "command" && slices.Contains(arguments, "-v"):
		return nil
	case wraps:
	case interpreter.MatchString(program):
		w.valued = "-d -cp -classpath -W -I"
	default:
		return []string{program}
	}
	takesLine := strings.HasSuffix(program, "sh") || program == "su" || program == "runuser" || program == "flock"
	for ; len(arguments) > 0; arguments = arguments[1:] {
		switch word, more := arguments[0], len(arguments) > 1; {
		case takesLine && more && lineOption.MatchString(word):
			return programsOf(strings.Trim(arguments[1], `"'`))
		case !wraps && !takesLine && slices.Contains([]string{"-e", "-c", "-r"}, word): // The code is in the line itself.
			return []string{program}
		case more && (slices.Contains(strings.Fields(w.valued), word) || takesLine && !wraps && shellSetting.MatchString(word)):
			arguments = arguments[1:]
		case strings.HasPrefix(word, "-"):
		case w.operands > 0:
			w.operands--
		default:
			return programsRunBy(arguments)
		}
	}
	return []string{program}
}
