package knowledge

import (
	"iter"
	"maps"
	"slices"
)

// largeTable holds the hosts or the tasks. Those are too many for a [table], whose index is several times
// the size of a row. Rows are shared with readers, so they are replaced and never changed.
type largeTable[T any] struct {
	byKey map[string]*listedRow[T]
	// listed is the last whole listing. It is nil once a key has come or gone.
	listed []*T
	// lent says that a reader may hold listed, so it must be copied before a row changes.
	lent bool

	// census counts the rows by classOf. Both are nil until a count is asked for.
	census  map[string]int
	classOf func(*T) string
}

type listedRow[T any] struct {
	value *T
	// place is its index in the table's listing, while there is one.
	place int32
	// usage is a task's last sample, if sampled. A map of its own would take four times the memory.
	sampled bool
	usage   MIPS
}

func newLargeTable[T any]() *largeTable[T] { return &largeTable[T]{byKey: map[string]*listedRow[T]{}} }

func (t *largeTable[T]) get(key string) *T {
	if row := t.byKey[key]; row != nil {
		return row.value
	}
	return nil
}

func (t *largeTable[T]) put(key string, value *T) {
	row := t.byKey[key]
	if row == nil {
		row = new(listedRow[T])
		t.byKey[key] = row
		t.listed = nil
	}
	t.recount(row.value, -1)
	t.recount(value, +1)
	row.value = value
	if t.listed == nil {
		return
	}
	if t.lent {
		t.listed = slices.Clone(t.listed)
		t.lent = false
	}
	t.listed[row.place] = value
}

func (t *largeTable[T]) delete(key string) {
	row := t.byKey[key]
	if row == nil {
		return
	}
	t.recount(row.value, -1)
	delete(t.byKey, key)
	t.listed = nil
}

func (t *largeTable[T]) size() int { return len(t.byKey) }

// count returns how many rows are of a class. A table must always be given the same classOf.
func (t *largeTable[T]) count(class string, classOf func(*T) string) int {
	if t.census == nil {
		t.census = map[string]int{}
		t.classOf = classOf
		for _, row := range t.byKey {
			t.census[classOf(row.value)]++
		}
	}
	return t.census[class]
}

// recount follows a row that comes or goes. The row may be nil.
func (t *largeTable[T]) recount(value *T, change int) {
	if t.census != nil && value != nil {
		t.census[t.classOf(value)] += change
	}
}

// all lists the rows in key order, as they are when the listing starts.
func (t *largeTable[T]) all() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		if t.listed == nil {
			t.list()
		}
		t.lent = true
		slices.Values(t.listed)(yield)
	}
}

func (t *largeTable[T]) list() {
	keys := slices.AppendSeq(make([]string, 0, len(t.byKey)), maps.Keys(t.byKey))
	slices.Sort(keys)
	t.listed = make([]*T, len(keys))
	for place, key := range keys {
		row := t.byKey[key]
		row.place = int32(place)
		t.listed[place] = row.value
	}
}
