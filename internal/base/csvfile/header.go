package csvfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Key returns a column's name without what people vary: letter case, and how words are joined.
func Key(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return unicode.IsSpace(c) || c == '_' || c == '-' })
	return strings.Join(words, "_")
}

// Words splits a header at all that is no letter or digit, and where a capital follows a small
// letter. They are in lower case: "SpotPrice_EUR" has spot, price and eur.
func Words(header string) []string {
	var spaced strings.Builder
	var before rune
	for _, c := range header {
		if unicode.IsLower(before) && unicode.IsUpper(c) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		before = c
	}
	isBreak := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsNumber(c) }
	return strings.FieldsFunc(spaced.String(), isBreak)
}

// Header returns the names of the columns as written. A column without a name has "".
func (r *Reader) Header() []string { return r.header }

// Column returns the index of the column whose name has the same [Key], or -1.
func (r *Reader) Column(name string) int {
	key := Key(name)
	return slices.IndexFunc(r.header, func(written string) bool { return Key(written) == key })
}

// findHeader passes the first line that has all the required columns, by any separator.
func (r *Reader) findHeader(required []string, has func(name string) bool) error {
	separators := []rune{',', ';', '\t', '|'}
	nearest, fewest := 0, required
	for n := range maxTitleLines {
		line, ok := r.lines.peek(n)
		if !ok {
			break
		}
		if rest, found := strings.CutPrefix(strings.Trim(line, `"`), "sep="); found && rest != "" {
			declared, _ := utf8.DecodeRuneInString(rest)
			separators = []rune{declared}
			continue
		}
		r.line = n + 1
		for _, r.separator = range separators {
			r.header, _ = r.split(line, nil)
			missing := slices.DeleteFunc(slices.Clone(required), has)
			if len(missing) == 0 && len(r.header) > 0 {
				r.lines.pass(n + 1)
				return r.checkHeader()
			}
			if len(missing) < len(fewest) {
				nearest, fewest = n, missing
			}
		}
	}
	r.line = nearest + 1
	if err := r.lines.err(); !errors.Is(err, io.EOF) {
		return err
	}
	if len(fewest) < len(required) {
		return fmt.Errorf("the header has no column %s", strings.Join(fewest, " or "))
	}
	return fmt.Errorf("%w with the columns %s", ErrNoHeader, strings.Join(required, ", "))
}

func (r *Reader) checkHeader() error {
	if len(r.header) > maxColumns {
		return fmt.Errorf("more than the limit of %d columns", maxColumns)
	}
	seen := make(map[string]bool)
	for _, name := range r.header {
		if name != "" && seen[Key(name)] {
			return fmt.Errorf("two columns are named %s", humantext.Quote(name))
		}
		seen[Key(name)] = true
	}
	return nil
}
