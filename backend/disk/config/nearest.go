package config

import (
	"slices"

	"github.com/agnivade/levenshtein"
)

// nearest returns the known word that is fewest edits away from word, and how many edits that is.
func nearest(word string, known []string) (best string, edits int) {
	const longest = 64 // the comparison is quadratic, and no key is this long
	word = word[:min(len(word), longest)]
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if distance := levenshtein.ComputeDistance(word, candidate); best == "" || distance < edits {
			best, edits = candidate, distance
		}
	}
	return best, edits
}

// misspelt finds the known key that key is a slip for. It serves files that rightly hold many keys unknown to us.
func misspelt(key string, known []string) (meant string, slip bool) {
	meant, edits := nearest(key, known)
	return meant, edits == 1 || edits == 2 && len(meant) >= len("auth_url")
}
