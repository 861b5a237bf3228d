package rbac_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
)

func TestSetupLinkWorksOnceOnAnyNode(t *testing.T) {
	c := newCluster(t)
	c.user("helper", rbac.Support)
	stale, err := c.a.SetupLink(c.ctx)
	c.must(err)
	c.clock.Advance(rbac.SetupLinkLifetime)
	link, err := c.a.SetupLink(c.ctx)
	c.must(err)
	for _, bad := range []string{stale, "", "guess"} {
		c.refused(errOf(c.b.CompleteSetup(c.ctx, bad, "root", password)), problem.Forbidden, "wrong or has expired")
	}
	c.refused(errOf(c.b.CompleteSetup(c.ctx, link, "root", "short")), problem.Invalid, "password: must be at least 8")

	cookies := make(chan string, 4)
	var racers sync.WaitGroup
	for i := range cap(cookies) {
		racers.Go(func() {
			if cookie, err := c.b.CompleteSetup(c.ctx, link, fmt.Sprint("root", i), password); err == nil {
				cookies <- cookie
			} else {
				c.refused(err, problem.Forbidden, "already set up")
			}
		})
	}
	racers.Wait()
	if len(cookies) != 1 || !c.who(<-cookies).Can(rbac.UserManage) {
		t.Error("the link must make exactly one admin, and sign them in")
	}
	if again, err := c.a.SetupLink(c.ctx); again != "" || err != nil {
		t.Errorf("with an admin, SetupLink gave %q, %v", again, err)
	}
}

func TestSignInAndOut(t *testing.T) {
	c := newCluster(t)
	c.user(" Zoë ", rbac.Support)
	for _, name := range []string{"Zoë", "nobody", "", "\xff"} {
		c.refused(errOf(c.a.SignIn(c.ctx, name, "incorrect")), problem.Unauthenticated, "wrong username or password")
	}
	kept, ended := c.signIn("ZOE\u0308 "), c.signIn("zoë")
	var woken atomic.Bool
	defer c.b.Watch(func() { woken.Store(true) })()
	c.must(c.a.SignOut(c.ctx, ended))
	c.must(c.a.SignOut(c.ctx, ended))
	c.signedOut(ended)
	c.signedOut("")
	who := c.who(kept)
	if who.Name != "Zoë" {
		t.Errorf("signed in as %q", who.Name)
	}
	testserver.Eventually(t, "the other node's streams are woken", func() bool {
		c.must(c.a.SignOut(c.ctx, c.signIn("zoë"))) // A slow machine can lose a notice.
		return woken.Load()
	})
	c.must(c.a.EndSignIns(c.ctx, who.UserID))
	c.signedOut(kept)
}

func TestOnlyUseProlongsASignInAndNotForEver(t *testing.T) {
	c := newCluster(t)
	c.user("ann", rbac.Support)
	polled, used := c.signIn("ann"), c.signIn("ann")
	step := rbac.SignInIdleTime / 2
	for age := step; age < rbac.SignInLifetime; age += step {
		c.clock.Advance(step)
		c.must(errOf(c.b.BySignIn(c.ctx, used, true)))
		if _, err := c.b.BySignIn(c.ctx, polled, false); (err == nil) != (age < rbac.SignInIdleTime) {
			t.Fatalf("polling at age %v gave %v", age, err)
		}
	}
	c.clock.Advance(step)
	c.signedOut(used)
}

func TestGuessesAreLimitedPerAccountEvenInParallel(t *testing.T) {
	c := newCluster(t)
	ann := c.user("ann", rbac.Support)
	c.user("bob", rbac.Support)
	guess := func() {
		var checked atomic.Int32
		var guessers sync.WaitGroup
		for i := range 16 {
			guessers.Go(func() {
				if _, err := c.b.SignIn(c.from(fmt.Sprint("198.51.100.", i)), "ANN", "incorrect"); problem.Is(err, problem.Unauthenticated) {
					checked.Add(1)
				} else {
					c.refused(err, problem.TooMany, "try again in 5 minutes")
				}
			})
		}
		guessers.Wait()
		if checked.Load() != 10 {
			t.Errorf("%d guesses were checked, want 10", checked.Load())
		}
		c.refused(errOf(c.a.SignIn(c.ctx, "ann", password)), problem.TooMany, "too many")
	}
	guess()
	c.signIn("bob")
	c.clock.Advance(5 * time.Minute)
	c.signIn("ann")
	guess()
	c.must(c.a.ResetPassword(c.ctx, ann.ID, rbac.AnyVersion, password))
	c.signIn("ann")
}

func TestGuessesAreLimitedPerAddress(t *testing.T) {
	c := newCluster(t)
	c.user("ann", rbac.Support)
	for i := range 30 {
		ctx := c.from(fmt.Sprint("2001:db8::", i+1))
		if i%10 == 9 { // Signing in neither counts nor buys more guesses.
			c.must(errOf(c.a.SignIn(ctx, "ann", password)))
		}
		c.refused(errOf(c.a.SignIn(ctx, fmt.Sprint("user", i), password)), problem.Unauthenticated, "wrong")
	}
	c.refused(errOf(c.b.SignIn(c.from("2001:db8::ffff"), "ann", password)), problem.TooMany, "too many")
	c.must(errOf(c.b.SignIn(c.from("2001:db8:1::1"), "ann", password)))
}

func TestPeopleSignInAndRolesChangeWhileRedisIsDown(t *testing.T) {
	c := clusterOn(t, testserver.Connect(t, testserver.Embedded(t)))
	c.stores.EmbeddedRedis.SetError("LOADING Redis is loading the dataset in memory")
	ann := c.user("ann", rbac.Editor)
	cookie := c.signIn("ann")
	before := c.who(cookie)
	c.must(c.a.SetRoles(c.ctx, ann.ID, rbac.AnyVersion, rbac.Support))
	if !before.Can(rbac.JobEdit) || c.who(cookie).Can(rbac.JobEdit) {
		t.Error("the other node did not follow the change of role")
	}
}

func TestChangingAPasswordEndsOtherSignIns(t *testing.T) {
	c := newCluster(t)
	ann := c.user("ann", rbac.Support)
	here, elsewhere := c.signIn("ann"), c.signIn("ann")
	c.refused(c.a.ChangePassword(c.ctx, c.who(here), "incorrect", "a new password"), problem.Invalid, "current_password: ")
	c.refused(c.a.ChangePassword(c.ctx, c.who(here), password, "short"), problem.Invalid, "password: must be at least")
	c.must(c.a.ChangePassword(c.ctx, c.who(here), password, "a new password"))
	c.signedOut(elsewhere)
	c.who(here)
	c.refused(errOf(c.a.SignIn(c.ctx, "ann", password)), problem.Unauthenticated, "wrong")
	c.must(errOf(c.a.SignIn(c.ctx, "ann", "a new password")))
	c.must(c.a.ResetPassword(c.ctx, ann.ID, rbac.AnyVersion, password))
	c.signedOut(here)
}

func TestTokensExpireAndAreRevokedByTheirOwner(t *testing.T) {
	c := newCluster(t)
	ann, bob := c.user("ann", rbac.Operator), c.user("bob", rbac.Operator)
	lasting := c.token(ann)
	brief, err := c.a.CreateToken(c.ctx, ann.ID, "brief", time.Hour)
	c.must(err)
	c.must(errOf(c.b.ByToken(c.ctx, brief)))
	c.clock.Advance(time.Hour)
	for _, bad := range []string{brief, "", c.signIn("ann")} {
		c.refused(errOf(c.b.ByToken(c.ctx, bad)), problem.Unauthenticated, "token")
	}
	c.signedOut(lasting)
	if who, err := c.b.ByToken(c.ctx, lasting); err != nil || who.UserID != ann.ID || !who.Can(rbac.JobRun) {
		t.Errorf("got %+v, %v", who, err)
	}

	tokens, err := c.a.Tokens(c.ctx, ann.ID)
	c.must(err)
	if len(tokens) != 2 || tokens[1].LastUsedAt.UnixMilli() != c.clock.Now().UnixMilli() || !tokens[1].ExpiresAt.IsZero() {
		t.Fatalf("tokens = %+v", tokens)
	}
	c.refused(c.a.RevokeToken(c.ctx, bob.ID, tokens[1].ID), problem.NotFound, "no such token")
	c.must(c.a.RevokeToken(c.ctx, ann.ID, tokens[1].ID))
	c.refused(errOf(c.b.ByToken(c.ctx, lasting)), problem.Unauthenticated, "revoked")
	c.refused(errOf(c.a.CreateToken(c.ctx, ann.ID, " ", -1)), problem.Invalid, "name: is required; lifetime: ")
}

func TestRunDeletesWhatHasExpired(t *testing.T) {
	c := newCluster(t)
	c.user("ann", rbac.Support)
	c.signIn("ann")
	done := make(chan error)
	go func() { done <- c.b.Run(c.ctx) }()
	t.Cleanup(func() { c.must(<-done) })
	c.must(c.clock.BlockUntilContext(c.ctx, 2))
	c.clock.Advance(rbac.SignInIdleTime - time.Minute)
	fresh := c.signIn("ann")
	testserver.Eventually(t, "one sign-in is left", func() bool {
		c.clock.Advance(time.Minute)
		var left int64
		c.must(errOf(c.b.BySignIn(c.ctx, fresh, true)))
		c.must(c.stores.DB.Table("belfry_sign_ins").Count(&left).Error)
		return left == 1
	})
}
