package episode

import (
	"math"
	"time"

	"github.com/belfry/belfry/scheduler"
)

// messageFault is one that strikes a single message.
type messageFault int

const (
	lostRequest messageFault = iota
	lateRequest
	lostReply
	lateReply
	lostNotice
	lateNotice
	deadlock
	unheardCommit
	crashAtCommit
	pauseAtCommit
)

// messageFaults has each one's name, and its chance in the worst weather.
var messageFaults = [...]struct {
	name   string
	chance float64
}{
	lostRequest:   {"lost request", 0.03},
	lateRequest:   {"late request", 0.1},
	lostReply:     {"lost reply", 0.03},
	lateReply:     {"late reply", 0.1},
	lostNotice:    {"lost notice", 0.6},
	lateNotice:    {"late notice", 0.6},
	deadlock:      {"deadlock", 0.03},
	unheardCommit: {"lost reply to a commit", 0.3},
	crashAtCommit: {"crash after a commit", 0.005},
	pauseAtCommit: {"pause after a commit", 0.01},
}

// weather is how often each fault strikes. Every episode draws its own, since a fault that is always
// common hides those that need a stretch of calm.
type weather struct {
	chances [len(messageFaults)]float64
	// silence is the chance that a lost message leaves its connection open.
	silence float64
	// longDelays is the chance that a late message is late by seconds.
	longDelays float64
}

func (w *world) drawWeather() (drawn weather) {
	for i, fault := range messageFaults {
		drawn.chances[i] = fault.chance * pick(w, 0, 0.1, 0.5, 1, 1)
	}
	drawn.silence, drawn.longDelays = pick(w, 0, 0.01, 0.05), pick(w, 0, 0.002, 0.01)
	return drawn
}

// strikes draws whether a fault befalls a process's message, and counts it if so.
func (w *world) strikes(p *process, fault messageFault) bool {
	if !w.chance(w.weather.chances[fault]) {
		return false
	}
	name := messageFaults[fault].name
	w.result.Faults[name]++
	if w.options.TraceMessages || fault >= unheardCommit {
		w.trace(p.name, "FAULT "+name)
	}
	return true
}

func (w *world) latency() time.Duration { return w.between(100*time.Microsecond, time.Millisecond) }

const longestLateness = 12 * time.Second

func (w *world) lateness() time.Duration {
	if w.chance(w.weather.longDelays) {
		return w.between(200*time.Millisecond, longestLateness)
	}
	return w.between(2*time.Millisecond, 50*time.Millisecond)
}

// outageLength is often enough for a takeover, which then races the return.
func (w *world) outageLength() time.Duration {
	const lease = scheduler.DefaultLease
	if w.chance(0.3) {
		return w.between(lease*7/10, lease*5/2)
	}
	return w.between(20*time.Millisecond, lease*7/10)
}

// between draws a length whose logarithm is uniform, so that every order of magnitude is as likely.
func (w *world) between(least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), w.random.Float64()))
}

// eitherWay is between, forwards or back.
func (w *world) eitherWay(least, most time.Duration) time.Duration {
	if pick(w, true, false) {
		return -w.between(least, most)
	}
	return w.between(least, most)
}

// outage is a fault of a whole process or store. It returns when it is over.
type outage struct {
	name   string
	strike func(*world, *process, time.Duration)
}

var nodeOutages = []outage{
	{"crash", func(_ *world, p *process, _ time.Duration) { p.crash() }},
	{"power loss", func(_ *world, p *process, _ time.Duration) { p.vanish() }},
	{"SIGTERM", func(_ *world, p *process, _ time.Duration) { p.terminate() }},
	{"pause", func(_ *world, p *process, length time.Duration) { p.pause(length) }},
	{"cut off", func(_ *world, p *process, length time.Duration) { p.cut(nil, length) }},
	{"cut from the database", func(w *world, p *process, length time.Duration) { p.cut(&w.database.server, length) }},
	{"cut from Redis", func(w *world, p *process, length time.Duration) { p.cut(&w.redis.server, length) }},
}

// workerOutages leave out the stores, which a worker does not use.
var workerOutages = nodeOutages[:5]

func (m *machine) cut(from *server, length time.Duration) {
	m.cutUntil[from] = time.Now().Add(length)
}

var storeOutages = []outage{
	{"database restart", func(w *world, _ *process, length time.Duration) { w.restart(&w.database.server, length) }},
	{"database full", func(w *world, _ *process, length time.Duration) {
		w.database.full = true
		sleep(w.storm, length)
		w.database.full = false
	}},
	{"Redis restart", func(w *world, _ *process, length time.Duration) {
		w.restart(&w.redis.server, length)
		w.redis.hashes = redisData{}
		clear(w.redis.scripts)
	}},
	{"Redis flush", func(w *world, _ *process, _ time.Duration) { w.redis.hashes = redisData{} }},
	{"Redis failover to a stale replica", func(w *world, _ *process, _ time.Duration) {
		replica := w.redis.hashes.clone()
		sleep(w.storm, w.between(10*time.Millisecond, time.Second))
		w.restart(&w.redis.server, 0)
		w.redis.hashes = replica
	}},
	{"step of one store's clock", func(w *world, _ *process, length time.Duration) {
		s, step := pick(w, &w.database.server, &w.redis.server), w.eitherWay(10*time.Millisecond, 40*time.Second)
		w.stepClock(s, step)
		sleep(w.storm, length)
		w.stepClock(s, -step)
	}},
	{"step of both stores' clocks", func(w *world, _ *process, _ time.Duration) {
		step := w.eitherWay(10*time.Millisecond, 20*time.Second)
		w.stepClock(&w.database.server, step)
		w.stepClock(&w.redis.server, step)
	}},
}

func (w *world) restart(s *server, downtime time.Duration) {
	s.down = true
	w.closeConnections(func(c *connection) bool { return c.server == s })
	sleep(w.storm, downtime)
	s.down = false
}

func (w *world) stepClock(s *server, step time.Duration) {
	w.log.Info("clock steps", "store", s.name, "by", step)
	if step.Abs() > harmlessDelay {
		w.clockSteps = append(w.clockSteps, time.Now())
	}
	s.clockOffset += step
	w.highestOffset = max(w.highestOffset, s.clockOffset)
}

// highestTime is the latest time that any node can believe it is. A node that has not heard of a step back
// carries on from the time before it.
func (w *world) highestTime() time.Time { return time.Now().Add(w.highestOffset) }

// torment strikes a machine, or with nil the stores, with some of the outages until the storm ends.
func (w *world) torment(m *machine, outages []outage) {
	var chosen []outage
	for _, o := range outages {
		if w.chance(0.6) {
			chosen = append(chosen, o)
		}
	}
	longestCalm := pick(w, 8*time.Second, 20*time.Second, time.Minute)
	for len(chosen) > 0 && sleep(w.storm, w.between(longestCalm/10, longestCalm)) {
		o, length, victim := pick(w, chosen...), w.outageLength(), "stores"
		var p *process
		if m != nil {
			p, victim = m.current, m.name
		}
		if p != nil && p.isGone() {
			continue
		}
		w.result.Faults[o.name]++
		w.trace(victim, "FAULT "+o.name+" "+length.Round(time.Millisecond).String())
		o.strike(w, p, length)
	}
}
