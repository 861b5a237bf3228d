package rbac

import (
	"context"
	"errors"
	"slices"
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
	ID     int64
	Name   string
	Grants []Grant
	Roles  []string // Those of the grants, for whatever groups.
	// A service account has tokens and no password.
	ServiceAccount bool
	Disabled       bool
	CreatedAt      time.Time
	LastSignInAt   time.Time // Zero if never.
	Identity       *Identity // Nil unless they sign in through the provider.
	Version        int       // Changes with the grants, the password and the state. An edit takes it back.
}

// IsAdmin reports whether the user is one of those of whom the last is protected: an enabled person
// who is an admin of all groups.
func (u User) IsAdmin() bool {
	return !u.Disabled && !u.ServiceAccount && slices.ContainsFunc(u.Grants, Grant.isAdmin)
}

// NewUser is what a user is made from.
type NewUser struct {
	Name           string
	Password       string // Empty for a service account.
	ServiceAccount bool
	Grants         []Grant
}

type userRow struct {
	ID             int64
	Name           string
	FoldedName     string
	PasswordHash   string
	ServiceAccount bool
	Disabled       bool
	CreatedAt      int64 `gorm:"autoCreateTime:false"`
	LastSignInAt   int64
	Version        int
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
		grants, err := rules.grantsOf(row.ID)
		if err != nil {
			return nil, err
		}
		users[i] = User{
			ID: row.ID, Name: row.Name, Grants: slices.Clone(grants), ServiceAccount: row.ServiceAccount, Disabled: row.Disabled, Version: row.Version,
			CreatedAt: timeOf(row.CreatedAt), LastSignInAt: timeOf(row.LastSignInAt),
		}
		for _, grant := range grants {
			users[i].Roles = append(users[i].Roles, grant.Role)
		}
	}
	return users, addIdentities(s.db(ctx), users)
}

// AddUser adds a person or a service account. Its refusals blame the fields username, password and roles.
func (s *Service) AddUser(ctx context.Context, user NewUser) (User, error) {
	row, err := s.newUserRow(ctx, user)
	if err != nil {
		return User{}, err
	}
	err = s.change(ctx, func(tx *gorm.DB) error {
		created, err := insertUser(tx, &row, user.Grants)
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

func (s *Service) newUserRow(ctx context.Context, user NewUser) (row userRow, err error) {
	var wrong problem.Fields
	name := typed.Name(&wrong, "username", user.Name)
	if !user.ServiceAccount {
		checkPassword(&wrong, user.Password)
	} else if user.Password != "" {
		wrong.Add("password", "a service account has no password")
	}
	if err := wrong.Err(); err != nil {
		return userRow{}, err
	}
	row = userRow{Name: name, FoldedName: fold(name), ServiceAccount: user.ServiceAccount, CreatedAt: s.now(), Version: 1}
	if !user.ServiceAccount {
		row.PasswordHash, err = s.hasher.hash(ctx, user.Password)
	}
	return row, err
}

// insertUser gives the entry for the caller to record, since the first user has no id to act by until then.
func insertUser(tx *gorm.DB, row *userRow, grants []Grant) (audit.Entry, error) {
	if err := tx.Create(row).Error; stores.IsDuplicate(err) {
		return audit.Entry{}, problem.InField(problem.Conflict, "username", "is already taken")
	} else if err != nil {
		return audit.Entry{}, err
	}
	grants, err := replaceGrants(tx, row.ID, grants)
	return row.entry("user.create", strings.Join(DescribeGrants(grants), ", ")), err
}

// SetGrants replaces a user's grants. Its refusals blame the field roles.
func (s *Service) SetGrants(ctx context.Context, id int64, version int, grants ...Grant) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		if err := refuseIfManagedByProvider(tx, user); err != nil {
			return err
		}
		return regrant(ctx, tx, user, grants)
	})
}

// regrant replaces a user's grants, and tells the audit trail what changed.
func regrant(ctx context.Context, tx *gorm.DB, user userRow, grants []Grant) error {
	before, err := storedGrants(tx, user.ID)
	if err != nil {
		return err
	}
	after, err := replaceGrants(tx, user.ID, grants)
	if err != nil {
		return err
	}
	return audit.Record(ctx, tx, user.entry("user.roles", difference(DescribeGrants(before), DescribeGrants(after))))
}

// DisableUser shuts a user out. Their sign-ins and tokens end, and do not come back with EnableUser.
func (s *Service) DisableUser(ctx context.Context, id int64, version int) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error { return disable(ctx, tx, user) })
}

func disable(ctx context.Context, tx *gorm.DB, user userRow) error {
	if err := tx.Model(&user).Update("disabled", true).Error; err != nil {
		return err
	}
	for _, table := range []any{&signInRow{}, &tokenRow{}} {
		if err := tx.Where("user_id = ?", user.ID).Delete(table).Error; err != nil {
			return err
		}
	}
	return audit.Record(ctx, tx, user.entry("user.disable", ""))
}

// EnableUser lets a disabled user sign in again.
func (s *Service) EnableUser(ctx context.Context, id int64, version int) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error { return enable(ctx, tx, user) })
}

func enable(ctx context.Context, tx *gorm.DB, user userRow) error {
	if err := tx.Model(&user).Update("disabled", false).Error; err != nil {
		return err
	}
	return audit.Record(ctx, tx, user.entry("user.enable", ""))
}

// DeleteUser removes a user with their sign-ins and tokens. The audit trail keeps their name.
func (s *Service) DeleteUser(ctx context.Context, id int64, version int) error {
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		if err := tx.Delete(&user).Error; err != nil {
			return err
		}
		if err := removeGrants(tx, id); err != nil {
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

// hasAdmin reports whether User.IsAdmin holds for anyone.
func hasAdmin(db *gorm.DB) (bool, error) {
	var admins int64
	err := db.Model(&userRow{}).
		Joins("JOIN belfry_policies p ON p.kind = ? AND p.subject = CONCAT(?, id) AND p.object = ?",
			membership, userPrefix, roleSubject(Admin)).
		Where("NOT disabled AND NOT service_account").Count(&admins).Error
	return admins > 0, err
}
