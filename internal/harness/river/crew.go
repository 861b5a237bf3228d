package main

import (
	"encoding/json"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"sync"
	"time"
)

const patience = 10 * time.Minute

// crew is two worker processes, with their joint tally.
type crew struct {
	began  time.Time // When they were told to start.
	inputs []io.WriteCloser
	ended  sync.WaitGroup

	mu    sync.Mutex
	total tally
}

// startCrew returns once both workers take jobs.
func startCrew() *crew {
	c := &crew{total: tally{Starts: map[int64]int64{}}}
	var started sync.WaitGroup
	for range 2 {
		cmd := exec.Command(must(os.Executable()), append([]string{"-worker"}, os.Args[1:]...)...)
		cmd.Stderr = os.Stderr
		c.inputs = append(c.inputs, must(cmd.StdinPipe()))
		reports := json.NewDecoder(must(cmd.StdoutPipe()))
		check(cmd.Start())
		check(reports.Decode(new(tally)))
		started.Add(1)
		c.ended.Go(func() {
			check(reports.Decode(new(tally)))
			started.Done()
			for progress := (tally{}); reports.Decode(&progress) == nil; progress = (tally{}) {
				c.add(progress)
			}
			check(cmd.Wait())
		})
	}
	c.began = time.Now()
	for _, input := range c.inputs {
		must(input.Write([]byte{1}))
	}
	started.Wait()
	return c
}

func (c *crew) add(progress tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total.Done += progress.Done
	if progress.LastDone.After(c.total.LastDone) {
		c.total.LastDone = progress.LastDone
	}
	maps.Copy(c.total.Starts, progress.Starts)
}

func (c *crew) done() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total.Done
}

// finish waits for a number of jobs to be done, and stops the workers.
func (c *crew) finish(jobs int) tally {
	for deadline := time.Now().Add(patience); c.done() < jobs; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			log.Fatalf("only %d of %d jobs were done in time", c.done(), jobs)
		}
	}
	for _, input := range c.inputs {
		check(input.Close())
	}
	c.ended.Wait()
	return c.total
}
