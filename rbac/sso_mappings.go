package rbac

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/typed"
)

// Limits on a mapping's claim and value, in characters. The audit trail's subject holds both.
const (
	MaxClaim      = 100
	MaxClaimValue = 190
)

// Mapping gives a grant to whoever signs in through the provider with a claim that has a value.
type Mapping struct {
	ID      int64
	Claim   string
	Value   string
	Grant   Grant
	Version int // Changes with each edit. UpdateMapping takes it back.

	Users int // How many matched it at their latest sign-in. It is ignored when saving.
}

// Condition is how people know a mapping, as in "groups = payments-team".
func (m Mapping) Condition() string { return m.Claim + " = " + m.Value }

type mappingRow struct {
	ID         int64
	Claim      string
	Value      string
	Role       string
	GroupNames string // One a line. None is all groups.
	Version    int
}

func (mappingRow) TableName() string { return "belfry_claim_mappings" }

func (m mappingRow) mapping() Mapping {
	groups := strings.FieldsFunc(m.GroupNames, func(r rune) bool { return r == '\n' })
	return Mapping{ID: m.ID, Claim: m.Claim, Value: m.Value, Grant: Grant{Role: m.Role, Groups: groups}, Version: m.Version}
}

func (m mappingRow) entry(action string) audit.Entry {
	mapping := m.mapping()
	return audit.Entry{
		Action: action, SubjectKind: "mapping", SubjectID: strconv.FormatInt(m.ID, 10), Subject: mapping.Condition(), Detail: mapping.Grant.String(),
	}
}

// Mappings lists all mappings by claim and value.
func (s *Service) Mappings(ctx context.Context) ([]Mapping, error) {
	return findMappings(s.db(ctx).Order("claim, value, id"))
}

// Mapping gives the mapping with an id.
func (s *Service) Mapping(ctx context.Context, id int64) (Mapping, error) {
	found, err := findMappings(s.db(ctx).Where("id = ?", id))
	if err != nil {
		return Mapping{}, err
	}
	if len(found) == 0 {
		return Mapping{}, noSuchMapping()
	}
	return found[0], nil
}

func noSuchMapping() error { return problem.New(problem.NotFound, "there is no such mapping") }

func findMappings(query *gorm.DB) ([]Mapping, error) {
	var rows []struct {
		Mapping mappingRow `gorm:"embedded"`
		Users   int
	}
	err := query.Table("belfry_claim_mappings AS m").
		Select("m.*, (SELECT COUNT(*) FROM belfry_claim_matches WHERE mapping_id = m.id) AS users").Scan(&rows).Error
	mappings := make([]Mapping, len(rows))
	for i, row := range rows {
		mappings[i] = row.Mapping.mapping()
		mappings[i].Users = row.Users
	}
	return mappings, stores.Explain(err)
}

// MappedClaims names the claims that any mapping reads.
func (s *Service) MappedClaims(ctx context.Context) (claims []string, err error) {
	err = s.db(ctx).Model(&mappingRow{}).Distinct().Pluck("claim", &claims).Error
	return claims, stores.Explain(err)
}

func mappingsMatching(tx *gorm.DB, claims openid.Claims) (ids []int64, err error) {
	var rows []mappingRow
	err = tx.Order("id").Find(&rows).Error
	for _, row := range rows {
		if claims.Match(row.Claim, row.Value) {
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}

// CreateMapping adds a mapping, which applies from each person's next sign-in. Its refusals blame
// the fields claim, value, role and groups.
func (s *Service) CreateMapping(ctx context.Context, mapping Mapping) (Mapping, error) {
	var row mappingRow
	mapping.ID = 0
	err := s.change(ctx, func(tx *gorm.DB) (err error) {
		if row, err = checkMapping(tx, mapping); err != nil {
			return err
		}
		row.Version = 1
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		return audit.Record(ctx, tx, row.entry("mapping.create"))
	})
	return row.mapping(), err
}

// UpdateMapping replaces the mapping with that id. Those who matched it get its new grant at once,
// or lose the old one if it now asks for something else.
func (s *Service) UpdateMapping(ctx context.Context, mapping Mapping) (Mapping, error) {
	err := s.changeMapping(ctx, mapping.ID, mapping.Version, func(tx *gorm.DB, stored mappingRow) error {
		edited, err := checkMapping(tx, mapping)
		if err != nil {
			return err
		}
		edited.Version = stored.Version + 1
		if err := tx.Select("*").Updates(&edited).Error; err != nil {
			return err
		}
		if edited.Claim != stored.Claim || edited.Value != stored.Value {
			if err := tx.Where("mapping_id = ?", stored.ID).Delete(&matchRow{}).Error; err != nil {
				return err
			}
		}
		return audit.Record(ctx, tx, edited.entry("mapping.edit"))
	})
	if err != nil {
		return Mapping{}, err
	}
	return s.Mapping(ctx, mapping.ID)
}

// DeleteMapping removes a mapping, and takes what it gave away at once.
func (s *Service) DeleteMapping(ctx context.Context, id int64, version int) error {
	return s.changeMapping(ctx, id, version, func(tx *gorm.DB, stored mappingRow) error {
		if err := tx.Delete(&stored).Error; err != nil {
			return err
		}
		return audit.Record(ctx, tx, stored.entry("mapping.delete"))
	})
}

// changeMapping runs work on a mapping and brings its users' grants up to date. It undoes both if that
// took away the last enabled admin.
func (s *Service) changeMapping(ctx context.Context, id int64, version int, work func(tx *gorm.DB, stored mappingRow) error) error {
	return s.change(ctx, func(tx *gorm.DB) error {
		var stored mappingRow
		if err := tx.Where("id = ?", id).Take(&stored).Error; errors.Is(err, gorm.ErrRecordNotFound) {
			return noSuchMapping()
		} else if err != nil {
			return err
		}
		if isStale(version, stored.Version) {
			return problem.New(problem.Conflict, "someone else has changed “%s” meanwhile, so nothing was done", stored.mapping().Condition())
		}
		var users []userRow
		if err := tx.Where("id IN (SELECT user_id FROM belfry_claim_matches WHERE mapping_id = ?)", id).Find(&users).Error; err != nil {
			return err
		}
		hadAdmin, err := hasAdmin(tx)
		if err != nil {
			return err
		}
		if err := work(tx, stored); err != nil {
			return err
		}
		for _, user := range users {
			if err := grantAsMatched(ctx, tx, user); err != nil {
				return err
			}
		}
		stillHasAdmin, err := hasAdmin(tx)
		if err == nil && hadAdmin && !stillHasAdmin {
			return problem.New(problem.Conflict, "that would leave no admin: make someone else an admin first")
		}
		return err
	})
}

func checkMapping(tx *gorm.DB, mapping Mapping) (mappingRow, error) {
	var wrong problem.Fields
	row := mappingRow{
		ID:    mapping.ID,
		Claim: typed.Required(&wrong, "claim", mapping.Claim, MaxClaim),
		Value: typed.Required(&wrong, "value", mapping.Value, MaxClaimValue),
	}
	checkGroups(&wrong, "groups", mapping.Grant.Groups)
	row.GroupNames = strings.Join(namedOrAll(mapping.Grant.Groups).Names(), "\n")
	role, err := findRole(tx, mapping.Grant.Role)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return row, err
	}
	row.Role = role.Name
	wrong.Nest("role", err)
	if err := wrong.Err(); err != nil {
		return row, err
	}
	var twins int64
	err = tx.Model(&mappingRow{}).Where("id <> ? AND claim = ? AND value = ? AND role = ?", row.ID, row.Claim, row.Value, row.Role).Count(&twins).Error
	if err == nil && twins > 0 {
		err = problem.InField(problem.Conflict, "value", "is already mapped to this role: edit that mapping")
	}
	return row, err
}

// refuseIfMapped keeps a role that a mapping gives from being deleted.
func refuseIfMapped(tx *gorm.DB, role string) error {
	var row mappingRow
	err := tx.Where("role = ?", role).Limit(1).Find(&row).Error
	if err == nil && row.ID != 0 {
		return problem.New(problem.Conflict, "the claim mapping “%s” still gives this role", row.mapping().Condition())
	}
	return err
}
