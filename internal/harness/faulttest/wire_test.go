//go:build integration

package faulttest

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// wire is one node's connection to one store, through toxiproxy.
type wire struct {
	*toxiproxy.Proxy
	cluster *cluster
}

func (c *cluster) newWire(upstream string) *wire {
	address, err := testserver.FreeAddress()
	c.ok(err)
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), address, address, upstream)
	c.ok(proxy.Start())
	c.Cleanup(proxy.Stop)
	return &wire{Proxy: proxy, cluster: c}
}

func (w *wire) add(name, kind, stream, attributes string) {
	_, err := w.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"name": %q, "type": %q, "stream": %q, "attributes": %s}`, name, kind, stream, attributes)))
	w.cluster.ok(err)
}

// cut swallows everything in both directions, as a partition does. Nothing is refused or reset.
func (w *wire) cut() {
	w.add("out", "timeout", "upstream", `{"timeout": 0}`)
	w.add("in", "timeout", "downstream", `{"timeout": 0}`)
}

func (w *wire) mend() { w.Toxics.ResetToxics(context.Background()) }

// interruption picks requests by a text in them, or in an earlier request of the same transaction.
type interruption struct {
	after, on string
	deliver   bool          // Whether the store gets the request before the connection is closed.
	stall     time.Duration // If set, the request is only held up, and nothing is closed.
	left      atomic.Int64
	then      func()
}

var interruptions sync.Map

// interrupt closes the connection at the next few chosen requests, so that their replies are lost.
func (w *wire) interrupt(i *interruption, times int64) {
	i.left.Store(times)
	key := fmt.Sprintf("%p", i)
	interruptions.Store(key, i)
	w.add(key, "interrupt", "upstream", fmt.Sprintf(`{"key": %q}`, key))
	// So that no reply outruns the closing.
	w.add(key+" slow", "latency", "downstream", `{"latency": 5}`)
}

type interruptToxic struct {
	Key string `json:"key"`
}

func init() { toxics.Register("interrupt", new(interruptToxic)) }

func (t *interruptToxic) Pipe(stub *toxics.ToxicStub) {
	found, _ := interruptions.Load(t.Key)
	i, primed := found.(*interruption), false
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			primed = primed || bytes.Contains(chunk.Data, []byte(i.after))
			chosen := false
			if bytes.Contains(chunk.Data, []byte(i.on)) {
				chosen, primed = primed && i.left.Add(-1) >= 0, false
			}
			if chosen && i.stall > 0 {
				time.Sleep(i.stall)
				chosen = false
			}
			if !chosen || i.deliver {
				stub.Output <- chunk
			}
			if chosen {
				if i.then != nil {
					i.then()
				}
				stub.Close()
				return
			}
		}
	}
}

// pauseAt delivers the next request with a text, then keeps its connection open and passes nothing
// more, which leaves its transaction open. Resume before mending, which would otherwise wait for the
// pause to end and hold up the wire's other connections meanwhile.
func (w *wire) pauseAt(text string, reached chan<- struct{}) (resume func()) {
	paused, resume := context.WithCancel(context.Background())
	w.interrupt(&interruption{on: text, deliver: true, then: func() {
		reached <- struct{}{}
		select {
		case <-paused.Done():
		case <-time.After(8 * time.Second):
		}
	}}, 1)
	return resume
}
