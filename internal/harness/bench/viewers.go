package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// viewers has 200 readers, on both nodes, follow one attempt's log as browsers do.
func (b *bench) viewers() {
	const viewers = 200
	in := b.install()
	defer in.remove()
	in.start(2)
	in.addJobs("bench", "chatter", 1, notSoon)
	browser := in.signIn()
	browser.post(fmt.Sprintf("/jobs/%d/run", in.number("SELECT id FROM belfry_jobs WHERE handler = 'chatter'")), nil)
	var id int64
	for id == 0 {
		id = in.number("SELECT MAX(id) FROM belfry_executions WHERE handler = 'chatter' AND status = 'RUNNING'")
	}
	progress("streaming a log to %d viewers", viewers)

	delays := make([][]time.Duration, viewers)
	var readers sync.WaitGroup
	for i := range viewers {
		readers.Go(func() {
			stream := browser.open(in.nodes[i%2], http.MethodGet, fmt.Sprintf("/executions/%d/attempts/1/stream", id), nil)
			defer stream.Close()
			events := bufio.NewScanner(stream)
			events.Buffer(nil, 1<<24)
			for events.Scan() {
				delays[i] = appendDelays(delays[i], events.Bytes())
			}
			check(events.Err())
		})
	}
	readers.Wait()
	var all []time.Duration
	wrong := 0
	for _, own := range delays {
		if all = append(all, own...); len(own) != int(chatterTime.Seconds())*linesPerSecond {
			wrong++
		}
	}
	b.result("%d viewers of a log of %d lines a second: from line to viewer p50 %v, p99 %v; %d viewers lost or doubled a line",
		viewers, linesPerSecond, percentile(all, 50), percentile(all, 99), wrong)
}

// appendDelays reads the time that each line carries.
func appendDelays(delays []time.Duration, event []byte) []time.Duration {
	const digits = 16
	now := time.Now()
	for {
		var found bool
		if _, event, found = bytes.Cut(event, []byte("@")); !found {
			return delays
		}
		delays = append(delays, now.Sub(time.UnixMicro(must(strconv.ParseInt(string(event[:digits]), 10, 64)))))
	}
}
