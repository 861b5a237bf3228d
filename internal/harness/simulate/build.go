package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const episodePackage = "./internal/harness/simulate/episode"

// patch replaces a text that a file has exactly once. Only the compiler sees the result.
type patch struct{ file, old, new string }

// overlay holds the patched texts of files, by their paths.
type overlay map[string]string

func (o overlay) apply(root string, patches []patch) error {
	for _, p := range patches {
		path := filepath.Join(root, p.file)
		if _, read := o[path]; !read {
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			o[path] = string(text)
		}
		if count := strings.Count(o[path], p.old); count != 1 {
			return fmt.Errorf("%s has %q %d times, and the patch needs it once", p.file, p.old, count)
		}
		o[path] = strings.Replace(o[path], p.old, p.new, 1)
	}
	return nil
}

// write stores the overlay in a folder, and returns the file that the go command's -overlay takes.
func (o overlay) write(dir string) (string, error) {
	replace := map[string]string{}
	for path, text := range o {
		copied := filepath.Join(dir, fmt.Sprint(len(replace), "-", filepath.Base(path)))
		if err := os.WriteFile(copied, []byte(text), 0o600); err != nil {
			return "", err
		}
		replace[path] = copied
	}
	encoded, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	index := filepath.Join(dir, "overlay.json")
	return index, os.WriteFile(index, encoded, 0o600)
}

// sourceRoots returns the folders of Go itself and of this module.
func sourceRoots() (goRoot, moduleRoot string, err error) {
	output, err := exec.Command("go", "env", "GOROOT", "GOMOD").Output()
	if err != nil {
		return "", "", fmt.Errorf("asking go for its folders: %w", err)
	}
	goRoot, goMod, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return goRoot, filepath.Dir(goMod), nil
}

// build compiles the program that runs one episode, with some patches to Belfry's own code, and returns its path.
func build(ctx context.Context, dir string, productPatches []patch) (string, error) {
	goRoot, moduleRoot, err := sourceRoots()
	if err != nil {
		return "", err
	}
	// The go command refuses to overlay a toolchain that it has downloaded, unless it is reached by another path.
	linkedRoot := filepath.Join(dir, "goroot")
	if err := os.Symlink(goRoot, linkedRoot); err != nil && !os.IsExist(err) {
		return "", err
	}
	files := overlay{}
	if err := files.apply(filepath.Join(linkedRoot, "src"), runtimePatches); err != nil {
		return "", fmt.Errorf("the simulation does not know the runtime of %s, so bring internal/harness/simulate/runtime.go up to date: %w", runtime.Version(), err)
	}
	if err := files.apply(moduleRoot, productPatches); err != nil {
		return "", fmt.Errorf("a guard has moved, so bring internal/harness/simulate/guards.go up to date: %w", err)
	}
	index, err := files.write(dir)
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, "episode.test")
	compile := exec.CommandContext(ctx, filepath.Join(linkedRoot, "bin", "go"),
		"test", "-c", "-vet=off", "-trimpath", "-ldflags=-w", "-tags=simulation", "-overlay", index, "-o", program, episodePackage)
	compile.Dir, compile.Env = moduleRoot, append(os.Environ(), "GOROOT="+linkedRoot)
	if output, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the episode: %w\n%s", err, output)
	}
	return program, nil
}
