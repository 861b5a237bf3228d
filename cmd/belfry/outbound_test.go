//go:build integration

package main

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/testserver"
)

// finished runs a new job, and gives its execution once that has an outcome.
func (s *server) finished(name, handler, params string) (execution string) {
	s.shell.Helper()
	job := s.create("/jobs", fmt.Sprintf(`{"name": %q, "handler": %q, "params": %s, "schedule": {"kind": "manual"}}`, name, handler, params))
	path := "/executions/" + s.create("/jobs/"+job+"/run", "")
	testserver.Eventually(s.shell, name+" has an outcome", func() bool {
		execution = s.api("GET", path, "")
		return !strings.Contains(execution, `"finished_at":null`)
	})
	return execution
}

func (s *shell) wants(text string, pieces ...string) {
	s.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			s.Errorf("want %s in %s", piece, text)
		}
	}
}

// startProxy serves a proxy that notes what it is asked for. Its error page quotes the credentials.
func startProxy(t *testing.T, login string, asked *output) *httptest.Server {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(asked, r.Method, r.RequestURI)
		given := r.Header.Get("Proxy-Authorization")
		if given != "Basic "+base64.StdEncoding.EncodeToString([]byte(login)) || r.URL.Path == "/tasks/blocked" {
			http.Error(w, "denied "+given, http.StatusForbidden)
			return
		}
		if r.Method != http.MethodConnect {
			(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}}).ServeHTTP(w, r)
			return
		}
		target, err := new(net.Dialer).DialContext(r.Context(), "tcp", r.Host)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer target.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(target, client) }()
		_, _ = io.Copy(client, target)
	}))
	t.Cleanup(proxy.Close)
	return proxy
}

func TestRequestsAlertsAndAgentsUseTheProxyAndThePrivateCA(t *testing.T) {
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
		_, _ = io.WriteString(w, "all done")
	})
	private, plain := httptest.NewTLSServer(answer), httptest.NewServer(answer)
	t.Cleanup(private.Close)
	t.Cleanup(plain.Close)
	model := modeltest.Start(t, modeltest.Answer("quiet night"))
	var asked output
	proxy := startProxy(t, "ada:hunter2", &asked)

	s := newShell(t)
	s.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw})))
	token := s.adminToken()
	allow := []string{"--allow-url", private.URL, "--allow-url", plain.URL + "/tasks"}
	srv := s.serve(append(allow, "--proxy", "http://ada:hunter2@"+proxy.Listener.Addr().String(), "--outbound-ca", "ca.pem")...)
	srv.token = token
	request := func(name, url string) string { return srv.finished(name, "http.request", `{"url": "`+url+`"}`) }
	tunnel := "CONNECT " + private.Listener.Addr().String() + "\n"

	s.wants(request("private", private.URL), `"result":"all done"`)
	s.wants(request("blocked", plain.URL+"/tasks/blocked"), "HTTP 403 Forbidden: denied Basic ********")
	s.wants(request("led away", plain.URL+"/tasks/a?to=/admin"), "which is not under any allowed URL")
	srv.create("/secrets", `{"name": "key", "value": "open sesame", "send_to": ["`+plain.URL+`/tasks/a"]}`)
	s.wants(request("secret", plain.URL+"/tasks/a?to=/tasks/other&k=${secret:key}"), "may be sent only to")
	channel := srv.create("/alert-channels", `{"name": "ops", "kind": "webhook", "all_jobs": true, "url": "`+private.URL+`"}`)
	s.wants(srv.api("POST", "/alert-channels/"+channel+"/test", ""), `"error":""`)
	srv.create("/agents", fmt.Sprintf(`{"name": "writer", "base_url": %q, "model": "m", "api_key": %q, "enabled": true}`, model.BaseURL, modeltest.Key))
	s.wants(srv.finished("agent", "agent.prompt", `{"agent": "writer", "input": "How was it?"}`), `"result":"quiet night"`)
	s.wants(asked.String(), "POST "+model.BaseURL)
	if seen := asked.String(); strings.Count(seen, tunnel) < 2 || strings.Contains(seen, plain.URL+"/admin") || strings.Contains(seen, plain.URL+"/tasks/other") {
		t.Errorf("the proxy was asked for:\n%s", seen)
	}
	srv.stop()

	srv = s.serve(append(allow, "--proxy", proxy.URL)...)
	srv.token = token
	s.wants(request("no password", private.URL), "the proxy refused to connect")
	srv.stop()
	srv = s.serve(append(allow, "--proxy", proxy.URL, "--no-proxy", "127.0.0.0/8")...)
	srv.token = token
	s.wants(request("no authority", private.URL), "unknown authority")
	srv.stop()
}
