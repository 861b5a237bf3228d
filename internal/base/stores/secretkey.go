package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
)

// An installation has one secret key. The first server that has a key seals a few words with it,
// the key check, and every process after that tries to open them.

const keyCheckWords = "belfry"

// checkKey refuses a server whose key is not the installation's. A one-shot command goes on, but
// can seal nothing.
func (s *Stores) checkKey(ctx context.Context, serve bool) error {
	fits, err := s.keyFits(s.DB.WithContext(ctx), serve)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the database: %w", err)
	case fits:
		return nil
	case !serve:
		s.Sealer = seal.WrongKey()
		return nil
	}
	remedy := "set it to the key that the other nodes have, or had"
	if s.Embedded {
		remedy = "set it to that key, or leave it unset and put that key's secret.key back in the data folder"
	}
	return fmt.Errorf("--secret-key (BELFRY_SECRET_KEY): this database seals its secrets with a key that this node does not have: %s. "+
		"If that key is lost, stop every node and run `belfry key adopt` with a new one", remedy)
}

func (s *Stores) keyFits(db *gorm.DB, serve bool) (bool, error) {
	check, err := keyCheck(db)
	if err != nil || s.opens(check) {
		return true, err
	}
	secrets, err := sealed(db, 1)
	switch {
	case err != nil:
		return false, err
	case len(secrets) > 0 && !s.opens(cmp.Or(check, secrets[0].Text)): // An import can come before any server.
		return false, nil
	case s.Sealer.Ready() != nil: // It has no key, and none is needed yet.
		return true, nil
	case !serve:
		return check == "", nil
	case check != "" && !s.Embedded: // Nothing is sealed yet, but other nodes would seal with another key.
		return false, nil
	}
	if recorded, err := recordKey(installation(db).Where("key_check = ?", check), s.Sealer); recorded || err != nil {
		return recorded, err
	}
	return s.keyFits(db, serve) // Another node was first.
}

// ErrKeyChanged refuses a process that started before the installation was given another key.
var ErrKeyChanged = problem.New(problem.Unavailable, "the secret key has been changed: start this process again with the new BELFRY_SECRET_KEY")

// holdKey keeps the key from changing until the transaction ends, and refuses if it already has.
// So a node that was frozen or cut off through a rotation stores nothing afterwards: no text under
// the old key, and no failure to open text under the new one. The freezes' revision is in the same
// row, so that holding it too costs nothing.
func (s *Stores) holdKey(tx *gorm.DB) (freezeRevision int64, err error) {
	query := "SELECT key_check, freeze_revision FROM belfry_installation WHERE id = 1"
	if !s.Embedded { // In SQLite, a transaction has the whole database to itself.
		query += " LOCK IN SHARE MODE"
	}
	var check string
	if err := tx.Statement.ConnPool.QueryRowContext(tx.Statement.Context, query).Scan(&check, &freezeRevision); err != nil {
		return 0, err
	}
	return freezeRevision, s.refuseOtherKey(check)
}

func (s *Stores) refuseOtherKey(check string) error {
	if check != "" && s.Sealer.Ready() == nil && !s.opens(check) {
		return ErrKeyChanged
	}
	return nil
}

func keyCheck(db *gorm.DB) (check string, err error) {
	err = installation(db).Select("key_check").Scan(&check).Error
	return check, err
}

func installation(db *gorm.DB) *gorm.DB { return db.Table("belfry_installation").Where("id = 1") }

func (s *Stores) opens(text string) bool { return s.Sealer.Opens(text) }

func recordKey(row *gorm.DB, key *seal.Sealer) (bool, error) {
	check, err := key.Seal([]byte(keyCheckWords))
	if err != nil {
		return false, err
	}
	updated := row.Update("key_check", check)
	return updated.RowsAffected > 0, updated.Error
}

// AdoptKey makes the configured key the installation's, and returns the secrets that it cannot
// open. They stay as they are, so that what needs one fails and does not run without it, and so
// that adopting the old key again brings them back.
func (s *Stores) AdoptKey(tx *gorm.DB) ([]Sealed, error) {
	if s.configured.Ready() != nil {
		return nil, errors.New("--secret-key (BELFRY_SECRET_KEY): set it to the key to adopt; `openssl rand -base64 32` makes one")
	}
	s.Sealer = s.configured
	if _, err := recordKey(installation(tx), s.Sealer); err != nil {
		return nil, err
	}
	secrets, err := sealed(tx, -1)
	return slices.DeleteFunc(secrets, func(secret Sealed) bool { return secret.Holder == "" || s.opens(secret.Text) }), err
}
