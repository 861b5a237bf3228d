package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// User is a person or a service account. Calls that take one ignore its read-only fields.
type User struct {
	ID             string  `json:"id" readOnly:"true"`
	Name           string  `json:"name" required:"false" doc:"Required by POST. Unique, ignoring case, and it cannot change."`
	Password       *string `json:"password,omitempty" writeOnly:"true" doc:"Never returned. Without it, POST makes a service account and PUT keeps the password."`
	ServiceAccount *bool   `json:"service_account" required:"false" doc:"It has tokens and no password. This cannot change."`
	SingleSignOn   bool    `json:"single_sign_on" readOnly:"true" doc:"They come from the provider, whose claims decide their grants."`
	Grants         []Grant `json:"grants" nullable:"false"`
	Disabled       bool    `json:"disabled" required:"false" doc:"Disabling ends the user's sign-ins and tokens for good."`
	Version        int     `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the user has been edited since this version."`
	CreatedAt      Time    `json:"created_at" readOnly:"true"`
	LastSignInAt   Time    `json:"last_sign_in_at" readOnly:"true"`
}

// Grant gives a role for some job groups.
type Grant struct {
	Role   string   `json:"role"`
	Groups []string `json:"groups" required:"false" doc:"With none, the role is for all groups."`
}

// userFields gives the API's names for what the service blames by the portal's.
var userFields = map[string]string{"username": "name", "roles": "grants"}

func presentUser(u rbac.User) User {
	return User{
		ID: scheduler.ID(u.ID).String(), Name: u.Name, ServiceAccount: &u.ServiceAccount, SingleSignOn: u.Identity != nil,
		Disabled: u.Disabled, Version: u.Version,
		Grants:    each(u.Grants, func(g rbac.Grant) Grant { return Grant{Role: g.Role, Groups: append([]string{}, g.Groups...)} }),
		CreatedAt: Time{u.CreatedAt}, LastSignInAt: Time{u.LastSignInAt},
	}
}

func (u User) grants() []rbac.Grant {
	return each(u.Grants, func(g Grant) rbac.Grant { return rbac.Grant(g) })
}

func (u User) password() string {
	if u.Password == nil {
		return ""
	}
	return *u.Password
}

func (s *server) userOperations() {
	serve(s, operation{"listUsers", "GET /users", "List users and service accounts", rbac.UserManage, http.StatusOK}, s.listUsers)
	serve(s, operation{"createUser", "POST /users", "Create a user or a service account", rbac.UserManage, http.StatusCreated}, s.createUser)
	serve(s, operation{"getUser", "GET /users/{id}", "Get a user", rbac.UserManage, http.StatusOK}, withID(idOnly(s.getUser)))
	serve(s, operation{"updateUser", "PUT /users/{id}", "Change a user's grants, state or password", rbac.UserManage, http.StatusOK}, withID(s.updateUser))
	serveEmpty(s, operation{"deleteUser", "DELETE /users/{id}", "Delete a user with their tokens", rbac.UserManage, http.StatusNoContent}, s.deleteUser)
}

func (s *server) listUsers(ctx context.Context, in Paging) (List[User], error) {
	all, err := s.Access.Users(ctx)
	if err != nil {
		return List[User]{}, err
	}
	users, err := pageOf(all, in)
	return listOf(users, presentUser), err
}

func (s *server) createUser(ctx context.Context, in struct{ Body User }) (User, error) {
	wanted := rbac.NewUser{Name: in.Body.Name, Password: in.Body.password(), ServiceAccount: in.Body.Password == nil, Grants: in.Body.grants()}
	if in.Body.ServiceAccount != nil {
		wanted.ServiceAccount = *in.Body.ServiceAccount
	}
	if in.Body.Disabled {
		return User{}, problem.InField(problem.Invalid, "disabled", "cannot be set for a new user")
	}
	if err := s.checkHandingOut(ctx, wanted.Grants); err != nil {
		return User{}, err
	}
	created, err := s.Access.AddUser(ctx, wanted)
	return presentUser(created), renameFields(err, userFields)
}

func (s *server) getUser(ctx context.Context, id scheduler.ID) (User, error) {
	found, err := s.Access.User(ctx, int64(id))
	return presentUser(found), err
}

type userEdit struct {
	ByID
	Body User
}

func (s *server) updateUser(ctx context.Context, id scheduler.ID, in userEdit) (User, error) {
	stored, err := s.Access.User(ctx, int64(id))
	if err != nil {
		return User{}, err
	}
	var wrong problem.Fields
	if in.Body.Name != "" && typed.Fold(in.Body.Name) != typed.Fold(stored.Name) {
		wrong.Add("name", "cannot be changed")
	}
	if in.Body.ServiceAccount != nil && *in.Body.ServiceAccount != stored.ServiceAccount {
		wrong.Add("service_account", "cannot be changed")
	}
	if err := wrong.Err(); err != nil {
		return User{}, err
	}
	update := rbac.UserUpdate{Grants: in.Body.grants(), Disabled: in.Body.Disabled, Password: in.Body.password()}
	if err := s.checkHandingOut(ctx, slices.Concat(stored.Grants, update.Grants)); err != nil {
		return User{}, err
	}
	updated, err := s.Access.UpdateUser(ctx, stored.ID, in.Body.Version, update)
	return presentUser(updated), renameFields(err, userFields)
}

type userDeletion struct {
	ByID
	Version int `query:"version" minimum:"0" doc:"Refuse if the user has been edited since this version."`
}

func (s *server) deleteUser(ctx context.Context, in userDeletion) error {
	id, err := in.parseID()
	if err != nil {
		return err
	}
	stored, err := s.Access.User(ctx, int64(id))
	if err != nil {
		return err
	}
	if err := s.checkHandingOut(ctx, stored.Grants); err != nil {
		return err
	}
	return s.Access.DeleteUser(ctx, stored.ID, in.Version)
}

// checkHandingOut keeps a narrow token from managing a user who may do more than it may.
func (s *server) checkHandingOut(ctx context.Context, grants []rbac.Grant) error {
	permissions, err := s.Access.PermissionsOf(ctx, grants)
	if err != nil {
		return err
	}
	return callerOf(ctx).CheckHandingOut(permissions)
}
