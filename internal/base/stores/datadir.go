package stores

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/belfry/belfry/internal/base/seal"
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
	opening := flock.New(filepath.Join(dir, "open.lock"))
	if _, err := opening.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opening.Close()) }()

	// A server keeps this lock. A one-shot command tries it only to learn whether a server is running.
	serving := flock.New(filepath.Join(dir, "serve.lock"))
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
	if cfg.SecretKey == "" {
		if s.Sealer, err = sealerFromFile(filepath.Join(dir, "secret.key")); err != nil {
			return err
		}
	}
	database := filepath.Join(dir, "belfry.db")
	if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		s.Made = database
	}
	return s.openSQLite(ctx, database, !alone)
}

func sealerFromFile(path string) (*seal.Sealer, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key = []byte(seal.NewKey() + "\n")
		err = atomic.WriteFile(path, bytes.NewReader(key)) // Readable by its owner alone.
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
