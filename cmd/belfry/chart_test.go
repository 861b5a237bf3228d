//go:build integration

package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// inFile gives the group of each match of a pattern in a file of the repository. There must be some.
func (s *shell) inFile(name, pattern string) (found []string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join("../..", name))
	s.must(err)
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(string(text), -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		s.Fatalf("nothing in %s matches %s", name, pattern)
	}
	return found
}

func (s *shell) hasSettings(help string, names ...string) {
	s.Helper()
	known := regexp.MustCompile(`--[a-z-]+|BELFRY_\w+`).FindAllString(help, -1)
	for _, name := range names {
		if !slices.Contains(known, name) {
			s.Errorf("the command has no setting %s", name)
		}
	}
}

const (
	chartValues    = "charts/belfry/values.yaml"
	chartTemplates = "charts/belfry/templates/"
)

func TestTheChartAndTheImageFitTheBinary(t *testing.T) {
	s := newShell(t)
	helpOf := map[string]string{"serve": s.run("", "serve", "--help"), "worker": s.run("", "worker", "--help")}
	for _, template := range []string{chartTemplates + "nodes.yaml", chartTemplates + "workers.yaml"} {
		help := helpOf[s.inFile(template, `args:\s+- (\w+)`)[0]]
		s.hasSettings(help, s.inFile(template, `(--[a-z-]+|BELFRY_\w+)`)...)
		for _, grace := range s.inFile(chartValues, `^  grace: (\w+)`) {
			s.wants(help, "--grace="+grace+" ")
		}
		for _, key := range s.inFile(chartValues, `config:\s+([a-z-]+):`) {
			s.hasSettings(help, "--"+key)
		}
	}
	for _, key := range strings.Fields(strings.Join(s.inFile(chartTemplates+"config.yaml", `Keys := list (.*) }}`), " ")) {
		s.hasSettings(helpOf["serve"]+helpOf["worker"], "--"+strings.Trim(key, `"`))
	}
	s.hasSettings(helpOf[s.inFile("Dockerfile", `^CMD \["(\w+)"\]`)[0]], s.inFile("Dockerfile", `(BELFRY_\w+)`)...)

	node := s.serve("--base-path", "/jobs")
	probes := slices.Concat(s.inFile(chartTemplates+"nodes.yaml", `basePath }}(/\w+)`), s.inFile(chartValues, `readinessPath: (\S+)`))
	for _, path := range probes {
		if status := node.status("GET", path, ""); status != http.StatusOK {
			t.Errorf("the probe %s gets %d", path, status)
		}
	}
}

func TestTheChartAndTheImageAgree(t *testing.T) {
	s := newShell(t)
	for what, values := range map[string][]string{
		"the port": slices.Concat(
			s.inFile("Dockerfile", `(?:LISTEN=:|EXPOSE )(\d+)`), s.inFile(chartTemplates+"nodes.yaml", `(?:listen=:|containerPort: )(\d+)`),
			s.inFile(chartTemplates+"service.yaml", `port: (\d+)`), s.inFile(chartTemplates+"workers.yaml", `nodes:(\d+)`)),
		"the user":       slices.Concat(s.inFile("Dockerfile", `(?:USER|--uid) ([1-9]\d*)`), s.inFile(chartTemplates+"_helpers.tpl", `runAsUser: (\d+)`)),
		"Go's version":   slices.Concat(s.inFile("Dockerfile", `golang:([\d.]+)`), s.inFile("go.mod", `^go (\d+\.\d+)`)),
		"the module":     slices.Concat(s.inFile("Dockerfile", `-X (\S+)/internal/app/node\.`), s.inFile("go.mod", `^module (\S+)`)),
		"the linked var": slices.Concat(s.inFile("Dockerfile", `/node\.(\w+)=`), s.inFile("internal/app/node/version.go", `^var (\w+) string`)),
	} {
		if len(slices.Compact(slices.Clone(values))) != 1 {
			t.Errorf("they differ on %s: %q", what, values)
		}
	}
}
