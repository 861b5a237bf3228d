package rbac

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/typed"
)

// MaxGroups is how many groups a grant or a token may name.
const MaxGroups = 1000

// Grant gives a role for some job groups, or for all if it names none.
type Grant struct {
	Role   string
	Groups []string
}

// ForAllGroups grants each of the roles for all groups.
func ForAllGroups(roles ...string) []Grant {
	grants := make([]Grant, len(roles))
	for i, role := range roles {
		grants[i].Role = role
	}
	return grants
}

// String gives "editor" for all groups, and "editor (growth, payments)" for some.
func (g Grant) String() string {
	if len(g.Groups) == 0 {
		return g.Role
	}
	return g.Role + " (" + strings.Join(g.Groups, ", ") + ")"
}

// DescribeGrants gives the String of each grant.
func DescribeGrants(grants []Grant) []string {
	described := make([]string, len(grants))
	for i, grant := range grants {
		described[i] = grant.String()
	}
	return described
}

func (g Grant) equal(other Grant) bool {
	return g.Role == other.Role && slices.Equal(g.Groups, other.Groups)
}

func (g Grant) isAdmin() bool { return g.Role == Admin && len(g.Groups) == 0 }

// namedOrAll reads a list of groups in which none stands for all.
func namedOrAll(groups []string) authority.Groups {
	if len(groups) == 0 {
		return authority.AllGroups()
	}
	return authority.GroupsNamed(groups...)
}

// mergeGrants gives one grant for each role, in the order of their names.
func mergeGrants(grants []Grant) []Grant {
	named, forAll := map[string][]string{}, map[string]bool{}
	for _, grant := range grants {
		named[grant.Role] = append(named[grant.Role], grant.Groups...)
		forAll[grant.Role] = forAll[grant.Role] || len(grant.Groups) == 0
	}
	merged := ForAllGroups(slices.Sorted(maps.Keys(named))...)
	for i, grant := range merged {
		if !forAll[grant.Role] {
			merged[i].Groups = authority.GroupsNamed(named[grant.Role]...).Names()
		}
	}
	return merged
}

func checkGroups(wrong *problem.Fields, field string, groups []string) {
	if len(groups) > MaxGroups {
		wrong.Add(field, "must name at most %d groups", MaxGroups)
		return
	}
	for _, group := range groups {
		if strings.TrimSpace(group) == "*" {
			wrong.Add(field, "must not name the group *: for all groups, name none")
			return
		}
		var faults problem.Fields
		typed.Name(&faults, field, group)
		if len(faults) > 0 {
			wrong.Add(field, "%.130q cannot be the name of a group", group)
			return
		}
	}
}

// checkGrants gives grants merged, with their roles named as they are stored. It blames the field roles.
func checkGrants(tx *gorm.DB, given []Grant) ([]Grant, error) {
	var wrong problem.Fields
	if len(given) == 0 {
		wrong.Add("roles", "choose at least one role")
	}
	var roles []roleRow
	if err := tx.Find(&roles).Error; err != nil {
		return nil, err
	}
	grants := slices.Clone(given)
	for i, grant := range grants {
		role, err := roleAmong(roles, grant.Role)
		if err != nil {
			wrong.Nest("roles", err)
			return nil, wrong.Err()
		}
		grants[i].Role = role.Name
		checkGroups(&wrong, "roles", grant.Groups)
	}
	return mergeGrants(grants), wrong.Err()
}

// replaceGrants gives a user exactly these grants, and returns them as they are stored. It must run
// inside Service.change.
func replaceGrants(tx *gorm.DB, userID int64, given []Grant) ([]Grant, error) {
	grants, err := checkGrants(tx, given)
	if err != nil {
		return nil, err
	}
	if err := removeGrants(tx, userID); err != nil {
		return nil, err
	}
	var forSome []groupGrantRow
	for _, grant := range grants {
		for _, group := range grant.Groups {
			forSome = append(forSome, groupGrantRow{UserID: userID, Role: grant.Role, JobGroup: group})
		}
		if len(grant.Groups) > 0 {
			continue
		}
		if err := tx.Create(&ruleRow{Kind: membership, Subject: userSubject(userID), Object: roleSubject(grant.Role)}).Error; err != nil {
			return nil, err
		}
	}
	return grants, tx.CreateInBatches(forSome, 200).Error
}

func removeGrants(tx *gorm.DB, userID int64) error {
	if err := replaceRules(tx, membership, userSubject(userID), nil); err != nil {
		return err
	}
	return tx.Where("user_id = ?", userID).Delete(&groupGrantRow{}).Error
}

// storedGrants gives a user's grants as the transaction sees them.
func storedGrants(tx *gorm.DB, userID int64) ([]Grant, error) {
	roles, err := objectsOf(tx, membership, userSubject(userID))
	if err != nil {
		return nil, err
	}
	var forSome []groupGrantRow
	if err := tx.Where("user_id = ?", userID).Find(&forSome).Error; err != nil {
		return nil, err
	}
	grants := ForAllGroups(roles...)
	for _, row := range forSome {
		grants = append(grants, Grant{Role: row.Role, Groups: []string{row.JobGroup}})
	}
	return mergeGrants(grants), nil
}

// countHolders says how many users have a role, for whatever groups.
func countHolders(tx *gorm.DB, role string) (users int64, err error) {
	forAll := tx.Model(&ruleRow{}).Select("subject").Where(&ruleRow{Kind: membership, Object: roleSubject(role)})
	forSome := tx.Model(&groupGrantRow{}).Select("user_id").Where("role = ?", role)
	err = tx.Model(&userRow{}).Where("CONCAT(?, id) IN (?) OR id IN (?)", userPrefix, forAll, forSome).Count(&users).Error
	return users, err
}

// GrantsByGroup reports whether anyone has a role for some groups only.
func (s *Service) GrantsByGroup(ctx context.Context) (bool, error) {
	var rows []groupGrantRow
	err := s.db(ctx).Limit(1).Find(&rows).Error
	return len(rows) > 0, stores.Explain(err)
}

// PermissionsOf gives what grants would allow in at least one group. A role that does not exist allows nothing.
func (s *Service) PermissionsOf(ctx context.Context, grants []Grant) ([]Permission, error) {
	var roles []roleRow
	if err := s.db(ctx).Find(&roles).Error; err != nil {
		return nil, stores.Explain(err)
	}
	var known []Grant
	for _, grant := range grants {
		if role, err := roleAmong(roles, grant.Role); err == nil {
			known = append(known, Grant{Role: role.Name, Groups: grant.Groups})
		}
	}
	who, err := s.PrincipalFor(ctx, User{Grants: mergeGrants(known)})
	return who.Permissions, err
}
