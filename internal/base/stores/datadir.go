package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	openLock  = "open.lock"
	serveLock = "serve.lock"
	lockRetry = 20 * time.Millisecond
)

func (s *Stores) openEmbedded(ctx context.Context, cfg Config) error {
	if err := s.openDataDir(ctx, cfg); err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	s.startEmbeddedRedis()
	return s.joinInstallation(ctx, "embedded", 0)
}

func (s *Stores) openDataDir(ctx context.Context, cfg Config) (err error) {
	dir, err := filepath.Abs(cmp.Or(cfg.DataDir, "belfry-data"))
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); cfg.Existing && err != nil {
		return fmt.Errorf("%w; name the nodes' folder, or their stores with --mysql and --redis", err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}

	// One-shot commands open the folder too, perhaps at the same moment.
	opening := flock.New(filepath.Join(dir, openLock))
	if _, err := opening.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opening.Close()) }()

	// A server keeps this lock. A one-shot command tries it only to learn whether a server is running.
	serving := flock.New(filepath.Join(dir, serveLock))
	alone, err := serving.TryLock()
	switch {
	case err != nil:
		return err
	case !cfg.Serve:
		defer func() { err = errors.Join(err, serving.Close()) }()
	case alone:
		s.onClose(serving.Close)
	default:
		return fmt.Errorf("another server is already using %s; stop it first, also to upgrade it; several nodes need --mysql and --redis", dir)
	}
	database := filepath.Join(dir, "belfry.db")
	if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		s.Made = database
	}
	if err := s.openSQLite(ctx, database, !alone); err != nil {
		return err
	}
	s.folder, s.keyInFolder = dir, cfg.SecretKey == ""
	if s.keyInFolder {
		s.Sealer, err = s.loadKeyFile(ctx)
	}
	return err
}

// lockFolder refuses while a server is running, and makes every process that opens the folder wait.
func (s *Stores) lockFolder(ctx context.Context) (io.Closer, error) {
	opening := flock.New(filepath.Join(s.folder, openLock))
	if _, err := opening.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	serving := flock.New(filepath.Join(s.folder, serveLock))
	alone, err := serving.TryLock()
	if err == nil && !alone {
		err = fmt.Errorf("a server is using %s: stop it first", s.folder)
	}
	if err := errors.Join(err, serving.Close()); err != nil {
		return nil, errors.Join(err, opening.Close())
	}
	return opening, nil
}
