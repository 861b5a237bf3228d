//go:build integration

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestCron(t *testing.T) {
	s := newShell(t)
	got := s.run("", "cron", "30 2 * * *", "--zone", "America/New_York", "--after", "2026-03-07 00:00", "--count", "3")
	want := "2026-03-07T02:30:00-05:00 Sat\n2026-03-08T03:00:00-04:00 Sun\n2026-03-09T02:30:00-04:00 Mon\n"
	if words, times, _ := strings.Cut(got, "\n"); times != want || !strings.Contains(words, "02:30") {
		t.Errorf("got\n%s", got)
	}
	got = s.run("", "cron", "0 0 9 * * 5", "--dialect", "quartz", "--lang", "zh", "--after", "2026-01-01T10:00:00Z")
	if !strings.Contains(got, "四") || !strings.Contains(got, "\n2026-01-08T09:00:00Z Thu\n") || strings.Count(got, "\n") != 6 {
		t.Errorf("got\n%s", got)
	}
	for _, args := range [][]string{{"export"}, {"token", "create", "ann"}, {"user", "passwd", "ann"}, {"key", "adopt"}, {"key", "rotate"}, {"token", "list"}} {
		s.refuses("name the nodes' folder", args...)
	}
	if left, _ := os.ReadDir(s.dir); len(left) > 0 {
		t.Errorf("cron made %v", left)
	}
}

func TestVersionAndHelp(t *testing.T) {
	s := newShell(t)
	if got := s.run("", "version"); !regexp.MustCompile(`^belfry \S+\n$`).MatchString(got) {
		t.Errorf("version printed %q", got)
	}
	if got := s.run(""); !strings.Contains(got, "token create") {
		t.Errorf("with no command it printed %q", got)
	}
	if got := s.with("BELFRY_SECRET_KEY=hunter2").run("", "serve", "--help"); !strings.Contains(got, "$BELFRY_MYSQL_CA") || strings.Contains(got, "hunter2") {
		t.Errorf("help is\n%s", got)
	}
}

func TestTheManualNamesEveryFlag(t *testing.T) {
	s := newShell(t)
	manual, err := os.ReadFile("../../docs/configuration.md")
	s.must(err)
	for _, command := range []string{"serve", "user add", "user passwd", "token create", "key rotate", "cron"} {
		help := s.run("", append(strings.Fields(command), "--help")...)
		for _, flag := range regexp.MustCompile(`--[a-z][a-z-]+[a-z]`).FindAllString(help, -1) {
			if !strings.Contains(string(manual), "`"+flag) {
				t.Errorf("docs/configuration.md lacks %s of %s", flag, command)
			}
		}
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	s := newShell(t, "BELFRY_CONFIG=belfry.yaml")
	s.write("belfry.yaml", "\uFEFFcount: 1\r\nbase_path: /jobs\r\nzone:\r\nallow-url: [http://127.0.0.1/a]\r\n")
	for want, got := range []string{
		s.run("", "cron", "@daily"),
		s.with("BELFRY_COUNT=2").run("", "cron", "@daily"),
		s.with("BELFRY_COUNT=2").run("", "cron", "@daily", "--count", "3"),
	} {
		if times := strings.Count(got, "T00:00:00Z"); times != want+1 {
			t.Errorf("listed %d times, want %d", times, want+1)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	s := newShell(t)
	for wording, args := range map[string][]string{
		"unknown flag --leese":             {"--leese", "1s"},
		"--lease: ":                        {"--lease", "10"},
		"--grace: must be more than 0":     {"--grace", "0"},
		"--concurrency: ":                  {"--concurrency", "many"},
		"--log-level: ":                    {"--log-level", "loud"},
		"--listen: ":                       {"--listen", "127.0.0.1:99999"},
		"--base-path: ":                    {"--base-path", "/a b"},
		"--public-url: must look like":     {"--public-url", "example.com"},
		"--base-path must be the same":     {"--public-url", "https://example.com/jobs"},
		"--trusted-proxy: ":                {"--trusted-proxy", "nginx"},
		"--allow-url: ":                    {"--allow-url", "nonsense"},
		"--mysql needs --redis":            {"--mysql", "u:hunter2@tcp(127.0.0.1:1)/db"},
		"--secret-key (BELFRY_SECRET_KEY)": {"--secret-key", "hunter2"},
		"--config: open absent.yaml":       {"--config", "absent.yaml"},
	} {
		s.refuses(wording, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	}
	for content, wording := range map[string]string{
		"node: a\nleese: hunter2":                   "line 2: leese: unknown key",
		"lease: 10":                                 "--lease: ",
		"node: [a, b]":                              "line 1: node: must be a single value",
		"base-path: /a\nbase_path: /b":              "is set twice",
		"mysql: u:hunter2@tcp(h)/db\n  redis: x":    "line 2",
		"node: a\n---\nnode: b":                     "second document",
		"commands:\n  backup:\n    args: [/bin/sh]": "line 3: field args not found",
		"commands:\n  backup:\n    dir: /":          "argv",
	} {
		s.write("belfry.yaml", content)
		s.refuses(wording, "serve", "--listen", "127.0.0.1:0", "--config", "belfry.yaml")
	}
	for wording, args := range map[string][]string{
		"never fires": {"0 0 31 2 *"},
		"Thursday":    {"0 0 9 * * 5"},
		"zone: ":      {"@daily", "--zone", "Mars/Olympus"},
		"dialect: ":   {"@daily", "--dialect", "latin"},
		"--after: ":   {"@daily", "--after", "soon"},
		"--count: ":   {"@daily", "--count", "1001"},
	} {
		s.refuses(wording, append([]string{"cron"}, args...)...)
	}
	if left, _ := os.ReadDir(s.dir); len(left) != 1 {
		t.Errorf("refused commands left %v", left)
	}
	s.refuses("Made a new, empty database", "user", "add", "ann", "--role", "boss")
	s.refuses(`there is no role named "boss"`, "user", "add", "ann", "--role", "boss")
	s.refuses(`there is no user named "ann"`, "token", "create", "ann")
	s.refuses(`there is no user named "ann"`, "user", "passwd", "ann")
}

func TestListingAndRevokingTokens(t *testing.T) {
	s := newShell(t)
	token := s.adminToken()
	s.run(password, "user", "add", "ann", "--role", "support")
	s.run("", "token", "create", "ann", "--token-name", "reports")
	if got := s.run("", "token", "list"); !regexp.MustCompile(`\n2 +ann +reports .*\n1 +root +command line .*never +any\n$`).MatchString(got) || strings.Contains(got, token) {
		t.Errorf("got\n%s", got)
	}
	s.run("", "token", "revoke", "1")
	s.refuses("there is no such token", "token", "revoke", "1")
	if got := s.run("", "token", "list", "root"); strings.Count(got, "\n") != 1 {
		t.Errorf("got\n%s", got)
	}
}
