package handlers

import (
	"net/http"
	"path"
	"strings"

	"github.com/belfry/belfry/scheduler/executor"
)

// serveExecutor answers a call of an xxl-job executor, and reports whether the request was one. Such a call is
// never turned away as one too many, since not every executor sends a result twice.
func (s *Server) serveExecutor(w http.ResponseWriter, r *http.Request) bool {
	// Some executors double the slash after an admin address that ends in one.
	call, isCall := strings.CutPrefix(path.Clean(r.URL.Path), s.BasePath+executor.AdminPath)
	if isCall {
		s.Executors.ServeCall(w, r, call)
	}
	return isCall
}

// executorApps lists the apps that have executors, in order.
func executorApps(executors []executor.Executor) []string {
	apps := make([]string, len(executors))
	for i, e := range executors {
		apps[i] = e.App
	}
	return apps
}
