package console

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mapek-project/mapek/knowledge"
)

// searchWord is one word of a [Filter], in lower case.
type searchWord struct {
	text string
	// whole marks the name of a host, which is not found within a longer one: h1 is not in h10.
	whole bool
}

// searchWords prepares a filter's words. A star at either end lets a host's name be part of another.
func searchWords(view *knowledge.View, words []string) (prepared []searchWord) {
	for _, word := range words {
		lower := strings.ToLower(word)
		if view.Host(word) != nil || view.Host(lower) != nil {
			prepared = append(prepared, searchWord{text: lower, whole: true})
		} else {
			prepared = append(prepared, searchWord{text: strings.Trim(lower, "*")})
		}
	}
	return prepared
}

// isIn reports whether a text in lower case has the word.
func (w searchWord) isIn(text string) bool {
	if !strings.Contains(text, w.text) {
		return false
	}
	if !w.whole || strings.ContainsFunc(w.text, endsName) {
		return true
	}
	return slices.Contains(strings.FieldsFunc(text, endsName), w.text)
}

func endsName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
}
