package belfry

import (
	"net/http"

	"github.com/belfry/belfry/handlers"
	"github.com/belfry/belfry/rbac"
)

// User is someone whom your program has signed in. See [Config.Authenticate].
type User struct {
	// Name is what the portal and the audit trail call them. No two people may share one.
	Name string
	// Grants are all that they may do.
	Grants []Grant
}

// Grant gives a role for some job groups, or for all. One with no groups gives nothing, so a person
// who is in no team does not get every team's jobs.
type Grant struct {
	// Role is "support", "operator", "editor", "admin", or one that was added on the Roles page.
	Role string
	// Groups are the job groups in which the role holds.
	Groups []string
	// AllGroups makes the role hold in every group, whatever Groups says. Only such a grant gives the
	// permissions that concern the whole installation, such as managing users.
	AllGroups bool
}

func (c Config) host() handlers.Host {
	host := handlers.Host{SignInURL: c.SignInURL}
	if c.Authenticate == nil {
		return host
	}
	host.Authenticate = func(r *http.Request) (*rbac.HostUser, error) {
		user, err := c.Authenticate(r)
		if user == nil || err != nil {
			return nil, err
		}
		return user.forAccess(), nil
	}
	return host
}

func (u User) forAccess() *rbac.HostUser {
	user := &rbac.HostUser{Name: u.Name}
	for _, grant := range u.Grants {
		if grant.AllGroups {
			user.Grants = append(user.Grants, rbac.Grant{Role: grant.Role})
		} else if len(grant.Groups) > 0 {
			user.Grants = append(user.Grants, rbac.Grant{Role: grant.Role, Groups: grant.Groups})
		}
	}
	return user
}
