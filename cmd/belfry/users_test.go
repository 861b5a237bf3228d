//go:build integration

package main

import (
	"regexp"
	"testing"
)

func TestUsersAndTokensAreLimitedOnTheCommandLine(t *testing.T) {
	s := newShell(t)
	s.run("a long enough password\n", "user", "add", "mei", "--role", "editor", "--group", "payments", "--group", "cards, EU")
	s.run("", "user", "add", "deploys", "--role", "operator", "--service-account")
	listed := regexp.MustCompile(`\n2 +deploys +service +enabled +never +operator\n1 +mei +person +enabled +never +editor \(cards, EU, payments\)\n$`)
	if got := s.run("", "user", "list"); !listed.MatchString(got) {
		t.Errorf("the users are:\n%s", got)
	}
	s.refuses("no such access to the group “growth”", "token", "create", "mei", "--group", "growth")
	s.run("", "token", "create", "mei", "--group", "cards, EU", "--permission", "monitor:job:run")
	if got := s.run("", "token", "list"); !regexp.MustCompile(`command line +cards, EU, monitor:job:run `).MatchString(got) {
		t.Errorf("the tokens are:\n%s", got)
	}
}
