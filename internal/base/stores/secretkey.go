package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/seal"
)

// An installation has one secret key. The first server that has a key seals a few words with it,
// the key check, and every process after that tries to open them.

const keyCheckWords = "belfry"

// sealedColumns are where secrets rest.
var sealedColumns = []struct{ holder, table, column, only string }{
	{"job", "belfry_jobs", "secrets", "deleted_in = 0"},
	{"deleted job", "belfry_jobs", "secrets", "deleted_in <> 0"}, // It can be undeleted.
	{"agent", "belfry_agents", "api_key", ""},
	{"alert channel", "belfry_alert_channels", "credentials", ""},
}

// Sealed is a stored secret, and what it belongs to.
type Sealed struct{ Holder, ID, Name, Text string }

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
	var check string
	if err := installation(db).Select("key_check").Scan(&check).Error; err != nil || s.opens(check) {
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
	if recorded, err := s.recordKey(installation(db).Where("key_check = ?", check)); recorded || err != nil {
		return recorded, err
	}
	return s.keyFits(db, serve) // Another node was first.
}

func installation(db *gorm.DB) *gorm.DB { return db.Table("belfry_installation").Where("id = 1") }

func (s *Stores) opens(text string) bool {
	_, err := s.Sealer.Open(text)
	return err == nil
}

func (s *Stores) recordKey(row *gorm.DB) (bool, error) {
	check, err := s.Sealer.Seal([]byte(keyCheckWords))
	if err != nil {
		return false, err
	}
	updated := row.Update("key_check", check)
	return updated.RowsAffected > 0, updated.Error
}

// sealed reads at most limit secrets of each kind, or all for -1.
func sealed(db *gorm.DB, limit int) (all []Sealed, err error) {
	for _, c := range sealedColumns {
		var found []Sealed
		err := db.Table(c.table).Select("? AS holder, id, name, "+c.column+" AS text", c.holder).
			Where(c.column + " <> ''").Where(c.only).Limit(limit).Scan(&found).Error
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// AdoptKey makes the configured key the installation's, and returns the secrets that it cannot
// open. They stay as they are, so that what needs one fails and does not run without it, and so
// that adopting the old key again brings them back.
func (s *Stores) AdoptKey(tx *gorm.DB) ([]Sealed, error) {
	if s.configured.Ready() != nil {
		return nil, errors.New("--secret-key (BELFRY_SECRET_KEY): set it to the key to adopt; `openssl rand -base64 32` makes one")
	}
	s.Sealer = s.configured
	if _, err := s.recordKey(installation(tx)); err != nil {
		return nil, err
	}
	secrets, err := sealed(tx, -1)
	return slices.DeleteFunc(secrets, func(secret Sealed) bool { return s.opens(secret.Text) }), err
}
