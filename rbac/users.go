package rbac

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/typed"
)

// User is an account.
type User struct {
	ID           int64
	Name         string
	Roles        []string
	Disabled     bool
	CreatedAt    time.Time
	LastSignInAt time.Time // Zero if never.
	Version      int       // Changes with the roles, the password and the state. An edit takes it back.
}

type userRow struct {
	ID           int64
	Name         string
	FoldedName   string
	PasswordHash string
	Disabled     bool
	CreatedAt    int64 `gorm:"autoCreateTime:false"`
	LastSignInAt int64
	Version      int
}

func (userRow) TableName() string { return "belfry_users" }

func (u userRow) entry(action, detail string) audit.Entry {
	return audit.Entry{
		Action: action, SubjectKind: "user", SubjectID: strconv.FormatInt(u.ID, 10), Subject: u.Name, Detail: detail,
	}
}

// Users lists all users by name.
func (s *Service) Users(ctx context.Context) ([]User, error) {
	return s.findUsers(ctx, s.db(ctx).Order("folded_name"))
}

// User gives the user with an id.
func (s *Service) User(ctx context.Context, id int64) (User, error) {
	return s.findUser(ctx, s.db(ctx).Where("id = ?", id), noSuchUser())
}

// UserNamed gives the user with a name, in any letter case.
func (s *Service) UserNamed(ctx context.Context, name string) (User, error) {
	return s.findUser(ctx, s.db(ctx).Where("folded_name = ?", fold(name)),
		problem.New(problem.NotFound, "there is no user named %q", name))
}

func noSuchUser() error { return problem.New(problem.NotFound, "there is no such user") }

func (s *Service) findUser(ctx context.Context, query *gorm.DB, missing error) (User, error) {
	users, err := s.findUsers(ctx, query)
	if err != nil {
		return User{}, err
	}
	if len(users) == 0 {
		return User{}, missing
	}
	return users[0], nil
}

func (s *Service) findUsers(ctx context.Context, query *gorm.DB) ([]User, error) {
	var rows []userRow
	if err := query.Find(&rows).Error; err != nil {
		return nil, stores.Explain(err)
	}
	rules, err := s.currentPolicy(ctx)
	if err != nil {
		return nil, err
	}
	users := make([]User, len(rows))
	for i, row := range rows {
		roles, err := rules.rolesOf(row.ID)
		if err != nil {
			return nil, err
		}
		users[i] = User{
			ID: row.ID, Name: row.Name, Roles: roles, Disabled: row.Disabled, Version: row.Version,
			CreatedAt: timeOf(row.CreatedAt), LastSignInAt: timeOf(row.LastSignInAt),
		}
	}
	return users, nil
}

// CreateUser adds a user. Its refusals blame the fields username, password and roles.
func (s *Service) CreateUser(ctx context.Context, name, password string, roles ...string) (User, error) {
	row, err := s.newUserRow(ctx, name, password)
	if err != nil {
		return User{}, err
	}
	err = s.change(ctx, func(tx *gorm.DB) error {
		created, err := insertUser(tx, &row, roles)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, created)
	})
	if err != nil {
		return User{}, err
	}
	return s.User(ctx, row.ID)
}

func (s *Service) newUserRow(ctx context.Context, name, password string) (userRow, error) {
	var wrong problem.Fields
	name = typed.Name(&wrong, "username", name)
	checkPassword(&wrong, password)
	if err := wrong.Err(); err != nil {
		return userRow{}, err
	}
	hash, err := s.hasher.hash(ctx, password)
	return userRow{Name: name, FoldedName: fold(name), PasswordHash: hash, CreatedAt: s.now(), Version: 1}, err
}

// insertUser gives the entry for the caller to record, since the first user has no id to act by until then.
func insertUser(tx *gorm.DB, row *userRow, roles []string) (audit.Entry, error) {
	if err := tx.Create(row).Error; stores.IsDuplicate(err) {
		return audit.Entry{}, problem.InField(problem.Conflict, "username", "is already taken")
	} else if err != nil {
		return audit.Entry{}, err
	}
	roles, err := assignRoles(tx, row.ID, roles)
	return row.entry("user.create", strings.Join(roles, ", ")), err
}

// SetRoles replaces a user's roles.
func (s *Service) SetRoles(ctx context.Context, id int64, version int, roles ...string) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		before, err := objectsOf(tx, membership, userSubject(id))
		if err != nil {
			return err
		}
		after, err := assignRoles(tx, id, roles)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, user.entry("user.roles", difference(before, after)))
	})
}

// DisableUser shuts a user out. Their sign-ins and tokens end, and do not come back with EnableUser.
func (s *Service) DisableUser(ctx context.Context, id int64, version int) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		if err := tx.Model(&user).Update("disabled", true).Error; err != nil {
			return err
		}
		for _, table := range []any{&signInRow{}, &tokenRow{}} {
			if err := tx.Where("user_id = ?", id).Delete(table).Error; err != nil {
				return err
			}
		}
		return audit.Record(ctx, tx, user.entry("user.disable", ""))
	})
}

// EnableUser lets a disabled user sign in again.
func (s *Service) EnableUser(ctx context.Context, id int64, version int) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		if err := tx.Model(&user).Update("disabled", false).Error; err != nil {
			return err
		}
		return audit.Record(ctx, tx, user.entry("user.enable", ""))
	})
}

// DeleteUser removes a user with their sign-ins and tokens. The audit trail keeps their name.
func (s *Service) DeleteUser(ctx context.Context, id int64, version int) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		if err := tx.Delete(&user).Error; err != nil {
			return err
		}
		if err := (adapter{tx}).replace(membership, userSubject(id), nil); err != nil {
			return err
		}
		return audit.Record(ctx, tx, user.entry("user.delete", ""))
	})
}

// changeUser runs work on a user, and undoes it if it took away the last enabled admin.
func (s *Service) changeUser(ctx context.Context, id int64, work func(tx *gorm.DB, user userRow) error) error {
	return s.change(ctx, func(tx *gorm.DB) error {
		var user userRow
		if err := tx.Where("id = ?", id).Take(&user).Error; errors.Is(err, gorm.ErrRecordNotFound) {
			return noSuchUser()
		} else if err != nil {
			return err
		}
		hadAdmin, err := hasAdmin(tx)
		if err != nil {
			return err
		}
		if err := work(tx, user); err != nil {
			return err
		}
		stillHasAdmin, err := hasAdmin(tx)
		if err == nil && hadAdmin && !stillHasAdmin {
			return problem.New(problem.Conflict, "%s is the last admin: make someone else an admin first", user.Name)
		}
		return err
	})
}

func hasAdmin(db *gorm.DB) (bool, error) {
	var admins int64
	err := db.Model(&userRow{}).
		Joins("JOIN belfry_policies p ON p.kind = ? AND p.subject = CONCAT(?, id) AND p.object = ?",
			membership, userPrefix, roleSubject(Admin)).
		Where("NOT disabled").Count(&admins).Error
	return admins > 0, err
}
