package rbac_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

// holdingLimits runs during while a transaction has locked every limit's row, or on SQLite the one writer.
func (c *cluster) holdingLimits(during func()) {
	c.must(c.stores.Transact(c.ctx, func(tx *gorm.DB) error {
		c.must(tx.Exec("UPDATE belfry_sign_in_limits SET attempts = attempts").Error)
		during()
		return nil
	}))
}

func TestARefusalWaitsForNoLock(t *testing.T) {
	c := newCluster(t)
	for range 10 {
		c.refused(errOf(c.a.SignIn(c.ctx, "ann", "incorrect")), problem.Unauthenticated, "wrong")
	}
	c.holdingLimits(func() {
		ctx, cancel := context.WithTimeout(c.ctx, 20*time.Second)
		defer cancel()
		c.refused(errOf(c.b.SignIn(ctx, "ann", "incorrect")), problem.TooMany, "too many failed sign-ins")
		c.refused(errOf(c.b.ByToken(ctx, "belfry_wrong")), problem.Unauthenticated, "token")
		c.refused(errOf(c.b.BySignIn(ctx, "wrong", true)), problem.Unauthenticated, "sign in again")
	})
}

func TestWaitingGuessesAreBoundedAndHoldNoConnection(t *testing.T) {
	const guesses, admitted = 100, 65
	c := newCluster(t)
	c.user("ann", rbac.Support)
	cookie := c.signIn("ann")
	ctx, giveUp := context.WithCancel(c.ctx)
	defer giveUp()
	answers := make(chan error, guesses)
	c.holdingLimits(func() {
		for i := range guesses {
			go func() { answers <- errOf(c.a.SignIn(ctx, fmt.Sprint("user", i), "incorrect")) }()
		}
		for range guesses - admitted {
			c.refused(<-answers, problem.TooMany, "too many people are signing in")
		}
		c.who(cookie)
		giveUp()
		for range admitted {
			if <-answers == nil { // Each may have been given up, or refused as wrong.
				t.Error("a wrong password signed someone in")
			}
		}
	})
	c.signIn("ann")
}
