package rbac

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/typed"
)

// Identity is who a user is at the provider, and what that gives them.
type Identity struct {
	Issuer      string
	Subject     string
	Mappings    []Mapping // Those that they matched at their latest sign-in, without a count of users.
	TokensEndAt time.Time // Unless they sign in again.
}

type identityRow struct {
	UserID      int64
	Hash        string
	Issuer      string
	Subject     string
	TokensEndAt int64
}

func (identityRow) TableName() string { return "belfry_identities" }

func identityHash(person openid.Identity) string {
	return digest(fmt.Sprintf("%d %s%s", len(person.Issuer), person.Issuer, person.Subject))
}

// userWithIdentity gives the zero user for someone who is new.
func userWithIdentity(tx *gorm.DB, person openid.Identity) (user userRow, err error) {
	err = tx.Where("id = (SELECT user_id FROM belfry_identities WHERE hash = ?)", identityHash(person)).Find(&user).Error
	return user, err
}

// nameOf gives the best of a person's names that a user can have, with room for a number after it.
func nameOf(person openid.Identity) string {
	for _, claimed := range append(person.Claims.Names(), person.Subject) {
		var wrong problem.Fields
		typed.Name(&wrong, "name", claimed+" (1000000)")
		if name := typed.Name(&wrong, "name", claimed); wrong.Err() == nil {
			return name
		}
	}
	return "user"
}

// insertPerson always makes a new user, so that a name at the provider never leads to someone else's account.
func (s *Service) insertPerson(ctx context.Context, tx *gorm.DB, person openid.Identity) (userRow, error) {
	name, err := freeName(tx, nameOf(person))
	if err != nil {
		return userRow{}, err
	}
	user := userRow{Name: name, FoldedName: fold(name), CreatedAt: s.now(), Version: 1}
	if err := tx.Create(&user).Error; err != nil {
		return user, err
	}
	identity := identityRow{UserID: user.ID, Hash: identityHash(person), Issuer: person.Issuer, Subject: person.Subject}
	if err := tx.Create(&identity).Error; err != nil {
		return user, err
	}
	return user, audit.Record(actingAs(ctx, user), tx, user.entry("user.create", ""))
}

func freeName(tx *gorm.DB, wanted string) (string, error) {
	for name, number := wanted, 2; ; number++ {
		var namesakes int64
		if err := tx.Model(&userRow{}).Where("folded_name = ?", fold(name)).Count(&namesakes).Error; err != nil || namesakes == 0 {
			return name, err
		}
		name = fmt.Sprintf("%s (%d)", wanted, number)
	}
}

// IdentityOf gives nil for a user who does not sign in through the provider.
func (s *Service) IdentityOf(ctx context.Context, userID int64) (*Identity, error) {
	users := []User{{ID: userID}}
	err := addIdentities(s.db(ctx), users)
	return users[0].Identity, err
}

// addIdentities fills in the Identity of each user who has one.
func addIdentities(db *gorm.DB, users []User) error {
	theirs := db
	if len(users) == 1 {
		theirs = db.Where("user_id = ?", users[0].ID).Session(&gorm.Session{})
	}
	var rows []identityRow
	if err := theirs.Find(&rows).Error; err != nil || len(rows) == 0 {
		return stores.Explain(err)
	}
	var matches []struct {
		UserID  int64
		Mapping mappingRow `gorm:"embedded"`
	}
	err := theirs.Table("belfry_claim_matches").Select("user_id, m.*").
		Joins("JOIN belfry_claim_mappings m ON m.id = mapping_id").Order("m.id").Scan(&matches).Error
	matched := map[int64][]Mapping{}
	for _, match := range matches {
		matched[match.UserID] = append(matched[match.UserID], match.Mapping.mapping())
	}
	identities := map[int64]*Identity{}
	for _, row := range rows {
		identities[row.UserID] = &Identity{row.Issuer, row.Subject, matched[row.UserID], timeOf(row.TokensEndAt)}
	}
	for i := range users {
		users[i].Identity = identities[users[i].ID]
	}
	return stores.Explain(err)
}

// refuseIfManagedByProvider keeps a password or a grant by hand from someone whose access must end when the provider says.
func refuseIfManagedByProvider(tx *gorm.DB, user userRow) error {
	var identities int64
	err := tx.Model(&identityRow{}).Where("user_id = ?", user.ID).Count(&identities).Error
	if err == nil && identities > 0 {
		return problem.New(problem.Conflict, "%s uses single sign-on, so has no password and gets roles only from claim mappings", user.Name)
	}
	return err
}

type matchRow struct {
	UserID    int64
	MappingID int64
}

func (matchRow) TableName() string { return "belfry_claim_matches" }

// setMatches makes these mappings, which are in order, the source of all a user's grants.
func setMatches(ctx context.Context, tx *gorm.DB, user userRow, mappingIDs []int64) error {
	var before []int64
	err := tx.Model(&matchRow{}).Where("user_id = ?", user.ID).Order("mapping_id").Pluck("mapping_id", &before).Error
	if err != nil || slices.Equal(before, mappingIDs) {
		return err
	}
	if err := advancePolicyVersion(tx); err != nil {
		return err
	}
	if err := tx.Where("user_id = ?", user.ID).Delete(&matchRow{}).Error; err != nil {
		return err
	}
	for _, id := range mappingIDs {
		if err := tx.Create(&matchRow{UserID: user.ID, MappingID: id}).Error; err != nil {
			return err
		}
	}
	return grantAsMatched(ctx, tx, user)
}

// grantAsMatched gives a user the grants of the mappings that they match. With none, they are signed out.
func grantAsMatched(ctx context.Context, tx *gorm.DB, user userRow) error {
	var rows []mappingRow
	if err := tx.Where("id IN (SELECT mapping_id FROM belfry_claim_matches WHERE user_id = ?)", user.ID).Find(&rows).Error; err != nil {
		return err
	}
	var grants []Grant
	for _, row := range rows {
		grants = append(grants, row.mapping().Grant)
	}
	before, err := storedGrants(tx, user.ID)
	if err != nil {
		return err
	}
	changes := difference(DescribeGrants(before), DescribeGrants(mergeGrants(grants)))
	if changes == "" {
		return nil
	}
	if slices.ContainsFunc(before, Grant.isAdmin) {
		// Should they be the last admin, a set-up link from before their time must not work again.
		if err := tx.Where("expires_at > 0").Delete(&setupLinkRow{}).Error; err != nil {
			return err
		}
	}
	if len(grants) > 0 {
		return regrant(ctx, tx, user, grants)
	}
	if err := removeGrants(tx, user.ID); err != nil {
		return err
	}
	if err := tx.Where("user_id = ?", user.ID).Delete(&signInRow{}).Error; err != nil {
		return err
	}
	return audit.Record(ctx, tx, user.entry("user.roles", changes))
}
