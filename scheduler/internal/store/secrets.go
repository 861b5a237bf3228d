package store

import "github.com/belfry/belfry/internal/base/typed"

// Secret is a row of secrets: a value that jobs refer to by name, and who may be given it.
type Secret struct {
	ID             ID
	Name           string
	FoldedName     string
	Value          string   // Sealed.
	SendTo         []string `gorm:"serializer:json"`
	Handlers       []string `gorm:"serializer:json"`
	Groups         []string `gorm:"serializer:json;column:job_groups"`
	Version        int
	ValueChangedBy string
	ValueChangedAt int64
	CreatedAt      int64 `gorm:"autoCreateTime:false"`
	UpdatedAt      int64 `gorm:"autoUpdateTime:false"`
}

// Secrets returns every named secret, by name.
func (s *Session) Secrets() ([]Secret, error) { return all[Secret](s.db.Order("folded_name")) }

// Secret returns a named secret, or nil.
func (s *Session) Secret(id ID) (*Secret, error) { return first[Secret](s.db.Where("id = ?", id)) }

// SecretNamed returns the secret that has a name in any letter case, or nil.
func (s *Session) SecretNamed(name string) (*Secret, error) {
	return first[Secret](s.db.Where("folded_name = ?", typed.Fold(name)))
}

// SaveSecret writes a secret whole, and gives a new one its id. The caller holds the revision.
func (s *Session) SaveSecret(secret *Secret) error { return failure(s.db.Save(secret)) }

// DeleteSecret deletes a named secret.
func (s *Session) DeleteSecret(id ID) error {
	return failure(s.db.Where("id = ?", id).Delete(&Secret{}))
}

// JobsThatMayUseSecrets returns the next jobs after an id whose params are templates, and either
// show a reference to a named secret or have sealed parts that could hold one.
func (s *Session) JobsThatMayUseSecrets(after ID) ([]Job, error) {
	query := s.db.Where("id > ? AND deleted_in = 0 AND INSTR(policy, ?) > 0", after, `"templates":true`).
		Where("INSTR(params, ?) > 0 OR secrets <> ''", "${secret:")
	return all[Job](query.Order("id").Limit(BatchSize))
}
