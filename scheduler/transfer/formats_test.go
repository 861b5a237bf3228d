package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/transfer"
)

func in(format string) transfer.Options {
	return transfer.Options{Format: format, Zone: "Asia/Shanghai", Enable: true}
}

func TestXXLJob(t *testing.T) {
	s := newSite(t)
	plan := s.plan(s.sample("xxl_job_info.csv"), in(transfer.XXLJob))
	s.equal(outline(plan), `
create xxl-job/结算 #12 "" test.send {"count":3,"loud":false,"url":"https://a.example"} [cron 0 0 4,16 ? * 2 0s Asia/Shanghai] forbid fire_once retries=1 timeout=1m30s on=true notes=2
create xxl-job/结算 #12 (after 结算) "" test.send {"count":3,"loud":false,"url":"https://a.example"} [after  0s ] forbid fire_once retries=1 timeout=1m30s on=true notes=2
create xxl-job/结算 "" test.send {"loud":false,"url":"https://b.example"} [rate  45s UTC] replace skip retries=0 timeout=0s on=false notes=1
blocked xxl-job/Sweep "" GLUE_PYTHON #13 {} [manual  0s UTC] forbid skip retries=0 timeout=0s on=false notes=0`)
	s.holds(s.text(plan), "every Monday", "is started in 2 ways", "scripts cannot carry over")

	old := "job_cron,executor_handler,name\n0 0 1 * * ?,test.send,Old\n"
	s.holds(outline(s.plan(old, in(transfer.XXLJob))), "create xxl-job/Old", "[cron 0 0 1 * * ? 0s Asia/Shanghai]")
	s.holds(s.text(s.plan(old, transfer.Options{Format: transfer.XXLJob})), "line 2: blocked", "which time zone")
}

func TestRuoYi(t *testing.T) {
	s := newSite(t)
	options := in(transfer.RuoYi)
	s.holds(s.text(s.plan(s.sample("sys_job.csv"), options)), "line 3: blocked", `no live node has a handler "files.archive"`)
	options.Mapping = map[string]string{"files.archive": "test.send"}
	s.equal(outline(s.plan(s.sample("sys_job.csv"), options)), `
create DEFAULT/日报 "每天" test.send {"count":20,"loud":true,"url":"https://c.example/a,b"} [cron 0 30 8 * * ? 0s Asia/Shanghai] allow fire_all retries=0 timeout=0s on=true notes=0
create ruoyi-system/Archive "" test.send {"loud":false} [cron 0 0 1 L * ? 0s Asia/Shanghai] forbid skip retries=0 timeout=0s on=false notes=2`)
}

func TestACrontabRunsOnlyWhatTheOperatorDeclares(t *testing.T) {
	namesake, err := builtin.Commands(map[string]builtin.Command{"poll": {Argv: []string{"/bin/other"}}})
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t, namesake...)
	plan := s.plan(s.sample("crontab"), in(transfer.Crontab))
	var config struct{ Commands map[string]builtin.Command }
	for _, item := range plan.Items {
		s.equal(string(item.Action), "blocked")
		s.ok(yaml.Unmarshal([]byte(item.Config()), &config))
	}
	s.equal(fmt.Sprintf("%q", config.Commands["pack"].Argv), `["/bin/sh" "-c" "pack --day $(date +%j) # not a comment"]`)
	s.equal(fmt.Sprintf("%q", config.Commands["poll-2"].Argv), `["/opt/bin/poll" "two words"]`)
	s.equal(fmt.Sprintf("%q %v", config.Commands["mail"].Stdin, config.Commands["mail"].Env), `"Good morning\n100% up\n" map[PATH:/opt/bin:/usr/bin]`)

	config.Commands["poll-2"] = builtin.Command{Argv: []string{"bash", "-c", `/opt/bin/poll  "two words"`}}
	declared, err := builtin.Commands(config.Commands)
	s.ok(err)
	s.equal(outline(s.with(declared...).plan(s.sample("crontab"), in(transfer.Crontab))), `
create crontab/pack "Packs yesterday's uploads" command.pack {} [cron 15 1 * * * 0s Asia/Shanghai] allow skip retries=0 timeout=0s on=true notes=0
create crontab/poll-2 "" command.poll-2 {} [cron @hourly 0s Asia/Shanghai] allow skip retries=0 timeout=0s on=true notes=2
blocked crontab/prime "" command.prime {} [manual  0s UTC] allow skip retries=0 timeout=0s on=false notes=0
create crontab/mail "" command.mail {} [cron 0 7 * * 1 0s Asia/Tokyo] allow skip retries=0 timeout=0s on=true notes=1
create crontab/poll-3 "" command.poll-3 {} [cron 5 7 * * 1 0s Asia/Tokyo] allow skip retries=0 timeout=0s on=true notes=1`)

	s.holds(s.text(s.plan("@daily backup /bin/other\n", in(transfer.CronD))), "create crontab/poll (command.poll)", `the user "backup"`)
}

func TestACrontabsLineRunsWithItsOwnVariables(t *testing.T) {
	const staging, production = "TARGET=staging\n0 1 * * * /bin/job\n", "TARGET=production\n0 2 * * * /bin/job\n"
	s := newSite(t)
	var config struct{ Commands map[string]builtin.Command }
	s.ok(yaml.Unmarshal([]byte(s.plan(staging+production, in(transfer.Crontab)).Config(9)), &config))
	s.equal(fmt.Sprint(config.Commands["job"].Env, config.Commands["job-2"].Env), "map[TARGET:staging] map[TARGET:production]")

	planWith := func(commands map[string]builtin.Command, file string) string {
		declared, err := builtin.Commands(commands)
		s.ok(err)
		return s.text(s.with(declared...).plan(file, in(transfer.Crontab)))
	}
	s.holds(planWith(config.Commands, production+staging), "line 2: create crontab/job-2", "line 4: create crontab/job ")
	s.holds(planWith(map[string]builtin.Command{"job": config.Commands["job"]}, production), "line 2: blocked")
	bare := map[string]builtin.Command{"job": {Argv: []string{"/bin/job"}}}
	s.holds(planWith(bare, production), "line 2: create", "the crontab sets TARGET for it")
	s.holds(planWith(bare, staging+production), "line 2: blocked", "line 4: blocked")
}

func TestMovingACrontabsLinesChangesNoJob(t *testing.T) {
	declared, err := builtin.Commands(map[string]builtin.Command{
		"backup-db":    {Argv: []string{"/bin/backup", "db"}},
		"backup-files": {Argv: []string{"/bin/backup", "files"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t, declared...)
	const db, files = "0 1 * * * /bin/backup db\n", "0 2 * * * /bin/backup files\n"
	s.apply(db+files, in(transfer.Crontab))
	s.holds(outline(s.plan(files+db+"@hourly /bin/backup db\n", in(transfer.Crontab))),
		"unchanged crontab/backup-files", "unchanged crontab/backup-db", "create crontab/backup-db #2")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	s := newSite(t)
	clean := s.sample("sys_job.csv")
	header, rows, _ := strings.Cut(clean, "\n")
	separated := func(by string) string {
		return strings.NewReplacer(`a,b', 20L, true`, `a,b', 20L, true`, ",", by).Replace(clean)
	}
	chinese, _ := simplifiedchinese.GB18030.NewEncoder().String(clean)
	wide, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := outline(s.plan(clean, in(transfer.RuoYi)))
	for _, variant := range []struct{ text, encoding string }{
		{text: "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", "\r\n")},
		{text: separated(";")},
		{text: separated("\t")},
		{text: "Jobs, \"as of\" May\n\n" + strings.ToUpper(header) + "\n,,,\n" + rows + "\n" + header},
		{text: strings.Replace(clean, ",3,1,1,", ", ３ ,1.0,1,NULL", 1)},
		{chinese, "GB18030"},
		{wide, "utf-16"},
	} {
		options := in(transfer.RuoYi)
		options.Encoding = variant.encoding
		s.equal(outline(s.plan(variant.text, options)), want)
	}
	_, err := s.try(chinese, in(transfer.RuoYi))
	s.refused(err, problem.Invalid, "line 2: the file is not UTF-8 text")

	want = outline(s.plan(jobs("name: a", "name: '007', params: {url: '1.10'}"), transfer.Options{}))
	for _, variant := range []string{
		"---\nx-usual: &usual\n  handler: test.send\njobs: # all\n  - <<: *usual\n    name: a\n    schedule: &s {kind: manual}\n\n  -\n    {<<: [*usual], Name: 007, schedule: *s, params: {url: 1.10}}\nversion: 1",
		`{"version": 1, "jobs": [{"id": "5", "name": "a", "handler": "test.send", "schedule": {"kind": "manual"}},` + "\n" +
			`{"name": "007", "handler": "test.send", "schedule": {"kind": "manual"}, "params": {"url": "1.10"}}]}`,
	} {
		s.equal(outline(s.plan(variant, transfer.Options{})), want)
	}
}

func TestEveryErrorGivesItsLine(t *testing.T) {
	s := newSite(t)
	const header = "job_name,invoke_target,cron_expression,status\n"
	for _, unreadable := range [][3]string{
		{transfer.YAML, jobs("name: a", "name: b") + "- name: c\n  group: a: b\n", "line 6: this is not valid YAML"},
		{transfer.YAML, jobs("name: a", "name: *b"), "line 4: this is not valid YAML"},
		{transfer.YAML, jobs("name: a") + "version: 1\n", "line 4: version is given twice"},
		{transfer.YAML, jobs("name: a") + "---\n" + jobs("name: b"), "line 5: this is neither"},
		{transfer.YAML, "version: 3\njobs: []", "line 1: version must be 1 or 2"},
		{transfer.YAML, "", "line 1: Belfry's YAML has"},
		{transfer.RuoYi, "title\njob_name,status\n", "line 2: the header of sys_job needs the column invoke_target"},
		{transfer.RuoYi, header + "\n\"a,b,c,0\nd,e,f,0\n", "line 3: a quote is out of place"},
	} {
		_, err := s.try(unreadable[1], in(unreadable[0]))
		s.refused(err, problem.Invalid, unreadable[2])
	}
	for _, blocked := range [][4]string{
		{transfer.YAML, jobs("name: a", "name: b, timeot: 1s"), "line 4: blocked", "timeot: is not a field"},
		{transfer.YAML, jobs("name: a", "name: A"), "line 4: blocked", "the job on line 3 has the same group and name"},
		{transfer.RuoYi, header + "a,test.send,0 0 1,2 * * ?,0\n", "line 2: blocked", "the row has 5 cells and the header 4"},
		{transfer.RuoYi, header + "a,test.send,0 0 1 * * ?,yes\n", "line 2: blocked", `status: "yes" must be one of: 0, 1`},
		{transfer.Crontab, "\n61 * * * * x\n", "line 2: blocked", "schedule.cron:"},
	} {
		s.holds(s.text(s.plan(blocked[1], in(blocked[0]))), blocked[2], blocked[3])
	}
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	s := newSite(t)
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x]\n")
	for i := range 60 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, tooMuch := range [][3]string{
		{transfer.YAML, strings.Repeat("#", transfer.MaxBytes+1), "32 MiB"},
		{transfer.YAML, "jobs:\n" + strings.Repeat("- a\n", transfer.MaxJobs+1), "100,000 jobs"},
		{transfer.YAML, bomb.String(), "aliases expand"},
		{transfer.YAML, "jobs: &a [*a]", "aliases expand"},
		{transfer.YAML, "jobs: [" + strings.Repeat("a,", 500_000), "in one piece"},
		{transfer.Crontab, strings.Repeat("x\n", transfer.MaxJobs+1), "100,000 jobs"},
		{transfer.RuoYi, "job_name,invoke_target,cron_expression\n" + strings.Repeat(",", 2<<20), "line 2: a row is larger"},
	} {
		_, err := s.try(tooMuch[1], in(tooMuch[0]))
		s.refused(err, problem.TooLarge, tooMuch[2])
	}
}

func TestTheMissingCommandsArePrintedAsOneBlockOfConfig(t *testing.T) {
	s := newSite(t)
	text := s.text(s.plan("@daily ./pack\n@hourly poll \x1b[2J\n@weekly ./pack\n", in(transfer.Crontab)))
	if strings.Contains(text, "\x1b") {
		t.Errorf("the file's text can steer the terminal: %q", text)
	}
	block, first := strings.CutPrefix(text, "The lines to add to the config file:\n")
	if !first {
		t.Fatalf("the config does not come first in:\n%s", text)
	}
	block, _, _ = strings.Cut(block, "line 1: ")
	var config struct{ Commands map[string]builtin.Command }
	s.ok(yaml.Unmarshal([]byte(block), &config))
	s.equal(fmt.Sprintf("%d %q %q", len(config.Commands), config.Commands["pack"].Argv, config.Commands["poll"].Argv), `2 ["./pack"] ["/bin/sh" "-c" "poll \x1b[2J"]`)
}

func TestAnInitialDelayOfZeroMeansWhatItDidInTheFilesVersion(t *testing.T) {
	s := newSite(t)
	for version, want := range map[string]string{"1": "", "2": "0s"} {
		file := "version: " + version + "\njobs:\n- {name: a, handler: test.send, schedule: {kind: rate, every: 1h, initial_delay: 0s}}\n"
		s.equal(s.plan(file, transfer.Options{}).Items[0].Job().Schedule.InitialDelayText(), want)
	}
}
