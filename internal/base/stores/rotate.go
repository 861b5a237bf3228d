package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/internal/base/seal"
)

// Rotation says what RotateKey did.
type Rotation struct {
	Resealed int
	// Unreadable counts the secrets that neither key opens, as after a lost key. They stay as they are.
	Unreadable int
	// AlreadyDone is set if the installation had the new key, with nothing left under the old one.
	AlreadyDone bool
	// KeyFile is where the new key is kept and RetiredKeyFile the old one, if the data folder keeps them.
	KeyFile, RetiredKeyFile string
}

// RotateKey reseals every secret under a new key, and makes that the installation's. It is one
// transaction, so the database is wholly under one key or the other wherever it is cut short.
// record is called in that transaction. If the data folder keeps the key, an empty newKey makes one.
//
// The stores still have the old key afterwards, and are good only for closing.
func (s *Stores) RotateKey(ctx context.Context, newKey string, record func(*gorm.DB, Rotation) error) (done Rotation, err error) {
	if newKey == "" && !s.keyInFolder {
		return done, errors.New("--new-secret-key (BELFRY_NEW_SECRET_KEY): set it to the new key, and keep a copy; `openssl rand -base64 32` makes one")
	}
	newKey = cmp.Or(newKey, seal.NewKey())
	next, err := seal.New(newKey)
	if err != nil {
		return done, fmt.Errorf("--new-secret-key (BELFRY_NEW_SECRET_KEY): %w", err)
	}
	if s.Embedded {
		lock, err := s.lockFolder(ctx)
		if err != nil {
			return done, err
		}
		defer lock.Close()
	}
	if s.keyInFolder {
		if err := s.stageKeyFile(ctx, newKey); err != nil {
			return done, err
		}
	}
	err = s.transact(ctx, func(tx *gorm.DB) (err error) {
		done, err = rotate(tx, s.configured, next)
		if err != nil || done.AlreadyDone {
			return err
		}
		return record(tx, done)
	})
	if errors.Is(err, errWrongOldKey) && s.keyInFolder { // After any other error, the commit may have happened.
		return done, errors.Join(err, os.Remove(filepath.Join(s.folder, stagedKeyFile)))
	}
	if err != nil || !s.keyInFolder {
		return done, err
	}
	done.KeyFile = filepath.Join(s.folder, keyFile)
	done.RetiredKeyFile, err = s.promoteStagedKey(ctx)
	return done, err
}

var errWrongOldKey = errors.New("--secret-key (BELFRY_SECRET_KEY): must be the key that seals this database's secrets now; nothing was changed")

func rotate(tx *gorm.DB, old, next *seal.Sealer) (done Rotation, err error) {
	// This lock waits for every transaction under way, and keeps new ones out. See holdKey.
	check, err := keyCheck(tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}))
	if err != nil {
		return done, err
	}
	if old.Ready() != nil || check != "" && !old.Opens(check) && !next.Opens(check) {
		return done, errWrongOldKey
	}
	r := resealing{tx: tx, old: old, next: next}
	for _, column := range sealedColumns {
		if err := r.column(column); err != nil {
			return done, err
		}
	}
	done = Rotation{Resealed: r.resealed, Unreadable: r.unreadable, AlreadyDone: r.resealed == 0 && next.Opens(check)}
	if check == "" && r.resealed == 0 && r.unreadable > 0 { // An import can come before any server.
		return done, errWrongOldKey
	}
	_, err = recordKey(installation(tx), next)
	return done, err
}
