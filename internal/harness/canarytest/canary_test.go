package canarytest

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
)

// audience says who may read a canary.
type audience int

const (
	// everyone is for ordinary text, which proves that the crawl of each role reads something.
	everyone audience = iota
	// editors is for the parts of a request, which only those who can edit jobs see.
	editors
	// nobody is for secrets, which are also sealed in the database.
	nobody
)

// canary is a word of plain letters, so that no guess about what a token looks like can hide it.
type canary struct {
	place, word string
	audience    audience
}

// flock is all the canaries of a test.
type flock struct {
	random   *rand.Rand
	canaries []canary
}

func newFlock() *flock { return &flock{random: rand.New(rand.NewPCG(1, 2))} }

// plant gives the word to type in a place.
func (f *flock) plant(who audience, place string) string {
	const consonants, vowels = "bcdfghjklmnpqrstvwxz", "aeiou"
	var word []byte
	for range 6 {
		word = append(word, consonants[f.random.IntN(len(consonants))], vowels[f.random.IntN(len(vowels))])
	}
	f.canaries = append(f.canaries, canary{place: place, word: string(word), audience: who})
	return string(word)
}

// adopt watches for a secret that Belfry made.
func (f *flock) adopt(place, secret string) {
	f.canaries = append(f.canaries, canary{place: place, word: secret, audience: nobody})
}

// foundIn gives the canaries that a text holds, in any letter case, in hex or in base64.
func (f *flock) foundIn(text string) (found []canary) {
	text = strings.ToLower(text)
	for _, c := range f.canaries {
		for _, form := range c.forms() {
			if strings.Contains(text, strings.ToLower(form)) {
				found = append(found, c)
				break
			}
		}
	}
	return found
}

func (c canary) forms() []string {
	forms := []string{c.word, hex.EncodeToString([]byte(c.word))}
	// In base64 a word can start at any of three bytes, and its neighbours decide the letters at its ends.
	for lead := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, lead), c.word...))
		forms = append(forms, encoded[4:len(encoded)-2])
	}
	return forms
}
