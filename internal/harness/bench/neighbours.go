package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/job"
)

// These measures run a bystander, which logs a line every second, beside jobs that could harm it.

const floodTimeout = 10 * time.Second

var (
	floodHandler = job.NewHandler("flood", "", func(ctx context.Context, _ struct{}) error {
		log, line := job.From(ctx).Log, strings.Repeat("x", 200)
		for ctx.Err() == nil {
			log.Info(line)
		}
		return nil
	})
	remarkHandler = job.NewHandler("remark", "", func(ctx context.Context, _ struct{}) error {
		job.From(ctx).Log.Info("still here")
		return nil
	})
)

const benchCommands = `
commands:
  print: {argv: [sh, -c, "yes $(printf %099d 0) | head -c 5000000"]}
  sleep: {argv: [sleep, "5"]}
`

// startWithBystander starts one node that has the benchmark's commands.
func (in *installation) startWithBystander() {
	path := filepath.Join(in.dir, "commands.yaml")
	check(os.WriteFile(path, []byte(benchCommands), 0o600))
	in.env = append(in.env, "BELFRY_CONFIG="+path)
	in.start(1)
	in.addJobs("bystander", "remark", 1, everySecond)
}

// bystanderSince describes the bystander's due times from a time until now.
func (in *installation) bystanderSince(from time.Time) string {
	to := time.Now().Truncate(time.Second)
	time.Sleep(stragglers)
	const period = " FROM belfry_executions WHERE job_group = 'bystander' AND status = 'SUCCESS' AND listed_at >= ? AND listed_at < ?"
	read := func(value string) int64 { return in.number("SELECT "+value+period, from.UnixMilli(), to.UnixMilli()) }
	return fmt.Sprintf("the bystander ran %d of %.0f times, at most %d ms late",
		read("COUNT(*)"), to.Sub(from).Seconds(), read("MAX(started_at - scheduled_at)"))
}

// crowd has many jobs due at one instant, and describes the node until all have their outcomes.
func (in *installation) crowd(handler string, count int, policy string) string {
	defer in.remove()
	in.env = append(in.env, "BELFRY_LOG_LEVEL=error") // Every timeout would be a warning.
	in.startWithBystander()
	due := time.Now().Add(5 * time.Second).Truncate(time.Second).UTC()
	var file strings.Builder
	file.WriteString("version: 1\njobs:\n")
	for i := range count {
		fmt.Fprintf(&file, "  - {name: job-%d, group: crowd, handler: %s, schedule: {%s}, %s}\n", i, handler, cron(due.Format("5 4 15 2 1 ?"))(i), policy)
	}
	path := filepath.Join(in.dir, "crowd.yaml")
	check(os.WriteFile(path, []byte(file.String()), 0o600))
	must(in.command("import", path, "--enable").Output())

	const ofCrowd = " FROM belfry_executions WHERE job_group = 'crowd'"
	during(fmt.Sprintf("running %d of %s", count, handler), func() {
		for in.number("SELECT COUNT(*)"+ofCrowd+" AND finished_at > 0") < int64(count) {
			time.Sleep(200 * time.Millisecond)
		}
	})
	took := time.Since(due).Round(100 * time.Millisecond)
	bystander := in.bystanderSince(due)
	return fmt.Sprintf("all had outcomes after %v, %d succeeded, %d lines stored, at most %d MB; %s",
		took, in.number("SELECT COUNT(*)"+ofCrowd+" AND status = 'SUCCESS'"),
		in.number("SELECT COUNT(*) FROM belfry_log_lines WHERE text <> 'still here'"), peakMegabytes(in.nodes[0].Pid), bystander)
}

func (b *bench) logFlood() {
	for _, stores := range []struct {
		name    string
		install func() *installation
	}{{"MariaDB", b.install}, {"the embedded stores", b.installEmbedded}} {
		b.result("200 handlers log flat out until a timeout of %v, on %s: %s",
			floodTimeout, stores.name, stores.install().crowd("flood", 200, "timeout: "+floodTimeout.String()))
		b.result("60 commands print 5 MB each, on %s: %s", stores.name, stores.install().crowd("command.print", 60, ""))
	}
}

func (b *bench) commands() {
	count := cmp.Or(*onlyJobs, 1000)
	b.result("%d commands of `sleep 5` due at once: %s", count, b.install().crowd("command.sleep", count, ""))
}

// waiting has one real execution wait an hour for its retry, and copies its rows until a million do.
func (b *bench) waiting() {
	count := cmp.Or(*onlyJobs, 1_000_000)
	in := b.install()
	defer in.remove()
	in.env = append(in.env, "BELFRY_LOG_LEVEL=error")
	in.startWithBystander()
	in.addJobs("waiting", "fails, max_retries: 1, retry_interval: 1h", 1, everySecond)
	const retrying = " FROM belfry_executions WHERE status = 'RETRYING'"
	for in.number("SELECT COUNT(*)"+retrying) == 0 {
		time.Sleep(100 * time.Millisecond)
	}
	id := in.number("SELECT id" + retrying)
	during("making executions that wait", func() {
		for first := 1; first <= count; first += 10_000 {
			copyRow := func(table, idColumn string) {
				columns := in.columnsOf(table)
				values := strings.NewReplacer(",job_id,", ",seq,", ","+idColumn+",", ",seq,", ",not_before,", ",not_before + seq,")
				in.exec(fmt.Sprintf("INSERT INTO %s SELECT %s FROM %[1]s, seq_%[3]d_to_%d WHERE %s = ? AND job_id = ?",
					table, strings.Trim(values.Replace(values.Replace(","+columns+",")), ","), first, min(first+9_999, count), idColumn),
					id, in.number("SELECT job_id FROM belfry_executions WHERE id = ?", id))
			}
			copyRow("belfry_executions", "id")
			copyRow("belfry_queue", "execution_id")
		}
	})
	from, before := time.Now().Truncate(time.Second).Add(time.Second), in.cpu()
	time.Sleep(window)
	after := in.cpu()
	b.result("%d executions wait to retry: %s; the node holds at most %d MB, and uses %.1f%% of a core and MariaDB %.1f%%",
		in.number("SELECT COUNT(*) FROM belfry_queue WHERE owner = ''"), in.bystanderSince(from), peakMegabytes(in.nodes[0].Pid),
		100*(after.nodes-before.nodes).Seconds()/window.Seconds(), 100*(after.sql-before.sql).Seconds()/window.Seconds())
}

// columnsOf lists a table's columns, with commas between.
func (in *installation) columnsOf(table string) (columns string) {
	check(in.db.QueryRowContext(in.ctx, "SELECT GROUP_CONCAT(column_name ORDER BY ordinal_position) FROM information_schema.columns "+
		"WHERE table_schema = DATABASE() AND table_name = ?", table).Scan(&columns))
	return columns
}

func (b *bench) logLock() {
	const lockTime = 15 * time.Second
	in := b.install()
	defer in.remove()
	in.startWithBystander()
	time.Sleep(2 * time.Second)
	locker := must(in.db.Conn(in.ctx))
	defer locker.Close()
	must(locker.ExecContext(in.ctx, "LOCK TABLES belfry_log_lines WRITE"))
	from := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(lockTime)
	bystander := in.bystanderSince(from)
	must(locker.ExecContext(in.ctx, "UNLOCK TABLES"))
	unlocked := time.Now()
	for in.number("SELECT COUNT(*) FROM belfry_incomplete_logs") > 0 {
		time.Sleep(20 * time.Millisecond)
	}
	b.result("The log table is locked for %v: %s; its logs were whole %v after the lock ended, and %d lack their line",
		lockTime+stragglers, bystander, time.Since(unlocked).Round(10*time.Millisecond),
		in.number("SELECT COUNT(*) FROM belfry_executions WHERE job_group = 'bystander' AND status = 'SUCCESS' AND id NOT IN (SELECT execution_id FROM belfry_log_lines)"))
}
