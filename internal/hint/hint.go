// Package hint guesses what a misspelt name was meant to be.
package hint

import (
	"fmt"
	"strings"

	"github.com/hbollon/go-edlib"
)

// For returns the end of a message about an unknown name: the nearest known one, or all of them
// if they are few, or nothing.
func For(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf(" (try %q)", nearest)
	}
	const few = 12
	if len(known) == 0 || len(known) > few {
		return ""
	}
	return " (known: " + strings.Join(known, ", ") + ")"
}

// Nearest returns the first of the known names that is fewest slips of the hand away, or "".
func Nearest(name string, known []string) string {
	name = strings.ToLower(name)
	best, least := "", min(len(name)/2, 2+len(name)/10, 4)+1
	for _, candidate := range known {
		if max(len(name)-len(candidate), len(candidate)-len(name)) >= least {
			continue
		}
		if distance := edlib.OSADamerauLevenshteinDistance(name, strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}
