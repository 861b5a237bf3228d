package store

import "github.com/belfry/belfry/internal/base/typed"

// OtherGroups is the group of the limit that holds for every group without one of its own.
const OtherGroups = "*"

// LimitLists say what a group's jobs may use. An empty list allows nothing of its kind.
type LimitLists struct {
	Handlers []string `gorm:"serializer:json"`
	URLs     []string `gorm:"serializer:json;column:urls"`
	Secrets  []string `gorm:"serializer:json"`
	Agents   []string `gorm:"serializer:json"`
	Pools    []string `gorm:"serializer:json"`
}

// GroupLimit is a row of group_limits.
type GroupLimit struct {
	ID          ID
	Group       string `gorm:"column:job_group"`
	FoldedGroup string
	LimitLists
	Version   int
	CreatedAt int64 `gorm:"autoCreateTime:false"`
	UpdatedAt int64 `gorm:"autoUpdateTime:false"`
}

// GroupLimits returns every limit, by group.
func (s *Session) GroupLimits() ([]GroupLimit, error) {
	return all[GroupLimit](s.db.Order("folded_group"))
}

// GroupLimit returns a limit, or nil.
func (s *Session) GroupLimit(id ID) (*GroupLimit, error) {
	return first[GroupLimit](s.db.Where("id = ?", id))
}

// LimitOver returns the limit that holds for a group, or nil.
func (s *Session) LimitOver(group string) (*GroupLimit, error) {
	rows, err := all[GroupLimit](s.db.Where("folded_group IN ?", []string{typed.Fold(group), OtherGroups}))
	var limit *GroupLimit
	for i := range rows {
		if limit == nil || rows[i].FoldedGroup != OtherGroups {
			limit = &rows[i]
		}
	}
	return limit, err
}

// SaveGroupLimit writes a limit whole, and gives a new one its id. The caller holds the revision.
func (s *Session) SaveGroupLimit(limit *GroupLimit) error { return failure(s.db.Save(limit)) }

// DeleteGroupLimit deletes a limit.
func (s *Session) DeleteGroupLimit(id ID) error {
	return failure(s.db.Where("id = ?", id).Delete(&GroupLimit{}))
}

// JobsUnderLimit returns the next dynamic jobs after an id that the limit of a folded group concerns.
func (s *Session) JobsUnderLimit(foldedGroup string, after ID) ([]Job, error) {
	query := s.db.Where("id > ? AND deleted_in = 0 AND declaration = ''", after)
	if foldedGroup == OtherGroups {
		query = query.Where("folded_group NOT IN (SELECT folded_group FROM belfry_group_limits WHERE folded_group <> ?)", OtherGroups)
	} else {
		query = query.Where("folded_group = ?", foldedGroup)
	}
	return all[Job](query.Order("id").Limit(BatchSize))
}
