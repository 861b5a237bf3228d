package outbound

import (
	"errors"
	"testing"
)

// The dialer's hook is called by itself, so nothing is ever sent to these addresses.
func TestGuard(t *testing.T) {
	for address, want := range map[string]error{
		"169.254.169.254:80":          ErrRefused,
		"169.254.0.1:443":             ErrRefused,
		"[::ffff:169.254.169.254]:80": ErrRefused,
		"[64:ff9b::a9fe:a9fe]:80":     ErrRefused,
		"[fe80::1%eth0]:80":           ErrRefused,
		"[fd00:ec2::254%eth0]:80":     ErrRefused,
		"100.100.100.200:80":          ErrRefused,
		"224.0.0.251:80":              ErrRefused,
		"127.0.0.1:80":                nil,
		"[::1]:80":                    nil,
		"10.0.0.1:80":                 nil,
		"169.255.0.1:80":              nil,
		"[64:ff9b::c000:201]:80":      nil,
	} {
		if got := Dialer().Control("tcp", address, nil); !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}
