package episode

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/worker"
)

func (w *world) startWorkers() {
	var servers []string
	for _, m := range w.nodes {
		servers = append(servers, "https://"+m.name)
	}
	for i := range pick(w, 0, 1, 2) {
		m := &machine{
			name: "worker-" + string(rune('a'+i)), concurrency: pick(w, 2, 10), cutUntil: map[*server]time.Time{},
			isWorker: true, stopsWhenCutOff: w.chance(0.7),
		}
		w.workers = append(w.workers, m)
		go w.supervise(m, func(ctx context.Context, p *process) error {
			return worker.Run(ctx, worker.Config{
				Servers: servers, Name: m.name, Concurrency: m.concurrency, Grace: time.Second, StopWhenCutOff: m.stopsWhenCutOff,
				Log: p.logger(), Transport: workerTransport{p},
			}, p.handler(workerHandler))
		})
	}
}

// workerTransport takes a worker's calls to the node that their address names.
type workerTransport struct{ process *process }

func (t workerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.process.awaitTurn()
	nodes := t.process.world.nodes
	host := nodes[slices.IndexFunc(nodes, func(m *machine) bool { return m.name == request.URL.Host })].current
	if host == nil || host.node == nil {
		return nil, errRefused
	}
	connection, err := t.process.connect(request.Context(), &host.node.server)
	if err != nil {
		return nil, err
	}
	defer connection.hangUp()
	var body []byte
	if request.Body != nil {
		body = must(io.ReadAll(request.Body))
	}
	whileConnected, disconnect := context.WithCancel(context.Background())
	go func() {
		<-connection.closed
		disconnect()
	}()
	response, replied := httptest.NewRecorder(), make(chan struct{})
	go func() {
		trip := connection.newTrip(request.URL.Path)
		if !trip.deliverRequest() || host.isCutFrom(nil) {
			return
		}
		host.awaitTurn()
		answer, err := host.node.serveWorker(whileConnected, request, body)
		respond(response, answer, err)
		host.awaitTurn()
		if !host.isCutFrom(nil) && trip.deliverReply() {
			close(replied)
		}
	}()
	if err := connection.await(request.Context(), replied, time.Hour); err != nil {
		return nil, err
	}
	return response.Result(), nil
}

// serveWorker stands in for the API's routes, which add only the check of the token.
func (n *node) serveWorker(ctx context.Context, request *http.Request, body []byte) (any, error) {
	token := scheduler.WorkerToken{ID: 1, MayServe: func(string) bool { return true }, StillAllowed: func() error { return nil }}
	id, last := path.Base(path.Dir(request.URL.Path)), path.Base(request.URL.Path)
	switch last {
	case "workers":
		return n.RegisterWorker(ctx, token, decode[protocol.Registration](body))
	case "poll":
		return n.Poll(ctx, token, id, decode[protocol.Poll](body))
	case "heartbeat":
		return n.Heartbeat(ctx, token, id, decode[protocol.Heartbeat](body))
	case "finish":
		return nil, n.Finish(ctx, token, id, decode[protocol.Finish](body))
	}
	return nil, n.DismissWorker(ctx, token, last)
}

func decode[T any](body []byte) (value T) {
	if err := json.Unmarshal(body, &value); err != nil {
		panic(err)
	}
	return value
}

var statuses = map[problem.Kind]int{
	problem.Invalid: http.StatusUnprocessableEntity, problem.Unauthenticated: http.StatusUnauthorized, problem.Forbidden: http.StatusForbidden,
	problem.NotFound: http.StatusNotFound, problem.Conflict: http.StatusConflict, problem.TooLarge: http.StatusRequestEntityTooLarge,
	problem.TooMany: http.StatusTooManyRequests, problem.Unavailable: http.StatusServiceUnavailable,
}

func respond(response *httptest.ResponseRecorder, answer any, err error) {
	if err != nil {
		status := http.StatusInternalServerError
		if refusal, ok := errors.AsType[*problem.Error](err); ok {
			status = statuses[refusal.Kind]
		}
		response.Header().Set("Content-Type", "application/problem+json")
		response.WriteHeader(status)
		answer = map[string]string{"detail": err.Error()}
	}
	response.Body.Write(must(json.Marshal(answer)))
}
