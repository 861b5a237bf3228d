package canarytest

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// record is text that several goroutines write.
type record struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *record) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(text)
}

func (r *record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// echoes are the ways in which a service quotes what it was sent.
var echoes = map[string]func(string) string{
	"plain":   func(sent string) string { return sent },
	"decoded": func(sent string) string { decoded, _ := url.PathUnescape(sent); return decoded },
	"encoded": url.QueryEscape,
	"html":    html.EscapeString,
	"json":    func(sent string) string { quoted, _ := json.Marshal(sent); return string(quoted) },
	"upper":   strings.ToUpper,
	"base64":  func(sent string) string { return base64.StdEncoding.EncodeToString([]byte(sent)) },
	"hex":     func(sent string) string { return hex.EncodeToString([]byte(sent)) },
}

// receiver keeps what it is sent, and quotes it in its answer. The first segment of the path says how.
type receiver struct {
	URL      string
	requests record
	alerts   record
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{}
	mux := http.NewServeMux()
	mux.HandleFunc("/refuse/{echo}/", func(w http.ResponseWriter, request *http.Request) {
		http.Error(w, echoes[request.PathValue("echo")](r.read(request)), http.StatusBadRequest)
	})
	mux.HandleFunc("/accept/", func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, r.read(request))
	})
	mux.HandleFunc("/redirect/", func(w http.ResponseWriter, request *http.Request) {
		r.read(request)
		http.Redirect(w, request, "/not-allowed"+request.RequestURI, http.StatusTemporaryRedirect)
	})
	mux.HandleFunc("/hang-up/", func(_ http.ResponseWriter, request *http.Request) {
		r.read(request)
		panic(http.ErrAbortHandler)
	})
	mux.HandleFunc("/alerts/", func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(&r.alerts, request.Body)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// read gives the parts of a request that a person typed. It is short, since Belfry keeps only a reply's start.
func (r *receiver) read(request *http.Request) string {
	body, _ := io.ReadAll(request.Body)
	parts := []string{request.RequestURI}
	for name, values := range request.Header {
		if name == "Authorization" || name == "Cookie" || strings.HasPrefix(name, "X-") {
			parts = append(parts, values...)
		}
	}
	sent := strings.Join(append(parts, string(body)), " ")
	_, _ = fmt.Fprintln(&r.requests, sent)
	return sent
}
