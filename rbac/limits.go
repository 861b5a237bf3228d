package rbac

import (
	"maps"
	"math"
	"net/netip"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
)

const (
	attemptWindow      = 5 * time.Minute
	attemptsPerAccount = 10
	attemptsPerAddress = 30
)

// limit caps the failed sign-ins of an account or an address. It is counted in SQL, which signing
// in needs anyway: while Redis is down, admins still get in and guessing stays limited.
type limit struct {
	bucket   string
	attempts int
}

type limitRow struct {
	Bucket    string `gorm:"primaryKey"`
	Attempts  int
	ExpiresAt int64
}

func (limitRow) TableName() string { return "belfry_sign_in_limits" }

// accountLimit applies whether or not the account exists, and so does not tell which.
func accountLimit(name string) limit {
	return limit{digest("account " + fold(name)), attemptsPerAccount}
}

func addressLimit(address string) limit {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		address = netip.PrefixFrom(ip, 64).Masked().String() // One subscriber holds a whole /64.
	}
	return limit{digest("address " + address), attemptsPerAddress}
}

// refuseIfSpent refuses an attempt that a limit has no room for. It takes no lock and writes nothing,
// so a flood of such attempts costs one read each.
func refuseIfSpent(db *gorm.DB, now time.Time, limits ...limit) error {
	allowed := map[string]int{}
	for _, l := range limits {
		allowed[l.bucket] = l.attempts
	}
	var rows []limitRow
	err := db.Where("bucket IN ? AND expires_at > ?", slices.Collect(maps.Keys(allowed)), now.UnixMilli()).Order("expires_at DESC").Find(&rows).Error
	for _, row := range rows {
		if row.Attempts >= allowed[row.Bucket] {
			return row.refusal(now)
		}
	}
	return stores.Explain(err)
}

// spend counts an attempt, or refuses it. The refusal rolls the count back.
func (l limit) spend(tx *gorm.DB, now time.Time) error {
	row := limitRow{Bucket: l.bucket}
	if err := tx.Where("expires_at <= ?", now.UnixMilli()).Delete(&row).Error; err != nil {
		return err
	}
	err := tx.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "bucket"}},
		DoUpdates: clause.Assignments(map[string]any{"attempts": gorm.Expr("attempts + 1")}),
	}).Create(&limitRow{Bucket: l.bucket, Attempts: 1, ExpiresAt: now.Add(attemptWindow).UnixMilli()}).Error
	if err != nil {
		return err
	}
	if err := tx.Take(&row).Error; err != nil || row.Attempts <= l.attempts {
		return err
	}
	return row.refusal(now)
}

func (row limitRow) refusal(now time.Time) error {
	minutes := int(math.Ceil(timeOf(row.ExpiresAt).Sub(now).Minutes()))
	return &problem.Error{Kind: problem.TooMany, Message: phrase.Count(minutes,
		"too many failed sign-ins: try again in %d minute", "too many failed sign-ins: try again in %d minutes", minutes)}
}

func (l limit) refund(tx *gorm.DB) error {
	return tx.Model(&limitRow{Bucket: l.bucket}).Where("attempts > 0").Update("attempts", gorm.Expr("attempts - 1")).Error
}

func (l limit) lift(tx *gorm.DB) error { return tx.Delete(&limitRow{Bucket: l.bucket}).Error }
