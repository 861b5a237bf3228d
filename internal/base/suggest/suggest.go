// Package suggest finds the name that a misspelt one was probably meant to be.
package suggest

import "strings"

// Closest returns the known name nearest to typed, if any is near enough to be worth offering.
func Closest(typed string, known []string) (string, bool) {
	wrong := []rune(strings.ToLower(typed))
	best, fewest := "", max(2, len(wrong)/3)+1
	for _, name := range known {
		right := []rune(strings.ToLower(name))
		if max(len(wrong)-len(right), len(right)-len(wrong)) >= fewest {
			continue
		}
		if n := edits(wrong, right); n < fewest && n < len(right) {
			best, fewest = name, n
		}
	}
	return best, best != ""
}

// edits is the Levenshtein distance.
func edits(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
