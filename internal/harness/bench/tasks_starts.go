package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/job"
)

// startsFolder is the variable that names where a node leaves the start times of its tasks.
const startsFolder = "BENCH_STARTS"

type numbered struct {
	Number int64 `json:"number"`
}

// starts has, in a node, the Unix nanosecond at which each numbered task's handler was called.
var starts = struct {
	sync.Mutex
	times map[int64]int64
}{times: map[int64]int64{}}

// timedHandler does what River's does: nothing, except to note its start if it has a number.
var timedHandler = job.NewHandler("timed", "", func(_ context.Context, p numbered) error {
	if now := time.Now(); p.Number != 0 {
		starts.Lock()
		defer starts.Unlock()
		starts.times[p.Number] = now.UnixNano()
	}
	return nil
})

// saveStarts is called by a node as it exits.
func saveStarts() {
	if folder := os.Getenv(startsFolder); folder != "" {
		starts.Lock()
		defer starts.Unlock()
		check(os.WriteFile(filepath.Join(folder, fmt.Sprint(os.Getpid())), must(json.Marshal(starts.times)), 0o600))
	}
}

func readStarts(folder string) map[int64]int64 {
	all := map[int64]int64{}
	for _, path := range must(filepath.Glob(filepath.Join(folder, "*"))) {
		var times map[int64]int64
		check(json.Unmarshal(must(os.ReadFile(path)), &times))
		maps.Copy(all, times)
	}
	return all
}
