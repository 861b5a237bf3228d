package store

import "gorm.io/gorm/clause"

// Executor is a row of executors: one process that speaks xxl-job's protocol.
type Executor struct {
	App      string `gorm:"primaryKey"`
	Address  string `gorm:"primaryKey"`
	NamesApp bool   // It speaks the protocol of xxl-job 3.5.
	// Handlers has those that it has accepted runs of, one a line. A registration lists none.
	Handlers     string
	RegisteredAt int64
	SeenAt       int64
}

// SaveExecutor stores a registration, or renews it.
func (s *Session) SaveExecutor(e Executor) error {
	renew := clause.OnConflict{Columns: []clause.Column{{Name: "app"}, {Name: "address"}}, DoUpdates: clause.AssignmentColumns([]string{"names_app", "seen_at"})}
	return failure(s.db.Clauses(renew).Create(&e))
}

// SaveExecutorHandlers stores which handlers an executor is known to have.
func (s *Session) SaveExecutorHandlers(e Executor) error {
	return s.exec("UPDATE belfry_executors SET handlers = ? WHERE app = ? AND address = ?", e.Handlers, e.App, e.Address)
}

// DeleteExecutor ends a registration.
func (s *Session) DeleteExecutor(app, address string) error {
	return s.exec("DELETE FROM belfry_executors WHERE app = ? AND address = ?", app, address)
}

// ForgetExecutors drops those last seen before a time.
func (s *Session) ForgetExecutors(before int64) error {
	return s.exec("DELETE FROM belfry_executors WHERE seen_at < ?", before)
}

// Executors returns all of them, by app and address.
func (s *Session) Executors() ([]Executor, error) { return all[Executor](s.db.Order("app, address")) }

// ExecutorsOf returns an app's executors by address.
func (s *Session) ExecutorsOf(app string) ([]Executor, error) {
	return all[Executor](s.db.Where("app = ?", app).Order("address"))
}
