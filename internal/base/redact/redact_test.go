package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/redact"
)

func inJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return strings.ReplaceAll(strings.Trim(string(encoded), `"`), "/", `\/`)
}

var encodings = map[string]func(string) string{
	"plain": func(text string) string { return text }, "upper": strings.ToUpper,
	"query": url.QueryEscape, "path": url.PathEscape, "html": html.EscapeString, "json": inJSON,
	"ascii":         func(text string) string { return strings.Trim(strconv.QuoteToASCII(text), `"`) },
	"query twice":   func(text string) string { return url.QueryEscape(url.QueryEscape(text)) },
	"html in json":  func(text string) string { return inJSON(html.EscapeString(text)) },
	"hex":           func(text string) string { return hex.EncodeToString([]byte(text)) },
	"base64":        func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) },
	"base64 in url": func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
}

func TestAValueIsFoundInEveryEncoding(t *testing.T) {
	for _, value := range []string{"hunter2", `open+se/sa"me<&>now`, "pässwört密码", "tok%2Ben"} {
		secrets, words := redact.NewSecrets([]string{value}), redact.NewWords([]string{"/hook?a=" + value}, nil)
		for name, encode := range encodings {
			text := "refused: " + encode(value) + " is wrong"
			if got := secrets.Replace(text, "#"); got != "refused: # is wrong" {
				t.Errorf("the secret %q in %s: %s", value, name, got)
			}
			if got := words.Replace(text, "#"); got != "refused: # is wrong" {
				t.Errorf("the words of %q in %s: %s", value, name, got)
			}
		}
	}
}

func TestAPartOfASecretIsFound(t *testing.T) {
	secrets := redact.NewSecrets([]string{"Basic YW5uOm9wZW5zZXNhbWU=", "lang=en; sid=abcdef", "sk-4f9a8b7c6d5e4f3a2b1c", "topple", "on"})
	for text, want := range map[string]string{
		"wrong password opensesame":  "wr#g password #",
		"sid abcdef has ended":       "sid # has ended",
		"key sk-4f9a8b7c6... is bad": "key #... is bad",
		`C:\topple`:                  `C:\#`,
		"eHRvcHBsZXg":                "eH#Xg",
		"Basic is a scheme, ON 100%": "Basic is a scheme, ON 100%",
	} {
		if got := secrets.Replace(text, "#"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWordsLeaveTheStatusAndTheReceiversOwnWords(t *testing.T) {
	words := redact.NewWords([]string{"/services/T01/marmalade?pin=4821&v=1", "<error><pass>p@ss.word</pass><n>500</n></error>"}, []string{"http://10.0.0.1"})
	for text, want := range map[string]string{
		"HTTP 500 Internal Server Error: NullPointerException": "HTTP 500 Internal Server Error: NullPointerException",
		"POST http://10.0.0.1/services/T01/marmalade":          "POST http://10.0.0.1/#",
		"redirected to https://b.example/ticket, which is not": "redirected to https://b.example/#, which is not",
		"no channel MARMALADE for user4821":                    "no channel # for #",
		"p@ss.word was refused":                                "# was refused",
		"no channel marm…":                                     "no channel #…",
		"no channel marmala":                                   "no channel #",
		"digest 9c56cc51b374c3ba189210d5b6d4bf57 differs":      "digest # differs",
	} {
		if got := words.Replace(text, "#"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzAnyTextCanBeRedacted(f *testing.F) {
	f.Add(`a%2\ud83d\ude00&#x41;\`, "%\xff&amp;\\u00e9 😀A…")
	f.Fuzz(func(t *testing.T, value, text string) {
		redact.NewWords([]string{value}, []string{value}).Replace(text, "#")
		got := redact.NewSecrets([]string{value}).Replace(text+value, "\x00")
		if value != "" && !strings.Contains(value, "\x00") && isText(value+text) && strings.Contains(got, value) {
			t.Errorf("%q is left in %q", value, got)
		}
	})
}

func isText(text string) bool { return strings.ToValidUTF8(text, "") == text }
