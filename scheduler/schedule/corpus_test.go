package schedule

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// The corpus holds answers from Quartz, Spring and cronsim, one JSON case a line. To check the parser
// against it, set BELFRY_CRON_CORPUS to a folder of such .jsonl files.
func TestCorpus(t *testing.T) {
	folder := os.Getenv("BELFRY_CRON_CORPUS")
	if folder == "" {
		t.Skip("BELFRY_CRON_CORPUS names no folder of cases")
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no .jsonl files in %s: %v", folder, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for line := range bytes.Lines(data) {
				checkCorpusCase(t, line)
			}
		})
	}
}

func checkCorpusCase(t *testing.T, line []byte) {
	t.Helper()
	var c struct {
		Dialect    Dialect
		Expr, Zone string
		After      time.Time
		Next       []time.Time
		Invalid    bool
	}
	if err := json.Unmarshal(line, &c); err != nil {
		t.Fatal(err)
	}
	s, err := Parse(Spec{Kind: Cron, Cron: c.Expr, Dialect: c.Dialect, Zone: c.Zone})
	if (err != nil) != c.Invalid {
		t.Errorf("%s gave the error %v", line, err)
	}
	if err != nil || c.Invalid {
		return
	}
	if got := s.Upcoming(c.After, 5); !slices.EqualFunc(got, c.Next, time.Time.Equal) {
		t.Errorf("%s gave %v", line, got)
		return
	}
	for i, due := range c.Next {
		if got := s.Count(c.After, due); got != int64(i+1) {
			t.Errorf("%s counted %d through %v", line, got, due)
		}
		if got, _ := s.Previous(due); i > 0 && !got.Equal(c.Next[i-1]) {
			t.Errorf("%s gave %v before %v", line, got, due)
		}
	}
}
