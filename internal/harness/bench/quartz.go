package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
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

func (r quartzRun) keptUp() bool { return r.Missed == 0 && r.Duplicates == 0 && r.p99() < time.Second }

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

// quartzCapacity is the most jobs that keep up in any of the tries. Those share their JVMs, so that each is warmer than the last.
func (b *bench) quartzCapacity() int {
	return climb(600, 50, func(jobs int) bool {
		return slices.ContainsFunc(b.quartz("steady", window, slices.Repeat([]int{jobs}, *tries)...), quartzRun.keptUp)
	})
}
