package rbac_test

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

func scope(groups []string, permissions ...rbac.Permission) rbac.TokenScope {
	return rbac.TokenScope{Permissions: permissions, Groups: groups}
}

func TestATokenHasWhatBothItsScopeAndItsUserAllow(t *testing.T) {
	c := newCluster(t)
	bot := c.serviceAccount("bot", in(rbac.Admin))
	issue := func(scope rbac.TokenScope) (string, error) {
		_, secret, err := c.a.IssueToken(c.ctx, rbac.NewToken{UserID: bot.ID, Name: "script", Scope: scope})
		return secret, err
	}
	runs, err := issue(scope([]string{"ops", "growth"}, rbac.JobRun))
	c.must(err)
	ops, err := issue(scope([]string{"ops"}))
	c.must(err)
	c.reaches(c.bearer(runs), "growth ops", rbac.JobRun)
	c.reaches(c.bearer(runs), "", rbac.JobList)
	c.reaches(c.bearer(ops), "ops", rbac.JobEdit)
	if who := c.bearer(ops); who.Can(rbac.UserManage) || slices.Contains(who.Roles, rbac.Admin) {
		t.Errorf("a token for one group is %+v", who)
	}
	c.refused(errOf(issue(scope([]string{"ops"}, rbac.UserManage))), problem.Invalid, "concerns all groups")

	c.must(c.a.SetGrants(c.ctx, bot.ID, rbac.AnyVersion, in(rbac.Operator, "growth", "billing")))
	c.reaches(c.bearer(runs), "growth", rbac.JobRun)
	c.reaches(c.bearer(ops), "", rbac.JobList)
	c.refused(errOf(issue(scope(nil, rbac.JobEdit))), problem.Invalid, "bot does not have the permission “Edit jobs”")
	c.refused(errOf(issue(scope([]string{"ops"}))), problem.Invalid, "no such access to the group “ops”")
	c.refused(errOf(issue(scope(nil, "fly"))), problem.Invalid, `"fly" is not a permission`)
	c.refused(errOf(issue(scope([]string{""}))), problem.Invalid, "cannot be the name of a group")

	hash := sha256.Sum256([]byte(runs))
	var found int64
	c.must(c.stores.DB.Table("belfry_tokens").Where("hash = ?", hex.EncodeToString(hash[:])).Count(&found).Error)
	if found != 0 {
		t.Error("a node of the last release would take the token, and ignore its scope")
	}
}

func TestATokenCannotMakeAWiderOne(t *testing.T) {
	c := newCluster(t)
	bot, other := c.serviceAccount("bot", in(rbac.Admin)), c.serviceAccount("other", in(rbac.Admin))
	wide, _, err := c.a.IssueToken(c.ctx, rbac.NewToken{UserID: bot.ID, Name: "wide"})
	c.must(err)
	narrow, secret, err := c.a.IssueToken(c.ctx, rbac.NewToken{
		UserID: bot.ID, Name: "narrow", Lifetime: time.Hour, Scope: scope([]string{"ops"}, rbac.JobList), Handlers: []string{"ops.*"},
	})
	c.must(err)
	who := c.bearer(secret)
	for wording, wanted := range map[string]rbac.NewToken{
		"permissions: must not be wider": {UserID: bot.ID, Scope: scope(nil, rbac.JobList, rbac.JobRun)},
		"groups: must not be wider":      {UserID: bot.ID, Scope: scope([]string{"ops", "growth"})},
		"handlers: must not be wider":    {UserID: bot.ID, Handlers: []string{"ops*"}},
		"lifetime: must not outlast":     {UserID: bot.ID, Lifetime: 2 * time.Hour},
		"only someone who manages users": {UserID: other.ID},
	} {
		wanted.Name = "child"
		_, _, err := c.a.IssueTokenAs(c.ctx, who, wanted)
		c.refused(err, problem.Forbidden, wording)
	}
	child, secret, err := c.a.IssueTokenAs(c.ctx, who, rbac.NewToken{UserID: bot.ID, Name: "child"})
	c.must(err)
	c.reaches(c.bearer(secret), "ops", rbac.JobList)
	c.reaches(c.bearer(secret), "", rbac.JobRun)
	if !child.ExpiresAt.Equal(narrow.ExpiresAt) || child.Handlers.Allow("billing.close") || !who.Oversees(child) || who.Oversees(wide) {
		t.Errorf("the token that it made is %+v", child)
	}
}
