package rbac_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

func in(role string, groups ...string) rbac.Grant { return rbac.Grant{Role: role, Groups: groups} }

func (c *cluster) serviceAccount(name string, grants ...rbac.Grant) rbac.User {
	c.Helper()
	user, err := c.a.AddUser(c.ctx, rbac.NewUser{Name: name, ServiceAccount: true, Grants: grants})
	c.must(err)
	return user
}

// bearer asks the other node.
func (c *cluster) bearer(token string) rbac.Principal {
	c.Helper()
	who, err := c.b.ByToken(c.ctx, token)
	c.must(err)
	return who
}

// reaches checks where a principal has the permissions: "all", or the names with spaces between.
func (c *cluster) reaches(who rbac.Principal, want string, permissions ...rbac.Permission) {
	c.Helper()
	groups := who.GroupsFor(permissions...)
	got := strings.Join(groups.Names(), " ")
	if groups.All() {
		got = "all"
	}
	if got != want {
		c.Errorf("%s has %v in %q, want %q", who.Name, permissions, got, want)
	}
}

func TestARoleHoldsOnlyInTheGroupsOfItsGrant(t *testing.T) {
	c := newCluster(t)
	bot := c.serviceAccount("bot", in("Editor", " 支付 "), in(rbac.Support, "growth", ".*"), in(rbac.Admin, "ops"), in(rbac.Editor, "billing"))
	if got := rbac.DescribeGrants(bot.Grants); !slices.Equal(got, []string{"admin (ops)", "editor (billing, 支付)", "support (.*, growth)"}) {
		t.Errorf("the grants are %q", got)
	}
	token := c.token(bot)
	who := c.bearer(token)
	c.reaches(who, ".* billing growth ops 支付", rbac.JobList)
	c.reaches(who, "billing ops 支付", rbac.JobList, rbac.JobEdit)
	c.reaches(who, "ops", rbac.LogRemove)
	c.reaches(who, "", rbac.UserManage)
	if who.Can(rbac.SecretManage) || slices.Contains(who.Roles, rbac.Admin) || !who.GroupsFor(rbac.JobEdit).Has("BILLING") {
		t.Errorf("the principal is %+v", who)
	}

	c.must(c.a.SetGrants(c.ctx, bot.ID, bot.Version, in(rbac.Support, "growth"), in(rbac.Support), in(rbac.Operator, "ops")))
	c.reaches(c.bearer(token), "all", rbac.JobList)
	c.reaches(c.bearer(token), "ops", rbac.JobRun)
	c.reaches(c.bearer(token), "", rbac.JobEdit)
	c.refused(c.a.SetGrants(c.ctx, bot.ID, rbac.AnyVersion, in(rbac.Editor, " ")), problem.Invalid, "cannot be the name of a group")
	c.refused(c.a.SetGrants(c.ctx, bot.ID, rbac.AnyVersion, in(rbac.Editor, "*")), problem.Invalid, "for all groups, name none")
}

func TestTheLastReleaseFindsNoGrantForSomeGroups(t *testing.T) {
	c := newCluster(t)
	c.serviceAccount("bot", in(rbac.Admin, "ops"))
	var memberships int64
	c.must(c.stores.DB.Table("belfry_policies").Where("kind = 'g'").Count(&memberships).Error)
	if memberships != 0 {
		t.Error("its nodes would read the grant as one for all groups")
	}
}

func TestOnlyAPersonWhoIsAdminOfAllGroupsRelievesTheLastAdmin(t *testing.T) {
	c := newCluster(t)
	ann, bob := c.user("ann", rbac.Admin), c.user("bob", rbac.Support)
	c.serviceAccount("bot", in(rbac.Admin))
	c.must(c.a.SetGrants(c.ctx, bob.ID, rbac.AnyVersion, in(rbac.Admin, "ops")))
	c.refused(c.a.SetGrants(c.ctx, ann.ID, rbac.AnyVersion, in(rbac.Admin, "ops")), problem.Conflict, "last admin")
	c.refused(c.a.DeleteUser(c.ctx, ann.ID, rbac.AnyVersion), problem.Conflict, "last admin")
}

func TestARoleThatIsGrantedForSomeGroupsIsInUse(t *testing.T) {
	c := newCluster(t)
	c.must(c.a.CreateRole(c.ctx, rbac.Role{Name: "night"}))
	bot := c.serviceAccount("bot", in("night", "ops", "growth"))
	if roles, err := c.b.Roles(c.ctx); err != nil || roles[len(roles)-1].Users != 1 {
		t.Errorf("got %+v, %v", roles, err)
	}
	c.refused(c.a.DeleteRole(c.ctx, "night", rbac.AnyVersion), problem.Conflict, "1 user still has")
	c.must(c.a.DeleteUser(c.ctx, bot.ID, rbac.AnyVersion))
	c.must(c.a.DeleteRole(c.ctx, "night", rbac.AnyVersion))
}

func TestAServiceAccountHasNoPassword(t *testing.T) {
	c := newCluster(t)
	bot := c.serviceAccount("bot", in(rbac.Editor))
	c.refused(errOf(c.a.SignIn(c.ctx, "bot", "")), problem.Unauthenticated, "wrong username or password")
	c.refused(c.a.ResetPassword(c.ctx, bot.ID, rbac.AnyVersion, password), problem.Invalid, "has no password")
	withPassword := rbac.NewUser{Name: "other", Password: password, ServiceAccount: true, Grants: bot.Grants}
	c.refused(errOf(c.a.AddUser(c.ctx, withPassword)), problem.Invalid, "has no password")
}
