package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const guessesPerSecond = 70

// guessing sends wrong passwords to a node that is 2 ms from its database, and watches its jobs.
func (b *bench) guessing() {
	b.guessFrom("one address", func(int) string { return "192.0.2.1" })
	b.guessFrom("ever new addresses", func(i int) string { return fmt.Sprintf("2001:db8:%x::1", i) })
}

// guessFrom has a proxy's header say which address each guess came from.
func (b *bench) guessFrom(source string, addressOf func(guess int) string) {
	const jobs = 10
	in := b.install()
	defer in.remove()
	in.distanceSQL(2 * time.Millisecond)
	in.env = append(in.env, "BELFRY_TRUSTED_PROXY=127.0.0.1")
	in.start(1)
	in.addJobs("bystanders", "noop", jobs, everySecond)
	time.Sleep(warmUp)
	progress("guessing passwords from %s", source)

	var mu sync.Mutex
	answers := map[int][]time.Duration{}
	var guessers sync.WaitGroup
	n, from := in.nodes[0], time.Now().Truncate(time.Second).Add(time.Second)
	before := cpuTime(n.Pid)
	for i := range guessesPerSecond * int(window.Seconds()) {
		time.Sleep(time.Until(from.Add(time.Duration(i) * time.Second / guessesPerSecond)))
		guessers.Go(func() {
			sent := time.Now()
			status := in.guess(n, fmt.Sprint("user", i), addressOf(i))
			mu.Lock()
			defer mu.Unlock()
			answers[status] = append(answers[status], time.Since(sent))
		})
	}
	used := cpuTime(n.Pid) - before
	guessers.Wait()
	time.Sleep(stragglers)
	in.stop()

	t := in.examine("bystanders", from, from.Add(window), jobs*int(window.Seconds()))
	refused := answers[http.StatusTooManyRequests]
	b.result("%d wrong passwords a second from %s: %d of %d due times ran, p99 lateness %v; %d guesses were checked, %d refused with p95 %v; the node used %.0f%% of a core",
		guessesPerSecond, source, t.ran, t.due, t.p99, len(answers[http.StatusUnauthorized]), len(refused), percentile(refused, 95), 100*used.Seconds()/window.Seconds())
}

func (in *installation) guess(n *node, name, address string) (status int) {
	form := url.Values{"username": {name}, "password": {"not the password"}}
	request := must(http.NewRequestWithContext(in.ctx, http.MethodPost, n.url+"/login", strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Forwarded-For", address)
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	must(io.Copy(io.Discard, response.Body))
	return response.StatusCode
}
