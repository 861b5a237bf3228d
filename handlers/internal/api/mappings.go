package api

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// ClaimMapping gives a role to whoever signs in through the provider with a claim.
type ClaimMapping struct {
	ID      string   `json:"id" readOnly:"true"`
	Claim   string   `json:"claim" doc:"Such as groups, or realm_access.roles for a claim inside another."`
	Value   string   `json:"value" doc:"It must match exactly. A list matches if any item does."`
	Role    string   `json:"role"`
	Groups  []string `json:"groups" required:"false" doc:"The job groups that the role is for. None is all."`
	Users   int      `json:"users" readOnly:"true" doc:"How many matched it at their latest sign-in."`
	Version int      `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the mapping has been edited since this version."`
}

func presentMapping(m rbac.Mapping) ClaimMapping {
	return ClaimMapping{
		ID: strconv.FormatInt(m.ID, 10), Claim: m.Claim, Value: m.Value, Role: m.Grant.Role,
		Groups: append([]string{}, m.Grant.Groups...), Users: m.Users, Version: m.Version,
	}
}

func (m ClaimMapping) parse(id scheduler.ID) rbac.Mapping {
	return rbac.Mapping{ID: int64(id), Claim: m.Claim, Value: m.Value, Grant: rbac.Grant{Role: m.Role, Groups: m.Groups}, Version: m.Version}
}

func (s *server) mappingOperations() {
	serve(s, operation{"listClaimMappings", "GET /claim-mappings", "List claim mappings", rbac.UserManage, http.StatusOK}, s.listMappings)
	serve(s, operation{"createClaimMapping", "POST /claim-mappings", "Create a claim mapping", rbac.UserManage, http.StatusCreated}, s.createMapping)
	serve(s, operation{"getClaimMapping", "GET /claim-mappings/{id}", "Get a claim mapping", rbac.UserManage, http.StatusOK}, withID(idOnly(s.getMapping)))
	serve(s, operation{"updateClaimMapping", "PUT /claim-mappings/{id}", "Edit a claim mapping", rbac.UserManage, http.StatusOK}, withID(s.updateMapping))
	serveDelete(s, operation{"deleteClaimMapping", "DELETE /claim-mappings/{id}", "Delete a claim mapping, and take away what it gave", rbac.UserManage, http.StatusNoContent}, s.deleteMapping)
}

func (s *server) listMappings(ctx context.Context, in Paging) (List[ClaimMapping], error) {
	all, err := s.Access.Mappings(ctx)
	if err != nil {
		return List[ClaimMapping]{}, err
	}
	mappings, err := pageOf(all, in)
	return listOf(mappings, presentMapping), err
}

func (s *server) createMapping(ctx context.Context, in struct{ Body ClaimMapping }) (ClaimMapping, error) {
	if err := s.checkHandingOut(ctx, rbac.ForAllGroups(in.Body.Role)); err != nil {
		return ClaimMapping{}, err
	}
	created, err := s.Access.CreateMapping(ctx, in.Body.parse(0))
	return presentMapping(created), err
}

func (s *server) getMapping(ctx context.Context, id scheduler.ID) (ClaimMapping, error) {
	found, err := s.Access.Mapping(ctx, int64(id))
	return presentMapping(found), err
}

type mappingEdit struct {
	ByID
	Body ClaimMapping
}

func (s *server) updateMapping(ctx context.Context, id scheduler.ID, in mappingEdit) (ClaimMapping, error) {
	if err := cmp.Or(s.checkStoredMapping(ctx, id), s.checkHandingOut(ctx, rbac.ForAllGroups(in.Body.Role))); err != nil {
		return ClaimMapping{}, err
	}
	updated, err := s.Access.UpdateMapping(ctx, in.Body.parse(id))
	return presentMapping(updated), err
}

func (s *server) deleteMapping(ctx context.Context, id scheduler.ID) error {
	if err := s.checkStoredMapping(ctx, id); err != nil {
		return err
	}
	return s.Access.DeleteMapping(ctx, int64(id), rbac.AnyVersion)
}

func (s *server) checkStoredMapping(ctx context.Context, id scheduler.ID) error {
	stored, err := s.Access.Mapping(ctx, int64(id))
	if err != nil {
		return err
	}
	return s.checkHandingOut(ctx, rbac.ForAllGroups(stored.Grant.Role))
}
