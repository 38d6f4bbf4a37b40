package tariff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// filter keeps the rows that have some text in a column.
type filter struct {
	header, wanted string
	column         int
	passed         bool
	// others are some of the texts that it has seen instead.
	others []string
}

func (f *filter) passes(cell string) bool {
	const mostOthers = 8
	if strings.EqualFold(cell, f.wanted) {
		f.passed = true
		return true
	}
	if len(f.others) < mostOthers && !slices.Contains(f.others, humantext.Quote(cell)) {
		f.others = append(f.others, humantext.Quote(cell))
	}
	return false
}

func (f *filter) check() error {
	if f.passed {
		return nil
	}
	return fmt.Errorf("no row has %s under %s, which has %s",
		humantext.Quote(f.wanted), humantext.Quote(f.header), cmp.Or(strings.Join(f.others, ", "), "nothing"))
}
