package builtin_test

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belfry/belfry/scheduler/jobtest"
)

func TestACommandRunsInAHomeDirectory(t *testing.T) {
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, "logs"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for dir, want := range map[string]string{"~": home, "~/logs": home + "/logs", "~" + account.Username: account.HomeDir} {
		if result := jobtest.Run(t, declare(t, shell(dir, `test . -ef "`+want+`"`)), any(struct{}{})); result.Err != nil {
			t.Errorf("%s is not %s: %v", dir, want, result.Err)
		}
	}
	for dir, want := range map[string]string{"~no-such-user": "user: unknown user no-such-user", "/dev/null": "stat /dev/null/.: not a directory"} {
		result := jobtest.Run(t, declare(t, shell(dir, "true")), any(struct{}{}))
		if result.Err == nil || !strings.Contains(result.Err.Error(), "working directory: "+want) {
			t.Errorf("got %v", result.Err)
		}
	}
}
