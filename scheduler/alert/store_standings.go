package alert

import (
	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Standings are written only while their channel is locked.

// standings returns what a channel knows of those of the jobs that it has heard of.
func (s session) standings(channelID scheduler.ID, jobIDs []scheduler.ID) (map[scheduler.ID]*standing, error) {
	rows, err := all[standing](s.db.Where("channel_id = ? AND job_id IN ?", channelID, jobIDs))
	byJob := make(map[scheduler.ID]*standing, len(rows))
	for i := range rows {
		byJob[rows[i].JobID] = &rows[i]
	}
	return byJob, err
}

func (s session) dueStandings(now int64, limit int) ([]standing, error) {
	return all[standing](s.db.Where("review_at <= ?", now).Order("review_at").Limit(limit))
}

func (s session) saveStandings(standings []*standing) error {
	if len(standings) == 0 {
		return nil
	}
	return s.db.Clauses(clause.OnConflict{UpdateAll: true}).CreateInBatches(standings, 50).Error
}

func (s session) deleteStandings(channelID scheduler.ID, jobIDs []scheduler.ID) error {
	if len(jobIDs) == 0 {
		return nil
	}
	return s.db.Where("channel_id = ? AND job_id IN ?", channelID, jobIDs).Delete(&standing{}).Error
}

// troubled flags those of the jobs that have an open incident.
func (s session) troubled(jobIDs []scheduler.ID) (map[scheduler.ID]bool, error) {
	incidents, err := all[store.Incident](s.db.Select("job_id").Where("closed_at = 0 AND job_id IN ?", jobIDs))
	troubled := map[scheduler.ID]bool{}
	for _, incident := range incidents {
		troubled[incident.JobID] = true
	}
	return troubled, err
}
