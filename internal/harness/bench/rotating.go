package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/seal"
)

// rotating times `belfry key rotate` over jobs that each have a secret, and one version with a copy of it.
func (b *bench) rotating() {
	jobs := cmp.Or(*onlyJobs, 100_000)
	for _, stores := range []struct {
		name    string
		install func() *installation
	}{{"MariaDB", b.install}, {"the embedded stores", b.installEmbedded}} {
		in, old := stores.install(), seal.NewKey()
		during(fmt.Sprintf("importing %d jobs", jobs), func() { in.addJobs("bench", "noop", jobs, notSoon) })
		secret := must(must(seal.New(old)).Seal([]byte(`{"headers":{"Authorization":"Bearer only-for-the-benchmark"}}`)))
		in.exec("UPDATE belfry_jobs SET secrets = ?", secret)
		in.env = append(in.env, "BELFRY_SECRET_KEY="+old, "BELFRY_NEW_SECRET_KEY="+seal.NewKey())
		from := time.Now()
		said, _, _ := strings.Cut(string(must(in.command("key", "rotate").Output())), "\n")
		took := time.Since(from)
		in.remove()
		b.result("Rotating the key with %d jobs on %s: %v. %s", jobs, stores.name, took.Round(100*time.Millisecond), said)
	}
}
