package redact

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// anchorLength is how much of a form finds it in the index. A shorter secret is found only as it is written.
	anchorLength = 6
	// shortestPart keeps a part of a secret such as "on" from being taken out of every line.
	shortestPart = 8
	// A text that has this much of a token has quoted it and cut it short. Letters alone may be
	// ordinary words, so it takes more of them.
	pieceWithDigits, pieceOfLetters = 8, 12
)

// Secrets finds known secrets in a text: whole, without a scheme such as Bearer, cut short, in
// base64 or in hex. It leaves the rest of the text alone. A nil one finds nothing.
type Secrets struct {
	short    []string
	byAnchor map[string][]string
	// starts has a flag for the first two bytes of each form, which spares most look-ups.
	starts [1024]bool
}

var (
	afterScheme = regexp.MustCompile(`^\w+ (\S{6,})$`)
	tokenRun    = regexp.MustCompile(`[A-Za-z0-9_+-]{9,}`)
)

// NewSecrets is nil if there are none.
func NewSecrets(secrets []string) *Secrets {
	if !slices.ContainsFunc(secrets, func(secret string) bool { return secret != "" }) {
		return nil
	}
	s := &Secrets{byAnchor: map[string][]string{}}
	for _, secret := range secrets {
		for _, part := range partsOf(secret) {
			for _, r := range readings(part) {
				s.addEveryForm(r.text)
			}
		}
	}
	return s
}

// partsOf gives a secret, and the parts of it that a receiver might quote alone.
func partsOf(secret string) []string {
	parts := []string{secret}
	if match := afterScheme.FindStringSubmatch(secret); match != nil {
		parts = append(parts, match[1])
		login, err := base64.StdEncoding.DecodeString(match[1])
		if _, password, isLogin := strings.Cut(string(login), ":"); err == nil && isLogin && len(password) >= anchorLength {
			parts = append(parts, string(login), password)
		}
	}
	for _, field := range strings.FieldsFunc(secret, func(r rune) bool { return unicode.IsSpace(r) || r == ';' }) {
		if len(field) >= shortestPart {
			parts = append(parts, field)
		}
		if _, value, _ := strings.Cut(field, "="); len(value) >= anchorLength { // Such as one cookie of several.
			parts = append(parts, value)
		}
	}
	return slices.Compact(parts)
}

func (s *Secrets) addEveryForm(secret string) {
	if len(secret) < anchorLength {
		if secret != "" {
			s.short = append(s.short, secret)
		}
		return
	}
	s.add(secret)
	s.add(hex.EncodeToString([]byte(secret)))
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		s.add(encoding.EncodeToString([]byte(secret)))
		// Inside a longer text the secret can start at any of three bytes, and its neighbours decide its first and last letters.
		for lead := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, lead), secret...))
			s.add(encoded[(lead*8+5)/6 : (lead+len(secret))*8/6])
		}
	}
	for _, run := range tokenRun.FindAllString(secret, -1) {
		length := pieceOfLetters
		if hasDigit(run) {
			length = pieceWithDigits
		}
		for at := 0; at+length <= len(run); at++ {
			s.add(run[at : at+length])
		}
	}
}

func (s *Secrets) add(form string) {
	form = fold(form)
	anchor := form[:anchorLength]
	if !slices.Contains(s.byAnchor[anchor], form) {
		s.byAnchor[anchor] = append(s.byAnchor[anchor], form)
		s.starts[startOf(form)] = true
	}
}

func startOf(text string) int { return (int(text[0])*37 + int(text[1])) % 1024 }

// Replace puts a mark in place of each secret.
func (s *Secrets) Replace(text, mark string) string {
	return replace(text, s.find(text), mark, func(string) bool { return false })
}

// ReplaceInStart is Replace for the first bytes of a text. It takes out whole a secret that the cut would halve.
func (s *Secrets) ReplaceInStart(text, mark string, length int) (start string, cut bool) {
	spans := slices.DeleteFunc(s.find(text), func(found span) bool { return found.start >= length })
	end := min(length, len(text))
	for _, found := range spans {
		end = max(end, found.end)
	}
	return replace(text[:end], spans, mark, func(string) bool { return false }), end < len(text)
}

func (s *Secrets) find(text string) (spans []span) {
	if s == nil {
		return nil
	}
	for _, r := range readings(text) {
		for _, secret := range s.short {
			for at := 0; strings.Contains(r.text[at:], secret); at += len(secret) {
				at += strings.Index(r.text[at:], secret)
				spans = append(spans, r.source(span{at, at + len(secret)}))
			}
		}
		folded := fold(r.text)
		for at := 0; at+anchorLength <= len(folded); at++ {
			if !s.starts[startOf(folded[at:])] {
				continue
			}
			for _, form := range s.byAnchor[folded[at:at+anchorLength]] {
				if strings.HasPrefix(folded[at:], form) {
					spans = append(spans, r.source(span{at, at + len(form)}))
				}
			}
		}
	}
	return spans
}
