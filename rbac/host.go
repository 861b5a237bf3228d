package rbac

import (
	"context"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/typed"
)

// HostUser is someone whom the program that mounts Belfry has signed in. Nothing about them is stored,
// so they have no password and no tokens, and lose access as soon as that program says so.
type HostUser struct {
	Name   string
	Grants []Grant
}

// ByHost works out what a user of the host may do.
func (s *Service) ByHost(ctx context.Context, user HostUser) (Principal, error) {
	var wrong problem.Fields
	name := typed.Name(&wrong, "name", user.Name)
	if err := wrong.Err(); err != nil {
		return Principal{}, refuseHostUser(err)
	}
	var grants []Grant
	if len(user.Grants) > 0 {
		var err error
		if grants, err = checkGrants(s.db(ctx), user.Grants); problem.Is(err, problem.Invalid) {
			return Principal{}, refuseHostUser(err)
		} else if err != nil {
			return Principal{}, stores.Explain(err)
		}
	}
	who, err := s.PrincipalFor(ctx, User{Name: name, Grants: grants})
	who.HostID = "host-" + digest(name)[:32]
	return who, err
}

func refuseHostUser(cause error) error {
	return problem.New(problem.Forbidden, "the program that signed you in gave a user that Belfry cannot accept (%s)", cause.Error())
}
