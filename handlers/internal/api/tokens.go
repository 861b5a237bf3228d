package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// TokenLimits make a token narrower than its user. An empty list sets no limit of its own.
type TokenLimits struct {
	Permissions []rbac.Permission `json:"permissions" required:"false"`
	Groups      []string          `json:"groups" required:"false"`
	Handlers    []string          `json:"handlers" required:"false" doc:"Patterns of the handler keys that its workers may serve."`
}

// Token describes an API token.
type Token struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	UserID string `json:"user_id"`
	User   string `json:"user"`
	TokenLimits
	CreatedAt  Time   `json:"created_at"`
	ExpiresAt  Time   `json:"expires_at"`
	LastUsedAt Time   `json:"last_used_at"`
	Token      string `json:"token,omitempty" doc:"The token itself, which only the call that made it gives."`
}

// TokenRequest asks for a token. It takes each limit that it leaves out from the token that asks.
type TokenRequest struct {
	Name      string `json:"name"`
	UserID    string `json:"user_id" required:"false" doc:"A service account. By default, the user of the token that asks."`
	ExpiresIn string `json:"expires_in" required:"false" doc:"Such as 90d."`
	TokenLimits
}

func presentToken(t rbac.Token) Token {
	return Token{
		ID: scheduler.ID(t.ID).String(), Name: t.Name, UserID: scheduler.ID(t.UserID).String(), User: t.UserName,
		TokenLimits: TokenLimits{
			Permissions: append([]rbac.Permission{}, t.Scope.Permissions...),
			Groups:      append([]string{}, t.Scope.Groups...), Handlers: append([]string{}, t.Handlers...),
		},
		CreatedAt: Time{t.CreatedAt}, ExpiresAt: Time{t.ExpiresAt}, LastUsedAt: Time{t.LastUsedAt},
	}
}

func (r TokenRequest) parse(caller rbac.Principal) (rbac.NewToken, error) {
	wanted := rbac.NewToken{
		UserID: caller.UserID, Name: r.Name, Scope: rbac.TokenScope{Permissions: r.Permissions, Groups: r.Groups}, Handlers: r.Handlers,
	}
	var wrong problem.Fields
	if r.UserID != "" {
		id, err := scheduler.ParseID(r.UserID)
		wrong.Nest("user_id", err)
		wanted.UserID = int64(id)
	}
	if r.ExpiresIn != "" {
		lifetime, err := duration.Parse(r.ExpiresIn)
		wrong.Nest("expires_in", err)
		wanted.Lifetime = lifetime
	}
	return wanted, wrong.Err()
}

func (s *server) tokenOperations() {
	serve(s, operation{"listTokens", "GET /tokens", "List your tokens, or everyone's if you manage users", anyToken, http.StatusOK}, s.listTokens)
	serve(s, operation{"createToken", "POST /tokens", "Create a token", anyToken, http.StatusCreated}, s.createToken)
	serve(s, operation{"getToken", "GET /tokens/{id}", "Describe a token", anyToken, http.StatusOK}, withID(idOnly(s.getToken)))
	serveDelete(s, operation{"revokeToken", "DELETE /tokens/{id}", "Revoke a token", anyToken, http.StatusNoContent}, s.revokeToken)
}

type tokenQuery struct {
	UserID int64 `query:"user_id" minimum:"1"`
	Paging
}

func (s *server) listTokens(ctx context.Context, in tokenQuery) (List[Token], error) {
	all, err := s.Access.TokensSeenBy(ctx, callerOf(ctx))
	if err != nil {
		return List[Token]{}, err
	}
	all = slices.DeleteFunc(all, func(token rbac.Token) bool { return in.UserID != 0 && token.UserID != in.UserID })
	tokens, err := pageOf(all, in.Paging)
	return listOf(tokens, presentToken), err
}

func (s *server) createToken(ctx context.Context, in struct{ Body TokenRequest }) (Token, error) {
	wanted, err := in.Body.parse(callerOf(ctx))
	if err != nil {
		return Token{}, err
	}
	issued, secret, err := s.Access.IssueTokenAs(ctx, callerOf(ctx), wanted)
	token := presentToken(issued)
	token.Token = secret
	return token, renameFields(err, map[string]string{"lifetime": "expires_in"})
}

func (s *server) getToken(ctx context.Context, id scheduler.ID) (Token, error) {
	found, err := s.Access.TokenSeenBy(ctx, callerOf(ctx), int64(id))
	return presentToken(found), err
}

func (s *server) revokeToken(ctx context.Context, id scheduler.ID) error {
	found, err := s.Access.TokenSeenBy(ctx, callerOf(ctx), int64(id))
	if err != nil {
		return err
	}
	return s.Access.RevokeToken(ctx, found.UserID, found.ID)
}
