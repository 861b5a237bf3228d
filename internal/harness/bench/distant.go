package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// distant is steady with the database in another zone or region. Redis stays near.
func (b *bench) distant() {
	for _, far := range []struct {
		roundTrip time.Duration
		guess     int
	}{{20 * time.Millisecond, 5000}, {50 * time.Millisecond, 2000}} {
		most, t := capacity(far.guess, far.guess/5, 1, func(jobs int) trial {
			in := b.install()
			in.distanceSQL(far.roundTrip)
			return in.fire(2, jobs, everySecond)
		})
		b.result("Jobs firing every second, with %v to the database: %d (%v)", far.roundTrip, most, t)
	}
}

// distanceSQL puts a proxy before the nodes that start from now on, which delays each of the database's answers.
func (in *installation) distanceSQL(delay time.Duration) {
	address := must(testserver.FreeAddress())
	in.proxy = toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), address, address, in.sql.Addr)
	check(in.proxy.Start())
	must(in.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "latency", "attributes": {"latency": %d}}`, delay.Milliseconds()))))
	in.nodeEnv = append(in.nodeEnv, "BELFRY_MYSQL=root@tcp("+address+")/"+in.name)
}
