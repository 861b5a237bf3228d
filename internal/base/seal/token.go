package seal

import (
	"regexp"
	"slices"
	"strings"
)

var longWord = regexp.MustCompile(`[A-Za-z0-9]{14,}`)

// LooksRandom reports whether text has a long run of mixed letters and digits, as keys and tokens do.
func LooksRandom(text string) bool {
	const digits = "0123456789"
	return slices.ContainsFunc(longWord.FindAllString(text, -1), func(word string) bool {
		return strings.ContainsAny(strings.Trim(word, digits), digits)
	})
}
