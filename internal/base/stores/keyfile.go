package stores

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/belfry/belfry/internal/base/seal"
)

// With no key set, the embedded stores keep one in the data folder. A file and a database cannot
// change in one step, so a rotation stages its key on disk, commits, and then promotes the key.
// Whoever opens the folder next finishes a rotation that was cut short after its commit.
// Everything here runs under the folder's open.lock.

const (
	keyFile       = "secret.key"
	stagedKeyFile = "secret.key.new"
)

// loadKeyFile reads the folder's key, and makes one if there is none.
func (s *Stores) loadKeyFile(ctx context.Context) (*seal.Sealer, error) {
	if _, err := s.promoteStagedKey(ctx); err != nil {
		return nil, err
	}
	path := filepath.Join(s.folder, keyFile)
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key = []byte(seal.NewKey())
		err = writeKey(path, string(key))
	}
	if err != nil {
		return nil, err
	}
	sealer, err := seal.New(string(key))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return sealer, nil
}

// stageKeyFile reads the present key again first, since another rotation may have come between.
func (s *Stores) stageKeyFile(ctx context.Context, newKey string) (err error) {
	s.configured, err = s.loadKeyFile(ctx)
	if err != nil {
		return err
	}
	return writeKey(filepath.Join(s.folder, stagedKeyFile), newKey)
}

// promoteStagedKey makes a staged key the folder's, if the database has it. It keeps the old key,
// which earlier backups need, and returns where.
func (s *Stores) promoteStagedKey(ctx context.Context) (retiredPath string, err error) {
	stagedPath, path := filepath.Join(s.folder, stagedKeyFile), filepath.Join(s.folder, keyFile)
	stagedKey, err := os.ReadFile(stagedPath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	staged, err := seal.New(string(stagedKey))
	if err != nil {
		return "", fmt.Errorf("%s: %w", stagedPath, err)
	}
	check, err := keyCheck(s.DB.WithContext(ctx))
	if err != nil || !staged.Opens(check) {
		return "", err
	}
	oldKey, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(oldKey, stagedKey) {
		retiredPath = path + ".until-" + time.Now().UTC().Format("20060102T150405.000Z")
		err = writeKey(retiredPath, string(oldKey))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return retiredPath, atomic.ReplaceFile(stagedPath, path)
}

// writeKey makes a file that its owner alone can read, and that outlasts a power cut.
func writeKey(path, key string) error {
	if err := atomic.WriteFile(path, strings.NewReader(strings.TrimSpace(key)+"\n")); err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // It cannot sync a folder, and has written the new name through.
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
