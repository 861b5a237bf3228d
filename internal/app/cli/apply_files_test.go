package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPruningRefusesAFolderWhoseFilesSeemToBeMissing(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{"jobs/a.yaml", "jobs/more/b.yml", "jobs/notes/README.md", "bare/README.md", "partial/c.yaml", "partial/submodule/"} {
		folder, name := filepath.Split(file)
		err := os.MkdirAll(folder, 0o700)
		if err == nil && name != "" {
			err = os.WriteFile(file, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for paths, blamed := range map[string]string{
		"jobs":           "",
		"jobs jobs/more": "",
		"jobs bare":      "bare",
		"partial":        filepath.Join("partial", "submodule"),
	} {
		if _, err := readJobFiles(strings.Fields(paths), false); err != nil {
			t.Errorf("%s without pruning: %v", paths, err)
		}
		_, err := readJobFiles(strings.Fields(paths), true)
		if blamed == "" && err != nil || blamed != "" && (err == nil || !strings.Contains(err.Error(), "in "+blamed+",")) {
			t.Errorf("pruning by %s gave %v, want it to blame %q", paths, err, blamed)
		}
	}
}
