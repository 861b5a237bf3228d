package store

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
)

// TeamGroups returns the groups that a user's grant or a claim mapping names.
func (s *Session) TeamGroups() (authority.Groups, error) {
	names, err := pluck[string](s.db.Table("belfry_group_grants").Distinct("job_group"), "job_group")
	if err != nil {
		return authority.Groups{}, err
	}
	mapped, err := pluck[string](s.db.Table("belfry_claim_mappings").Where("group_names <> ''"), "group_names")
	if err != nil {
		return authority.Groups{}, err
	}
	for _, lines := range mapped {
		names = append(names, strings.Split(lines, "\n")...)
	}
	return authority.GroupsNamed(names...), nil
}

// GroupsOfTokens names the groups of the unexpired tokens that are limited to some groups and may use a permission.
func (s *Session) GroupsOfTokens(permission string, now int64) (names []string, err error) {
	var tokens []struct{ Permissions, JobGroups string } // Each is a JSON list, and an empty one sets no limit.
	err = s.db.Table("belfry_tokens").Select("COALESCE(permissions, '[]') AS permissions, job_groups").
		Where("job_groups IS NOT NULL AND (expires_at = 0 OR expires_at > ?)", now).Scan(&tokens).Error
	if err != nil {
		return nil, err
	}
	for _, token := range tokens {
		var permissions, groups []string
		if err := json.Unmarshal([]byte(token.Permissions), &permissions); err != nil {
			return nil, err
		}
		if err := json.Unmarshal([]byte(token.JobGroups), &groups); err != nil {
			return nil, err
		}
		if len(permissions) == 0 || slices.Contains(permissions, permission) {
			names = append(names, groups...)
		}
	}
	return names, nil
}
