package rbac

import (
	"context"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
)

// AnyVersion makes an edit of a user or role apply to whatever is there. With any other version, the
// edit is refused unless that is still the stored one.
const AnyVersion = 0

func isStale(seen, stored int) bool { return seen != AnyVersion && seen != stored }

// stampVersion gives a changed user or role the version of the policies, which every change advances.
// A count of its own would start again when a role is deleted and made anew, and let a stale edit in.
func stampVersion(tx *gorm.DB, row any) error {
	return tx.Model(row).Update("version", gorm.Expr("(SELECT p.version FROM belfry_policy_version p WHERE p.id = 1)")).Error
}

// editUser is changeUser for a change to the account itself, which makes earlier edits stale.
func (s *Service) editUser(ctx context.Context, id int64, version int, work func(tx *gorm.DB, user userRow) error) error {
	return s.changeUser(ctx, id, func(tx *gorm.DB, user userRow) error {
		if isStale(version, user.Version) {
			return problem.New(problem.Conflict, "someone else has changed “%s” meanwhile, so nothing was done", user.Name)
		}
		if err := stampVersion(tx, &user); err != nil {
			return err
		}
		return work(tx, user)
	})
}

func (r roleRow) refuseIfStale(version int) error {
	if isStale(version, r.Version) {
		return problem.New(problem.Conflict, "someone else has changed “%s” meanwhile, so nothing was done", r.Name)
	}
	return nil
}
