// Package humantext words numbers and users' text for messages and terminals.
package humantext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable spells out, as Go escapes, whatever in a user's text could move a terminal's cursor,
// start a line or reorder one.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(c rune) bool { return !strconv.IsPrint(c) }) {
		return text
	}
	var safe strings.Builder
	for _, c := range text {
		if strconv.IsPrint(c) {
			safe.WriteRune(c)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return safe.String()
}

// Quote returns a user's text for a message: in quotes, harmless to a terminal, and cut if long.
func Quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) <= most {
		return strconv.Quote(text)
	}
	return fmt.Sprintf("%.*q...", most, text)
}
