package transfer

import (
	"regexp"
	"slices"
	"strings"
)

var (
	userName = regexp.MustCompile(`^[A-Za-z_][\w.@:\\-]*\$?$`)
	// accounts are users that cron.d files often name, and that no program is named after.
	accounts = strings.Fields("root www-data www wwwrun apache nobody postgres ubuntu debian centos ec2-user admin")
	// commandStarts start a command, and are never a program's first argument.
	commandStarts = strings.Fields("cd [ if")
)

// startsWithUser reports whether what follows an entry's times is surely a user and then a command.
func startsWithUser(text string) bool {
	words, _ := cutWords(text, 2)
	return len(words) == 2 && mayBeUser(words[0]) && (slices.Contains(accounts, words[0]) || slices.Contains(commandStarts, words[1]))
}

// startsWithProgram reports whether what follows an entry's times surely lacks a user.
func startsWithProgram(text string) bool {
	words, rest := cutWords(text, 1)
	startsNoCommand := strings.HasPrefix(rest, ">") || strings.HasPrefix(rest, "-") && !cronOption.MatchString(rest)
	return len(words) == 1 && (!mayBeUser(words[0]) || startsNoCommand)
}

// mayBeUser is false for a path, and for the programs that cron lines often start with.
func mayBeUser(word string) bool {
	_, wraps := wrappers[word]
	isAlsoUser := slices.Contains([]string{"mail", "node", "service", "test"}, word)
	return isAlsoUser || userName.MatchString(word) && !wraps && rankOf(word) == 0 && !slices.Contains(shellKeywords, word)
}
