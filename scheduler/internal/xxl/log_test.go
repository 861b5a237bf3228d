package xxl

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestShorteningSplitsNoEscapeAndCountsWhatItLeavesOut(t *testing.T) {
	text := "first\n" + strings.Repeat("<\"é\\n\t\n", 40) + "last\n"
	encoded, _ := json.Marshal(logReply{Data: &logPage{To: 42, Text: text}})
	for size := 12; size < 700; size++ {
		shortened, leftOut, err := shorten(bufio.NewReader(strings.NewReader(string(encoded))), size, size)
		var reply logReply
		if err != nil || json.Unmarshal(shortened, &reply) != nil {
			t.Fatalf("at %d: %v: %s", size, err, shortened)
		}
		got := reply.Data.Text
		isWhole := got == text && leftOut == 0
		if isWhole == strings.Contains(got, "left out") || strings.Count(got, "\n")+leftOut != 42 || len(got) > 3*size+100 ||
			!strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n") {
			t.Fatalf("at %d: %d lines were left out of %q", size, leftOut, got)
		}
	}
}

func TestAHugeLogKeepsItsStartAndItsEnd(t *testing.T) {
	const lines = 2500
	filler := strings.Repeat("x", 10_000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked logRequest
		_ = json.NewDecoder(r.Body).Decode(&asked)
		fmt.Fprint(w, `{"code": 200, "data": {"logContent": "`)
		for number := asked.From; number <= lines; number++ {
			fmt.Fprintf(w, `%s line %d\n`, filler, number)
		}
		fmt.Fprintf(w, `", "toLineNum": %d}}`, lines)
	}))
	defer server.Close()
	networks, _ := ParseNetworks([]string{"127.0.0.1"})
	reader := LogReader{Executor: Executor{Client: NewClient(networks, nil), Address: server.URL}}
	text, err := reader.Next(t.Context())
	if err != nil || len(text) > keptHead+2*keptTail+100 || !strings.HasPrefix(text, filler+" line 1\n") ||
		!strings.HasSuffix(text, " line 2500\n") || !strings.Contains(text, "lines left out") {
		t.Fatalf("got %d bytes, and %v", len(text), err)
	}
	if text, err = reader.Next(t.Context()); text != "" || err != nil || !reader.Complete() {
		t.Errorf("then got %.100q, and %v", text, err)
	}
}
