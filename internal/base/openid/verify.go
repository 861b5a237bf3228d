package openid

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/belfry/belfry/internal/base/problem"
)

// maxSubject is in bytes, and is the standard's.
const maxSubject = 255

func (p *Provider) verify(ctx context.Context, discovered *oidc.Provider, tokens *oauth2.Token, flow Flow) (Identity, error) {
	signed, _ := tokens.Extra("id_token").(string)
	// The audience is checked below, where it can be told from other faults.
	token, err := discovered.VerifierContext(ctx, &oidc.Config{SkipClientIDCheck: true}).Verify(ctx, signed)
	if err != nil {
		return Identity{}, tokenRefusal(err)
	}
	identity := Identity{Issuer: p.Issuer, Subject: token.Subject, State: flow.State()}
	var issued struct {
		To string `json:"azp"`
	}
	if err := errors.Join(token.Claims(&identity.Claims), token.Claims(&issued)); err != nil {
		return Identity{}, tokenRefusal(err)
	}
	switch {
	case !slices.Contains(token.Audience, p.ClientID) || issued.To != "" && issued.To != p.ClientID:
		return Identity{}, because(errors.New("the ID token's audience is "+strings.Join(token.Audience, ", ")+", and its azp is "+issued.To),
			problem.New(problem.Forbidden, "the provider's answer is meant for another application"))
	case token.Nonce != flow.nonce():
		return Identity{}, because(errors.New("the ID token's nonce is not the one that was sent"),
			problem.New(problem.Forbidden, "the provider's answer belongs to another sign-in"))
	case token.Subject == "" || len(token.Subject) > maxSubject:
		return Identity{}, tokenRefusal(errors.New("the ID token's subject is missing or too long"))
	}
	return identity, nil
}

// addUserInfo adds the claims that the ID token lacks.
func addUserInfo(ctx context.Context, discovered *oidc.Provider, tokens *oauth2.Token, identity Identity) error {
	info, err := discovered.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		// The error quotes the answer, which may quote the token.
		return unreachable(errors.New("user info: " + strings.ReplaceAll(err.Error(), tokens.AccessToken, "…")))
	}
	if info.Subject != identity.Subject {
		return tokenRefusal(errors.New("the user info is of another subject than the ID token"))
	}
	var more Claims
	if err := info.Claims(&more); err != nil {
		return tokenRefusal(err)
	}
	// An address and the word that it is verified must come from the same place.
	if own := identity.Claims["email"]; len(own) == 0 {
		delete(identity.Claims, "email_verified")
	} else if !slices.Equal(own, more["email"]) {
		delete(more, "email_verified")
	}
	for name, values := range more {
		if len(identity.Claims[name]) == 0 {
			identity.Claims[name] = values
		}
	}
	return nil
}
