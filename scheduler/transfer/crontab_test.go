package transfer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/transfer"
)

func (s site) commandsToDeclare(file, format string) map[string]builtin.Command {
	s.Helper()
	var config struct{ Commands map[string]builtin.Command }
	s.ok(yaml.Unmarshal([]byte(s.plan(file, in(format)).Config(99)), &config))
	return config.Commands
}

func TestALineIsNamedAfterTheProgramThatDoesItsWork(t *testing.T) {
	s := newSite(t)
	for line, want := range map[string]string{
		"/srv/trim.sh 14": "trim",
		"/usr/bin/php8.2 -d memory_limit=1G /srv/mailer.php > /dev/null 2>&1":                     "mailer",
		"test -x /srv/index && flock -w 5 /run/index.lock /srv/index --full":                      "index",
		`if [ -x /srv/scrub ] && [ $(date +\%d) -le 7 ]; then /srv/scrub --idle; fi`:              "scrub",
		"pgrep -f relay >/dev/null || nohup /srv/relay >/dev/null 2>&1 &":                         "relay",
		"command -v sample > /dev/null && sample 1 1":                                             "sample",
		"test -e /run/systemd/system || MODE=1 /sbin/check_all -A":                                "check_all",
		"test -x /usr/sbin/anacron || { cd / && run-parts --report /etc/cron.weekly; }":           "cron.weekly",
		`test -x /srv/certs -a \! -d /run/x && perl -e 'sleep int(rand(60))' && certs -q renew`:   "certs",
		"[ -x /srv/x ] && if [ ! -d /run/x ]; then /usr/sbin/invoke-rc.d spool start; fi":         "spool",
		"sleep $((RANDOM \\% 60)); nice -n 19 ionice -c 3 timeout -k 5 1h python3 -m reports.day": "reports.day",
		`su - app -c "cd /srv && bash -l ./rollup.sh"`:                                            "rollup",
		`/bin/bash -lc 'source ~/.env; java -jar "/srv/billing.jar"'`:                             "billing",
		"mkdir -p /var/dump && pg_dump shop | gzip > /var/dump/shop.gz":                           "pg_dump",
		"[ -d /var/cache/x ] && find /var/cache/x -mtime +7 -delete # then tidy":                  "find",
		"bash -eo pipefail -c '/srv/dump | gzip > x'":                                             "dump",
		"echo hello": "echo",
		"> /tmp/log": "command",
	} {
		plan := s.plan("@daily "+line, in(transfer.Crontab))
		if got := plan.Items[0].Job().Name; got != want {
			t.Errorf("%s is named %s, want %s", line, got, want)
		}
		s.holds(s.text(plan), "\n    @daily "+line+"\n")
	}
}

func TestTheConfigRunsEachLineWhereCronDid(t *testing.T) {
	s := newSite(t)
	commands := s.commandsToDeclare("@daily ./a\nHOME=/srv\nPATH=/srv/bin\n@daily b --all\n", transfer.Crontab)
	s.equal(fmt.Sprintf("%s %s %q", commands["a"].Dir, commands["b"].Dir, commands["b"].Argv), `~ /srv ["/bin/sh" "-c" "b --all"]`)

	const file = "@daily ann ./sync\n@daily bob -n ./sync\n"
	commands = s.commandsToDeclare(file, transfer.CronD)
	s.equal(fmt.Sprint(commands["sync"].Dir, " ", commands["sync-2"].Dir, " ", commands["sync-2"].Argv), "~ann ~bob [./sync]")
	declared, err := builtin.Commands(commands)
	s.ok(err)
	s.holds(s.text(s.with(declared...).plan(file, in(transfer.CronD))), "line 1: create crontab/sync (", "line 2: create crontab/sync-2 (")

	declared, err = builtin.Commands(map[string]builtin.Command{"sync": {Argv: []string{"./sync"}}})
	s.ok(err)
	s.holds(s.text(s.with(declared...).plan(file, in(transfer.CronD))), "line 1: create crontab/sync (", "cron ran it in ~ann")
}

func TestTheSyntaxOfOtherCrons(t *testing.T) {
	declared, err := builtin.Commands(map[string]builtin.Command{"a": {Argv: []string{"/bin/a"}}})
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t, declared...)
	planOf := func(line string) *transfer.Plan { return s.plan(line, in(transfer.Crontab)) }
	s.equal(outline(planOf("-5 4 * * * -n /bin/a")), outline(planOf("5 4 * * * /bin/a")))
	s.holds(outline(planOf("5 4 * * * -q -s /bin/a")), "create crontab/a", "] forbid")
	s.holds(outline(planOf("@every 1h30m /bin/a")), "create crontab/a", "[rate  1h30m0s")
	s.holds(s.text(planOf("@every often /bin/a")), "blocked", "@every needs an interval")
	s.holds(s.text(planOf("20~10 * * * * /bin/a")), "blocked", "schedule.cron")
	s.holds(s.text(planOf("CRON_TZ=Asia/Tokyo\n@daily /bin/a")), "Debian and Ubuntu ignores CRON_TZ")

	minutes := map[int]bool{}
	for i := range 40 {
		line := fmt.Sprint("20~22 ~1 * * sat~ /bin/job", i)
		item := planOf(line).Items[0]
		s.equal(item.Job().Schedule.Cron, planOf("\n" + line).Items[0].Job().Schedule.Cron)
		next := item.Next(item.Times())
		at := next[0].In(time.FixedZone("Shanghai", 8*3600))
		if minutes[at.Minute()] = true; at.Hour() > 1 || at.Weekday() != time.Saturday || next[1].Sub(at) != 7*24*time.Hour {
			t.Fatalf("%s fires at %v", line, next)
		}
	}
	s.equal(fmt.Sprint(minutes), "map[20:true 21:true 22:true]")
	item := planOf("0~59/20 * * * * /bin/a").Items[0]
	next := item.Next(item.Times())
	s.equal(fmt.Sprint(next[1].Sub(next[0]), next[2].Sub(next[1])), "20m0s 20m0s")
}

func TestACrontabInTheOtherFormatSaysSo(t *testing.T) {
	s := newSite(t)
	_, err := s.try("@daily shop /srv/a\n@daily root cd / && /srv/b\n", in(transfer.Crontab))
	s.refused(err, problem.Invalid, `line 2: "root" seems to be a user, so this looks like the cron.d format`)

	mixed := s.plan("@daily /srv/a\n@daily www-data /srv/b\n", in(transfer.Crontab))
	s.holds(s.text(mixed), "looks like the cron.d format")
	if config := mixed.Config(9); strings.Contains(config, "www-data") || !strings.Contains(config, "/srv/a") {
		t.Errorf("the config is:\n%s", config)
	}
	for _, command := range []string{"/srv/a --all", "php /srv/a.php", "cd /srv && ./a", "tidy --all"} {
		plan := s.plan("@daily "+command, in(transfer.CronD))
		s.holds(s.text(plan), "looks like the crontab format")
		s.equal(plan.Config(9), "")
	}
}

func TestThePlanListsTheJobsThatTheFileLacks(t *testing.T) {
	s := newSite(t)
	s.apply(jobs("name: Kept, group: Shop", "name: old, group: Shop", "name: idle, group: Shop, enabled: false", "name: gone, group: Shop", "name: other"),
		transfer.Options{Enable: true})
	s.ok(s.DeleteJob(s.Context(), s.named("gone").ID))
	file := jobs("name: kept, group: shop, timeot: 1s", "name: new, group: shop")
	plan := s.plan(file, transfer.Options{})
	s.equal(fmt.Sprint(plan.Absent), fmt.Sprint([]scheduler.Absent{
		{ID: s.named("old").ID, Group: "Shop", Name: "old", Enabled: true}, {ID: s.named("idle").ID, Group: "Shop", Name: "idle"},
	}))
	s.holds(s.text(plan), "    Shop/old (enabled)\n", `"group":"Shop","name":"idle","enabled":false}]`)

	mayOnlyAdd := authority.With(t.Context(), authority.Authority{Reach: authority.AllGroups(), AddJobs: authority.AllGroups()})
	plan, err := transfer.NewPlan(mayOnlyAdd, s.Scheduler, strings.NewReader(file), transfer.Options{})
	s.ok(err)
	s.equal(fmt.Sprint(plan.Absent), "[]")
}

func TestARebootLineAsksForNoCommand(t *testing.T) {
	s := newSite(t)
	const file = "@reboot /srv/tunnel\n@reboot /srv/sync\n@daily /srv/sync\n"
	commands := s.commandsToDeclare(file, transfer.Crontab)
	s.equal(fmt.Sprint(len(commands), commands["sync"].Argv), "1 [/srv/sync]")
	item := s.plan(file, in(transfer.Crontab)).Items[0]
	s.equal(fmt.Sprint(item.Faults()), "[@reboot has no equivalent: start the command with the machine's service manager]")
	s.equal(item.Config(), "")
}
