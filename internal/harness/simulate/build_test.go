package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryPatchFitsItsFile(t *testing.T) {
	goRoot, moduleRoot, err := sourceRoots()
	if err != nil {
		t.Fatal(err)
	}
	if err := (overlay{}).apply(filepath.Join(goRoot, "src"), runtimePatches); err != nil {
		t.Errorf("bring runtime.go up to date with this version of Go: %v", err)
	}
	for _, g := range guards {
		if err := (overlay{}).apply(moduleRoot, []patch{g.removal}); err != nil {
			t.Errorf("bring the guard %q in guards.go up to date: %v", g.name, err)
		}
	}
}

func TestAPatchThatDoesNotFitIsRefused(t *testing.T) {
	for _, old := range []string{"a text that is not there", "err"} {
		err := overlay{}.apply(".", []patch{{"build.go", old, ""}})
		if err == nil || !strings.Contains(err.Error(), "build.go") {
			t.Errorf("replacing %q gave %v", old, err)
		}
	}
}
