//go:build integration

package main

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestRotatingTheKey(t *testing.T) {
	says := func(t *testing.T, got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	addAgent := func(s *shell) *server {
		token := s.adminToken()
		node := s.serve()
		node.token = token
		node.api("POST", "/agents", `{"name": "analyst", "base_url": "http://127.0.0.1:1/v1", "model": "m", "api_key": "hunter2"}`)
		return node
	}
	t.Run("in a data folder", func(t *testing.T) {
		s := newShell(t)
		node := addAgent(s)
		s.refuses("stop it first", "key", "rotate")
		node.End(os.Kill)
		says(t, s.run("", "key", "rotate"), "resealed under the new key: 1.")
		s.serve()
	})
	t.Run("in a cluster", func(t *testing.T) {
		cfg, next := testserver.Stores(t), seal.NewKey()
		keyless := newShell(t, "BELFRY_MYSQL="+cfg.MySQL, "BELFRY_REDIS="+cfg.Redis)
		s := keyless.with("BELFRY_SECRET_KEY=" + cmp.Or(cfg.SecretKey, seal.NewKey()))
		node, rotating := addAgent(s), s.with("BELFRY_NEW_SECRET_KEY="+next)
		rotating.refuses("stop ", "key", "rotate")
		node.End(os.Interrupt)
		s.refuses("BELFRY_NEW_SECRET_KEY", "key", "rotate")
		says(t, rotating.run("", "key", "rotate"), "resealed under the new key: 1.")
		says(t, rotating.run("", "key", "rotate"), "Nothing was changed")
		s.refuses("a key that this node does not have", "serve", "--listen", "127.0.0.1:0")
		keyless.with("BELFRY_SECRET_KEY=" + next).serve()
	})
}
