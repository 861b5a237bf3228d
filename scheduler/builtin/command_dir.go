package builtin

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// workingDirectory gives the directory that a command's dir stands for on this node, if that exists.
// As in a shell, ~ is the home of the node's user, and ~name that of another.
func workingDirectory(dir string) (string, error) {
	if rest, inHome := strings.CutPrefix(dir, "~"); inHome {
		name, below, _ := strings.Cut(rest, "/")
		home, err := homeOf(name)
		if err != nil {
			return "", err
		}
		dir = filepath.Join(home, below)
	}
	_, err := os.Stat(cmp.Or(dir, ".") + "/.") // The dot fails for a file, and for a directory that the node's user may not enter.
	return dir, err
}

func homeOf(name string) (string, error) {
	if home, err := os.UserHomeDir(); name == "" && err == nil {
		return home, nil
	}
	account, err := user.Current() // A service manager may start the node with no HOME.
	if name != "" {
		account, err = user.Lookup(name)
	}
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}
