package docs_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheArchitecturePageNamesCodeThatExists(t *testing.T) {
	_, page, _ := strings.Cut(read(t, "architecture.md"), "## One run, from timer to outcome")
	page, _, _ = strings.Cut(page, "## Where a change goes")
	// A name is a package of the engine, followed by a function, a type, or a type and its method.
	names := regexp.MustCompile("`([a-z]+)\\.([A-Z]\\w+)(?:\\.(\\w+))?`").FindAllStringSubmatch(page, -1)
	if len(names) == 0 {
		t.Fatal("the page names no code")
	}
	for _, name := range names {
		var source strings.Builder
		for _, path := range files(t, "../scheduler/internal/"+name[1]+"/*.go") {
			source.WriteString(read(t, path))
		}
		declaration := `(?m)^(func|type) ` + name[2] + `\b`
		if method := name[3]; method != "" {
			declaration = `(?m)^func \(\w+ \*?` + name[2] + `\) ` + method + `\(`
		}
		if !regexp.MustCompile(declaration).MatchString(source.String()) {
			t.Errorf("architecture.md names %s, which the code does not have", name[0])
		}
	}
}
