//go:build integration

package stores_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

// selfSigned writes a certificate for 127.0.0.1 that is its own authority.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return write("CERTIFICATE", cert), write("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
}

func TestTLSAndPasswords(t *testing.T) {
	const password = "hunter2/@?:#"
	cert, key := selfSigned(t)
	stranger, _ := selfSigned(t)

	mysql := testserver.StartMySQL(t, "--ssl-cert="+cert, "--ssl-key="+key)
	must(t, mysql.Exec("CREATE DATABASE jobs",
		"CREATE USER belfry@localhost IDENTIFIED BY '"+password+"' REQUIRE SSL", "GRANT ALL ON jobs.* TO belfry@localhost"))
	redisAddr, err := testserver.FreeAddress()
	must(t, err)
	testserver.StartRedis(t, "--tls-port", strings.TrimPrefix(redisAddr, "127.0.0.1:"), "--tls-auth-clients", "no",
		"--tls-cert-file", cert, "--tls-key-file", key, "--requirepass", password)

	good := stores.Config{
		MySQL: "belfry:" + password + "@tcp(" + mysql.Addr + ")/jobs?timeout=30s", MySQLCA: cert,
		Redis: "rediss://" + url.UserPassword("", password).String() + "@" + redisAddr + "/1?dial_timeout=30s", RedisCA: cert,
	}
	s := testserver.Connect(t, good)
	must(t, s.DB.Exec(bumpVersion).Error)
	must(t, s.Redis.Set(t.Context(), s.Key("a"), 1, 0).Err())

	for _, c := range []struct {
		spoil       func(*stores.Config)
		flag, cause string
	}{
		{func(c *stores.Config) { c.MySQLCA = stranger }, "--mysql: ", "unknown authority"},
		{func(c *stores.Config) { c.MySQLCA = "" }, "--mysql: ", "Access denied"},
		{func(c *stores.Config) { c.MySQL = strings.Replace(c.MySQL, "#", "!", 1) }, "--mysql: ", "Access denied"},
		{func(c *stores.Config) { c.MySQL = strings.Replace(c.MySQL, "jobs", "other", 1) }, "--mysql: ", "database 'other'"},
		{func(c *stores.Config) { c.RedisCA = stranger }, "--redis: ", "unknown authority"},
		{func(c *stores.Config) { c.Redis = strings.Replace(c.Redis, "%23", "", 1) }, "--redis: ", "WRONGPASS"},
	} {
		cfg := good
		c.spoil(&cfg)
		_, err := stores.Open(t.Context(), cfg)
		if err == nil || !strings.HasPrefix(err.Error(), c.flag) || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s…%s", err, c.flag, c.cause)
		}
	}
}
