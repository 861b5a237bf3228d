package rbac_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

const (
	ssoSignInLifetime = 20 * time.Hour
	ssoTokenLifetime  = 48 * time.Hour
)

func (c *cluster) mapping(value, role string, groups ...string) rbac.Mapping {
	c.Helper()
	mapping, err := c.a.CreateMapping(c.ctx, rbac.Mapping{Claim: "groups", Value: value, Grant: rbac.Grant{Role: role, Groups: groups}})
	c.must(err)
	return mapping
}

// person calls themselves ann, whoever they are.
func person(subject string, groups ...string) openid.Identity {
	claims := openid.Claims{"preferred_username": {"ann"}, "email": {"ann@example.com"}, "groups": groups}
	return openid.Identity{Issuer: "https://login.example.com", Subject: subject, Claims: claims, State: rand.Text()}
}

func (c *cluster) trySSO(identity openid.Identity) (string, error) {
	return c.a.SignInAs(c.ctx, identity, ssoSignInLifetime, ssoTokenLifetime)
}

func (c *cluster) sso(identity openid.Identity) string {
	c.Helper()
	cookie, err := c.trySSO(identity)
	c.must(err)
	return cookie
}

func (c *cluster) edits(cookie, want string) {
	c.Helper()
	if got := fmt.Sprint(c.who(cookie).GroupsFor(rbac.JobEdit).Names()); got != want {
		c.Errorf("they may edit %s, want %s", got, want)
	}
}

func TestAPersonIsTheirIssuerAndSubject(t *testing.T) {
	c := newCluster(t)
	c.user("Ann", rbac.Admin)
	c.mapping("staff", rbac.Support)
	elsewhere, renamed, unprintable := person("a", "staff"), person("a", "staff"), person("z", "staff")
	elsewhere.Issuer += "/other"
	renamed.Claims["preferred_username"] = []string{"annie"}
	unprintable.Claims["preferred_username"] = []string{"a\nb"}
	for i, identity := range []openid.Identity{person("a", "staff"), person("A", "staff"), elsewhere, renamed, unprintable} {
		want := []string{"ann (2)", "ann (3)", "ann (4)", "ann (2)", "ann@example.com"}[i]
		if who := c.who(c.sso(identity)); who.Name != want || who.Can(rbac.UserManage) {
			t.Errorf("person %d is %+v, want %s", i, who, want)
		}
	}
}

func TestFirstSignInsAtOnceMakeOneUser(t *testing.T) {
	c := newCluster(t)
	c.mapping("staff", rbac.Support)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if _, err := c.trySSO(person("a", "staff")); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if users, err := c.b.Users(c.ctx); err != nil || len(users) != 1 {
		t.Errorf("got %v, %v", users, err)
	}
}

func TestClaimsGiveGrantsAfreshAtEachSignIn(t *testing.T) {
	c := newCluster(t)
	c.mapping("pay", rbac.Editor, "payments")
	c.mapping("grow", rbac.Editor, "growth")
	c.mapping("root", rbac.Admin)
	first := c.sso(person("a", "pay", "grow"))
	c.edits(first, "[growth payments]")
	c.sso(person("a", "grow"))
	c.edits(first, "[growth]")

	setup, err := c.a.SetupLink(c.ctx)
	c.must(err)

	// Even the last admin loses everything, and does not get the old sign-ins and tokens back.
	id := c.who(c.sso(person("a", "root"))).UserID
	token := c.token(rbac.User{ID: id})
	if _, err := c.trySSO(person("a", "sales")); !errors.Is(err, rbac.ErrNoMapping) {
		t.Fatalf("got %v", err)
	}
	if user, err := c.b.User(c.ctx, id); err != nil || len(user.Roles) > 0 {
		t.Errorf("got %+v, %v", user, err)
	}
	c.refused(c.b.CheckSetupLink(c.ctx, setup), problem.Forbidden, "has expired")
	c.sso(person("a", "root"))
	c.signedOut(first)
	c.refused(errOf(c.b.ByToken(c.ctx, token)), problem.Unauthenticated, "revoked")
}

func TestALeaverLosesTheirSignInAndThenTheirTokens(t *testing.T) {
	c := newCluster(t)
	c.mapping("staff", rbac.Support)
	cookie := c.sso(person("a", "staff"))
	token, local := c.token(rbac.User{ID: c.who(cookie).UserID}), c.token(c.user("bob", rbac.Support))
	for range 3 {
		c.clock.Advance(ssoSignInLifetime / 4)
		c.must(errOf(c.b.BySignIn(c.ctx, cookie, true)))
	}
	c.clock.Advance(ssoSignInLifetime / 4)
	c.signedOut(cookie)
	c.must(errOf(c.b.ByToken(c.ctx, token)))

	c.clock.Advance(ssoTokenLifetime - ssoSignInLifetime)
	c.refused(errOf(c.b.ByToken(c.ctx, token)), problem.Unauthenticated, "sign in to the portal again")
	c.must(errOf(c.b.ByToken(c.ctx, local)))
	c.sso(person("a", "staff"))
	c.must(errOf(c.b.ByToken(c.ctx, token)))

	brief, err := c.a.SignInAs(c.ctx, person("a", "staff"), time.Hour, time.Hour)
	c.must(err)
	c.clock.Advance(time.Hour)
	c.signedOut(brief)
}

func TestAProvidersUserHasNoOtherWayIn(t *testing.T) {
	c := newCluster(t)
	c.mapping("staff", rbac.Support)
	id := c.who(c.sso(person("a", "staff"))).UserID
	c.refused(c.a.ResetPassword(c.ctx, id, rbac.AnyVersion, password), problem.Conflict, "single sign-on")
	c.refused(c.a.SetRoles(c.ctx, id, rbac.AnyVersion, rbac.Admin), problem.Conflict, "single sign-on")
	c.refused(errOf(c.a.SignInLink(c.ctx, id)), problem.Conflict, "no password")
	c.refused(errOf(c.a.SignIn(c.ctx, "ann", "")), problem.Unauthenticated, "wrong")
	c.must(c.a.DisableUser(c.ctx, id, rbac.AnyVersion))
	c.refused(errOf(c.trySSO(person("a", "staff"))), problem.Forbidden, "disabled")
}

func TestChangingAMappingAppliesAtOnce(t *testing.T) {
	c := newCluster(t)
	pay, grow, root := c.mapping("pay", rbac.Editor, "payments"), c.mapping("grow", rbac.Editor, "growth"), c.mapping("root", rbac.Admin)
	cookie := c.sso(person("a", "pay", "grow"))
	pay.Grant.Groups = []string{"billing"}
	edited, err := c.a.UpdateMapping(c.ctx, pay)
	c.must(err)
	c.edits(cookie, "[billing growth]")
	c.refused(errOf(c.a.UpdateMapping(c.ctx, pay)), problem.Conflict, "someone else")
	c.refused(c.a.DeleteMapping(c.ctx, pay.ID, pay.Version), problem.Conflict, "someone else")
	edited.Value = "finance"
	c.must(errOf(c.a.UpdateMapping(c.ctx, edited)))
	c.edits(cookie, "[growth]")
	c.must(c.a.DeleteMapping(c.ctx, grow.ID, grow.Version))
	c.signedOut(cookie)

	c.sso(person("b", "root"))
	c.refused(c.a.DeleteMapping(c.ctx, root.ID, root.Version), problem.Conflict, "no admin")
}

func TestAMappingIsChecked(t *testing.T) {
	c := newCluster(t)
	c.must(c.a.CreateRole(c.ctx, rbac.Role{Name: "auditor"}))
	auditors := c.mapping("audit", "Auditor")
	c.refused(c.a.DeleteRole(c.ctx, "auditor", rbac.AnyVersion), problem.Conflict, "groups = audit")
	c.refused(errOf(c.a.CreateMapping(c.ctx, auditors)), problem.Conflict, "already")
	c.refused(errOf(c.a.CreateMapping(c.ctx, rbac.Mapping{Claim: "groups", Grant: auditors.Grant})), problem.Invalid, "value: is required")
	// Blank groups must not come to mean all groups.
	for says, grant := range map[string]rbac.Grant{"no role named": {Role: "king"}, "groups": {Role: rbac.Editor, Groups: []string{" "}}} {
		c.refused(errOf(c.a.CreateMapping(c.ctx, rbac.Mapping{Claim: "a", Value: "b", Grant: grant})), problem.Invalid, says)
	}
}

func TestASignInLinkEndsWhenReplacedOrLate(t *testing.T) {
	c := newCluster(t)
	user := c.user("ann", rbac.Admin)
	first, err := c.a.SignInLink(c.ctx, user.ID)
	c.must(err)
	second, err := c.a.SignInLink(c.ctx, user.ID)
	c.must(err)
	c.refused(errOf(c.b.SignInByLink(c.ctx, first)), problem.Forbidden, "is wrong")
	c.must(errOf(c.b.CheckSignInLink(c.ctx, second)))
	c.clock.Advance(rbac.SignInLinkLifetime)
	c.refused(errOf(c.b.SignInByLink(c.ctx, second)), problem.Forbidden, "expired")
}
