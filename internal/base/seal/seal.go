// Package seal encrypts the secrets that are kept in SQL, with AES-256-GCM.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

const keySize = 32

// Sealer seals and opens secrets. One without a key refuses both.
type Sealer struct {
	aead     cipher.AEAD
	wrongKey bool
}

// WrongKey stands in for a sealer whose key is not the one that the stored secrets need.
func WrongKey() *Sealer { return &Sealer{wrongKey: true} }

// NewKey makes a random key, in the form that New reads.
func NewKey() string {
	key := make([]byte, keySize)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// New takes 32 bytes in base64, or "" for no key.
func New(key string) (*Sealer, error) {
	if key == "" {
		return &Sealer{}, nil
	}
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(key))
	if err != nil || len(raw) != keySize {
		return nil, errors.New("must be 32 bytes in base64; `openssl rand -base64 32` makes one")
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &Sealer{aead: aead}, nil
}

// Ready says why it cannot seal, if it cannot.
func (s *Sealer) Ready() error {
	switch {
	case s.wrongKey:
		return problem.New(problem.Invalid, "secrets cannot be stored without this installation's key: set BELFRY_SECRET_KEY as the nodes have it")
	case s.aead == nil:
		return problem.New(problem.Invalid, "secrets cannot be stored without a key: make one with `openssl rand -base64 32` and set it as BELFRY_SECRET_KEY on every node")
	}
	return nil
}

// Seal gives text that only the same key opens. It differs on every call.
func (s *Sealer) Seal(plain []byte) (string, error) {
	if err := s.Ready(); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(s.aead.Seal(nil, nil, plain, nil)), nil
}

// Open undoes Seal.
func (s *Sealer) Open(sealed string) ([]byte, error) {
	if s.aead == nil {
		return nil, problem.New(problem.Invalid, "a stored secret cannot be read without its key: set the same BELFRY_SECRET_KEY on every node")
	}
	raw, err := base64.StdEncoding.DecodeString(sealed)
	if err == nil {
		raw, err = s.aead.Open(nil, nil, raw, nil)
	}
	if err != nil {
		return nil, problem.New(problem.Invalid, "a stored secret was sealed with another key: enter it again")
	}
	return raw, nil
}

// Opens reports whether the text was sealed with this key.
func (s *Sealer) Opens(sealed string) bool {
	_, err := s.Open(sealed)
	return err == nil
}
