package rbac

import (
	"errors"
	"strconv"

	"github.com/casbin/casbin/v2/model"
	"github.com/casbin/casbin/v2/persist"
	"gorm.io/gorm"
)

// Casbin's two kinds of rule.
const (
	permit     = "p" // A role has a permission.
	membership = "g" // A user has a role in a domain.
)

// Users and roles share one namespace in Casbin, where a user named like a role would have it.
const (
	rolePrefix = "role:"
	userPrefix = "user:"
)

// A domain is a job group, or all of them. The prefix keeps a group named "*" from being all.
const (
	groupPrefix = "group:"
	allGroups   = "*"
)

func roleSubject(name string) string { return rolePrefix + name }

func userSubject(id int64) string { return userPrefix + strconv.FormatInt(id, 10) }

// ruleRow is a permission of a role, or a grant for all groups.
type ruleRow struct {
	Kind    string
	Subject string
	Object  string
}

func (ruleRow) TableName() string { return "belfry_policies" }

// groupGrantRow is a grant for one group.
type groupGrantRow struct {
	UserID   int64
	Role     string
	JobGroup string
}

func (groupGrantRow) TableName() string { return "belfry_group_grants" }

// adapter loads Casbin's rules from SQL. Nothing is written through it, since a change must commit
// with its audit event, and writing back one node's copy would undo other nodes' changes.
type adapter struct{ db *gorm.DB }

var _ persist.Adapter = adapter{}

func (a adapter) LoadPolicy(into model.Model) error {
	// One statement reads both tables, so that it cannot see half of a change.
	var rules []struct{ Kind, Subject, Object, Domain string }
	err := a.db.Raw(`SELECT kind, subject, object, ? AS domain FROM belfry_policies
		UNION ALL SELECT ?, CONCAT(?, user_id), CONCAT(?, role), CONCAT(?, job_group) FROM belfry_group_grants`,
		allGroups, membership, userPrefix, rolePrefix, groupPrefix).Scan(&rules).Error
	if err != nil {
		return err
	}
	for _, rule := range rules {
		fields := []string{rule.Kind, rule.Subject, rule.Object}
		if rule.Kind == membership {
			fields = append(fields, rule.Domain)
		}
		if err := persist.LoadPolicyArray(fields, into); err != nil {
			return err
		}
	}
	return nil
}

func (adapter) SavePolicy(model.Model) error { return errors.ErrUnsupported }

func (adapter) AddPolicy(_, _ string, _ []string) error { return errors.ErrUnsupported }

func (adapter) RemovePolicy(_, _ string, _ []string) error { return errors.ErrUnsupported }

func (adapter) RemoveFilteredPolicy(_, _ string, _ int, _ ...string) error {
	return errors.ErrUnsupported
}

// replaceRules makes objects the only ones that a subject has in rules of a kind.
func replaceRules(tx *gorm.DB, kind, subject string, objects []string) error {
	if err := tx.Where(&ruleRow{Kind: kind, Subject: subject}).Delete(&ruleRow{}).Error; err != nil {
		return err
	}
	for _, object := range objects {
		if err := tx.Create(&ruleRow{Kind: kind, Subject: subject, Object: object}).Error; err != nil {
			return err
		}
	}
	return nil
}
