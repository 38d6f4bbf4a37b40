package events

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/timetext"
)

// Sizes of the tables of strings. Names that never repeat fill them, so they are small: a miss costs one string.
const (
	maxNames       = 1 << 15
	maxValues      = 1 << 12
	maxInternedLen = 128
)

// interner makes each string that repeats only once. When it is full it starts again.
type interner struct {
	strings map[string]*interned
	limit   int
	// last is what [interner.getInTurn] last gave.
	last *interned
}

type interned struct {
	text string
	// next is the one that came after it the last time.
	next *interned
}

func newInterner(limit int) *interner {
	return &interner{strings: make(map[string]*interned), limit: limit, last: new(interned)}
}

func (t *interner) get(text []byte) string {
	if len(text) > maxInternedLen {
		return string(text)
	}
	return t.find(text).text
}

func (t *interner) find(text []byte) *interned {
	known := t.strings[string(text)]
	if known == nil {
		if len(t.strings) == t.limit {
			clear(t.strings)
			t.last = new(interned) // or it would keep the old ones in memory
		}
		known = &interned{text: string(text)}
		t.strings[known.text] = known
	}
	return known
}

// getInTurn spares the lookup when texts come round in the same order, as the subjects of samples do.
func (t *interner) getInTurn(text []byte) string {
	if len(text) > maxInternedLen {
		return string(text)
	}
	next := t.last.next
	if next == nil || next.text != string(text) {
		next = t.find(text)
		t.last.next = next
	}
	t.last = next
	return next.text
}

// getLike spares the lookup when the text is the one that was expected.
func (t *interner) getLike(text []byte, expected string) string {
	if string(text) == expected {
		return expected
	}
	return t.get(text)
}

// lastTime remembers one parsed time, since a round of samples shares its stamp.
type lastTime struct {
	text string
	at   time.Time
}

func (l *lastTime) parse(text string) (time.Time, error) {
	if text != l.text || l.at.IsZero() {
		at, err := timetext.Parse(text)
		if err != nil {
			return at, err
		}
		l.text, l.at = text, at
	}
	return l.at, nil
}

func (l *lastTime) parseBytes(text []byte) (time.Time, error) {
	if string(text) == l.text && !l.at.IsZero() {
		return l.at, nil
	}
	return l.parse(string(text))
}
