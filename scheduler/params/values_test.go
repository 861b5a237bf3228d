package params_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/params"
)

func TestFromJSONRevealsSecretsWhereverTheyAre(t *testing.T) {
	type login struct {
		Password params.Secret `json:"password"`
		Name     params.Secret `json:"name"`
	}
	values, err := params.FromJSON(&struct {
		login
		Name    string         `json:"name"`
		Others  []*login       `json:"others"`
		More    map[string]any `json:"more"`
		Skipped params.Secret  `json:"-"`
		Empty   time.Duration  `json:"empty,omitempty"`
		Bytes   []byte
		At      time.Time
	}{
		login: login{"one", "hidden"}, Name: "outer", Others: []*login{nil, {Password: "two"}}, Skipped: "never", Bytes: []byte("x"),
		More: map[string]any{"token": params.Secret("three"), "wait": 90 * time.Second, "big": int64(1<<62 + 1)},
	})
	got, _ := json.Marshal(values)
	const want = `{"At":"0001-01-01T00:00:00Z","Bytes":"eA==","more":{"big":4611686018427387905,"token":"three","wait":"90s"},` +
		`"name":"outer","others":[null,{"name":"","password":"two"}],"password":"one"}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
