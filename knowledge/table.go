package knowledge

import (
	"fmt"
	"iter"
	"strconv"

	"github.com/hashicorp/go-memdb"
)

// maxPendingWrites bounds the writes that one transaction carries.
const maxPendingWrites = 4096

// table is a go-memdb table of rows of one type, in key order. Rows are shared with readers, so
// they are replaced and never changed.
//
// The database orders the rows. A lookup in it costs several times one in a map, so a
// map finds them by key. A transaction costs three times what a write inside one does, and most
// actions are gone before anything lists them, so writes wait until a listing needs them.
type table[T any] struct {
	db    *memdb.MemDB
	name  string
	byKey map[string]*entry[T]
	// pending holds the entries whose rows have yet to be written or deleted.
	pending []*entry[T]
}

// entry is all that a table keeps for one key, so that a write takes one lookup.
type entry[T any] struct {
	key string
	// value is nil once the row has been deleted.
	value *T
	// stored says that the database has a row for it, and pending that this is out of date.
	stored, pending bool
}

type row struct {
	key   string
	value any
}

// keyIndex indexes rows by their key, without the reflection of memdb's own indexers.
type keyIndex struct{}

func (keyIndex) FromObject(object any) (bool, []byte, error) {
	return true, terminated(object.(*row).key), nil
}

func (keyIndex) FromArgs(args ...any) ([]byte, error) { return terminated(args[0].(string)), nil }

// terminated keeps an empty key valid, since memdb treats an empty index value as none.
func terminated(key string) []byte { return append([]byte(key), 0) }

// pairKey joins two names. The length keeps ("a", "bc") apart from ("ab", "c") whatever they hold.
func pairKey(first, second string) string {
	return first + "\x00" + second + "\x00" + strconv.Itoa(len(first))
}

// newTable gives the table a database of its own, since no transaction spans two tables.
func newTable[T any](name string) *table[T] {
	schemas := map[string]*memdb.IndexSchema{"id": {Name: "id", Unique: true, Indexer: keyIndex{}}}
	schema := &memdb.DBSchema{Tables: map[string]*memdb.TableSchema{name: {Name: name, Indexes: schemas}}}
	db := must(memdb.NewMemDB(schema))
	return &table[T]{db: db, name: name, byKey: map[string]*entry[T]{}}
}

func (t *table[T]) get(key string) *T {
	if e := t.byKey[key]; e != nil {
		return e.value
	}
	return nil
}

func (t *table[T]) put(key string, value *T) {
	e := t.byKey[key]
	if e == nil {
		e = &entry[T]{key: key}
		t.byKey[key] = e
	}
	t.replace(e, value)
}

func (t *table[T]) delete(key string) {
	e := t.byKey[key]
	if e == nil {
		return
	}
	t.replace(e, nil)
	delete(t.byKey, key)
}

// replace gives an entry another row or, with nil, none.
func (t *table[T]) replace(e *entry[T], value *T) {
	if !e.pending {
		if len(t.pending) >= maxPendingWrites {
			t.flush()
		}
		e.pending = true
		t.pending = append(t.pending, e)
	}
	e.value = value
}

func (t *table[T]) clear() {
	txn := t.db.Txn(true)
	defer txn.Abort()
	must(txn.DeleteAll(t.name, "id"))
	txn.Commit()
	clear(t.byKey)
	t.pending = nil
}

// all lists the rows as they are when the listing starts.
func (t *table[T]) all() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		t.flush()
		rows := must(t.db.Txn(false).Get(t.name, "id"))
		for next := rows.Next(); next != nil; next = rows.Next() {
			if !yield(next.(*row).value.(*T)) {
				return
			}
		}
	}
}

func (t *table[T]) flush() {
	if len(t.pending) == 0 {
		return
	}
	txn := t.db.Txn(true)
	defer txn.Abort()
	for _, e := range t.pending { // in order, since a key that was deleted may have a later entry
		switch {
		case e.value != nil:
			check(txn.Insert(t.name, &row{e.key, e.value}))
		case e.stored:
			check(txn.Delete(t.name, &row{key: e.key}))
		}
		e.stored = true
		e.pending = false
	}
	txn.Commit()
	clear(t.pending)
	t.pending = t.pending[:0]
}

// check panics on an error from memdb. Those come only from a wrong schema, which no input can
// cause, and halting beats deciding on a broken store.
func check(err error) {
	if err != nil {
		panic(fmt.Errorf("knowledge base: %w", err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
