package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// quartzRun is one line of the baseline script's output.
type quartzRun struct {
	Jobs       int   `json:"n"`
	Missed     int   `json:"missed"`
	Duplicates int   `json:"duplicates"`
	P99        int64 `json:"p99_ms"`
}

func (r quartzRun) p99() time.Duration { return time.Duration(r.P99) * time.Millisecond }

// quartz runs two tuned Quartz nodes on this run's MariaDB, once for each number of jobs.
func (b *bench) quartz(mode string, length time.Duration, jobs ...int) (runs []quartzRun) {
	check(b.sql.Exec("CREATE DATABASE quartz"))
	defer func() { check(b.sql.Exec("DROP DATABASE quartz")) }()
	counts := make([]string, len(jobs))
	for i, n := range jobs {
		counts[i] = strconv.Itoa(n)
	}
	cmd := exec.CommandContext(b.ctx, "bash", *quartzScript, "--url", "jdbc:mariadb://"+b.sql.Addr+"/quartz?user=root", "--profile", "tuned",
		"--mode", mode, "--n", strings.Join(counts, ","), "--duration", fmt.Sprint(length.Seconds()))
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&output, os.Stderr), os.Stderr
	during("running Quartz: "+mode, func() { check(cmd.Run()) })
	for decoder := json.NewDecoder(&output); decoder.More(); {
		var run quartzRun
		check(decoder.Decode(&run))
		runs = append(runs, run)
	}
	return runs
}

// quartzCapacity is the most jobs that pass, even if fewer did not. It tries several at a time,
// which share warm JVMs.
func (b *bench) quartzCapacity() (most int) {
	const step = 50
	for first := 300; ; {
		for _, run := range b.quartz("steady", window, first, first+step, first+2*step, first+3*step) {
			if run.Missed == 0 && run.Duplicates == 0 && run.p99() < time.Second {
				most = max(most, run.Jobs)
			}
		}
		switch {
		case most == first+3*step && first >= 300:
			first += 4 * step
		case most == 0 && first > 4*step:
			first -= 4 * step
		default:
			return most
		}
	}
}
