package csvfile

import "strings"

// AsText returns a cell for a user's text that a spreadsheet will not run as a formula.
func AsText(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}
