package rbac

import (
	"context"
	"time"
)

// CreateUser is AddUser for a person whose roles are for all groups.
func (s *Service) CreateUser(ctx context.Context, name, password string, roles ...string) (User, error) {
	return s.AddUser(ctx, NewUser{Name: name, Password: password, Grants: ForAllGroups(roles...)})
}

// SetRoles is SetGrants with roles for all groups.
func (s *Service) SetRoles(ctx context.Context, id int64, version int, roles ...string) error {
	return s.SetGrants(ctx, id, version, ForAllGroups(roles...)...)
}

// CreateToken is IssueToken for a token that is as wide as its user.
func (s *Service) CreateToken(ctx context.Context, userID int64, name string, lifetime time.Duration) (string, error) {
	_, secret, err := s.IssueToken(ctx, NewToken{UserID: userID, Name: name, Lifetime: lifetime})
	return secret, err
}
