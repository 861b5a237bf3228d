package builtin

import (
	"fmt"
	"strings"
	"testing"
)

// These URLs are only compared: nothing is sent.
func TestAllowList(t *testing.T) {
	list, err := newAllowList([]string{"https://app.test/hooks/", " http://[::1]:9000", "http://app.test/a%20b"})
	if err != nil {
		t.Fatal(err)
	}
	for want, addresses := range map[string][]string{
		"<nil>": {
			"https://app.test/hooks", " HTTPS://APP.test:443/hooks/a?b=../c#d ", "https://app.test/%68ooks/a",
			"https://app.test/hooks/group%2Fproject", "https://app.test/hooks/a..b/...", "https://app.test/hooks/./a",
			"http://[::1]:9000", "http://[::1]:9000/any", "http://app.test:80/a b/c",
		},
		"is not under any allowed URL": {
			"http://app.test/hooks", "https://app.test:444/hooks", "https://app.test.other.test/hooks", "https://app.test",
			"https://app.test/hooks-admin", "https://app.test/Hooks", "https://app.test/hooks%2Fa", "https://app.test//hooks",
			"https://other.test/?https://app.test/hooks", "https://other.test#@app.test/hooks", "http://[::1]:900",
		},
		".. segment": {
			"https://app.test/hooks/..", "https://app.test/hooks/../admin", "https://app.test/hooks/%2E%2e/admin",
			"https://app.test/hooks/..%2Fadmin", "https://app.test/hooks/a%2f..%2f..%2fadmin", `https://app.test/hooks/..\admin`,
			"https://app.test/hooks/..;/admin", "https://app.test/hooks/%252e%252e%252fadmin",
		},
		"user name or password": {"https://app.test@other.test/hooks", "https://a:b@app.test/hooks"},
		"starts with http":      {"", "app.test/hooks", "ftp://app.test/hooks", "https:app.test/hooks", "https://app.test/hooks/%zz"},
		"port above":            {"https://app.test:65979/hooks"},
	} {
		for _, address := range addresses {
			if _, err := list.admit(address); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %s", address, err, want)
			}
		}
	}
}

func TestNothingIsAllowedByDefault(t *testing.T) {
	if _, err := allowList(nil).admit("https://app.test"); !strings.Contains(fmt.Sprint(err), "no URL is yet") {
		t.Errorf("got %v", err)
	}
}

func TestARefusalSaysWhatIsAllowed(t *testing.T) {
	list, err := newAllowList([]string{"https://chat.test/hook/Zq81kLm03XvB72pQw9Rt", "https://app.test/tasks/"})
	if err != nil {
		t.Fatal(err)
	}
	const want = "is not under any allowed URL. Use one under https://app.test/tasks/, https://chat.test/hook/********, or ask whoever runs Belfry to allow it"
	if _, err := list.admit("http://app.test/tasks/a"); fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestBadPrefixesAreAllNamed(t *testing.T) {
	_, err := HTTPRequest([]string{"app.test", "https://app.test/*", "https://app.test/a?b", "https://a:hunter2@app.test"})
	if text := fmt.Sprint(err); strings.Count(text, "allow-url ") != 4 || strings.Contains(text, "hunter2") {
		t.Errorf("got %v", err)
	}
}
