// Package tracetest has a collector that decodes OTLP with its own protobuf types, and the tests of tracing.
package tracetest

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// Span is one that has arrived. Its ids are in hex.
type Span struct {
	Name, TraceID, ID, ParentID string
	Failed                      bool
	Attributes, Resource        map[string]string
	Header                      http.Header // Of the request that brought it.
}

// Traceparent is what the span's handler should have been given.
func (s Span) Traceparent() string { return "00-" + s.TraceID + "-" + s.ID + "-01" }

// Collector takes spans until its test ends.
type Collector struct {
	URL string

	t        *testing.T
	mu       sync.Mutex
	spans    []Span
	received []byte
}

// StartCollector listens on the loopback.
func StartCollector(t *testing.T) *Collector {
	c := &Collector{t: t}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/traces", c.receive)
	listener := httptest.NewServer(routes)
	t.Cleanup(listener.Close)
	c.URL = listener.URL
	return c
}

// Environment has a process send to the collector without delay.
func (c *Collector) Environment() []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.URL, "OTEL_BSP_SCHEDULE_DELAY=20"}
}

func (c *Collector) receive(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // Its sender was killed.
	}
	var request collectorpb.ExportTraceServiceRequest
	if err := proto.Unmarshal(body, &request); err != nil {
		c.t.Errorf("the collector got something other than OTLP: %v", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received = append(c.received, body...)
	for _, ofResource := range request.GetResourceSpans() {
		for _, ofScope := range ofResource.GetScopeSpans() {
			for _, span := range ofScope.GetSpans() {
				c.spans = append(c.spans, Span{
					Name: span.GetName(), TraceID: hex.EncodeToString(span.GetTraceId()), ID: hex.EncodeToString(span.GetSpanId()),
					ParentID: hex.EncodeToString(span.GetParentSpanId()), Failed: span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR,
					Attributes: texts(span.GetAttributes()), Resource: texts(ofResource.GetResource().GetAttributes()), Header: r.Header,
				})
			}
		}
	}
}

func texts(attributes []*commonpb.KeyValue) map[string]string {
	byKey := map[string]string{}
	for _, attribute := range attributes {
		byKey[attribute.GetKey()] = attribute.GetValue().GetStringValue()
		if number, isNumber := attribute.GetValue().GetValue().(*commonpb.AnyValue_IntValue); isNumber {
			byKey[attribute.GetKey()] = strconv.FormatInt(number.IntValue, 10)
		}
	}
	return byKey
}

// Received is every byte of the requests' bodies.
func (c *Collector) Received() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.received)
}

// Spans lists those so far that have some attributes, which are given as keys and values in turn.
func (c *Collector) Spans(attributes ...string) []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(span Span) bool {
		for pair := range slices.Chunk(attributes, 2) {
			if span.Attributes[pair[0]] != pair[1] {
				return true
			}
		}
		return false
	})
}

// Expect waits for a number of spans with some attributes, and fails if there are more.
func (c *Collector) Expect(count int, attributes ...string) (spans []Span) {
	c.t.Helper()
	testserver.Eventually(c.t, "the spans arrive", func() bool {
		spans = c.Spans(attributes...)
		return len(spans) >= count
	})
	if len(spans) > count {
		c.t.Fatalf("got %d spans with %q, want %d: %+v", len(spans), attributes, count, spans)
	}
	return spans
}

// Attempt waits for the span of one attempt of an execution that has no parts.
func (c *Collector) Attempt(executionID string, number int) Span {
	c.t.Helper()
	return c.Expect(1, "belfry.execution.id", executionID, "belfry.attempt", strconv.Itoa(number))[0]
}
