package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/belfry/belfry/scheduler/transfer"
)

// jobFiles gathers the files that some paths stand for.
type jobFiles struct {
	files []transfer.File
	seen  map[string]bool // Files and folders, by their real paths.
	size  int64
	// hollow are the folders that look as if their files are missing: one that was named and has no
	// YAML file, or one under it that has nothing at all, like a submodule that was not checked out.
	hollow []string
	met    int // Counts the files that were read, and the paths that were passed over as read before.
}

// readJobFiles fails for whatever it cannot read, since the jobs of a file that it passed over could be pruned.
func readJobFiles(paths []string, prune bool) ([]transfer.File, error) {
	found := jobFiles{seen: map[string]bool{}}
	for _, path := range paths {
		metBefore := found.met
		if err := found.add(path); err != nil {
			return nil, err
		}
		if found.met == metBefore {
			found.hollow = append(found.hollow, path)
		}
	}
	if len(found.files) == 0 {
		return nil, fmt.Errorf("there is no .yaml or .yml file in %s", strings.Join(paths, ", "))
	}
	if prune && len(found.hollow) > 0 {
		return nil, fmt.Errorf("nothing was changed: there is no .yaml or .yml file in %s, so --prune could delete jobs whose files are only missing; "+
			"fill that folder, or remove it", found.hollow[0])
	}
	return found.files, nil
}

func (f *jobFiles) add(path string) error {
	if path == "-" {
		return f.read("stdin", os.Stdin)
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	// A pipe, such as a shell's <(…), has no real path.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		target, _ = filepath.Abs(target)
		if f.seen[target] {
			f.met++
			return nil
		}
		f.seen[target] = true
	}
	if isFolder(path) {
		return f.addFolder(path)
	}
	return f.read(shownPath(path), source)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// mayBeFolder also holds for a link that leads nowhere, as to a folder that was not checked out.
func mayBeFolder(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.IsDir()
}

// addFolder passes over hidden names, such as .git and .github.
func (f *jobFiles) addFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if len(entries) == 0 {
		f.hollow = append(f.hollow, folder)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name()
		path := filepath.Join(folder, name)
		isYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
		if !strings.HasPrefix(name, ".") && (isYAML || mayBeFolder(path)) {
			err = f.add(path)
		}
	}
	return err
}

func (f *jobFiles) read(name string, source io.Reader) error {
	content, err := io.ReadAll(io.LimitReader(source, transfer.MaxBytes-f.size+1))
	f.size += int64(len(content))
	switch {
	case err != nil:
		return err
	case f.size > transfer.MaxBytes:
		return transfer.FilesTooLarge()
	case !utf8.Valid(content): // Sending it as JSON would quietly replace the bytes.
		return fmt.Errorf("%s: the file is not UTF-8 text", name)
	}
	f.met++
	f.files = append(f.files, transfer.File{Name: name, Content: string(content)})
	return nil
}

// shownPath names a file the same in every checkout, if it is under the working folder.
func shownPath(path string) string {
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}
