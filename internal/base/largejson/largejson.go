// Package largejson writes a large JSON value piece by piece. encoding/json builds all of the text in
// memory, copies it, and then keeps its buffer for the next caller.
package largejson

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
)

// Value is a JSON value that has yet to be written. What it was made from must not change until then.
type Value func(*writer)

// Members are those of an object, by name.
type Members map[string]Value

// writer keeps the first error, and a [bufio.Writer] keeps its own.
type writer struct {
	out *bufio.Writer
	err error
}

func (w *writer) write(text []byte) { _, _ = w.out.Write(text) }

func (w *writer) punctuate(mark byte) { _ = w.out.WriteByte(mark) }

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) encode(value any) {
	text, err := json.Marshal(value)
	w.fail(err)
	w.write(text)
}

// Write writes the value's text.
func (v Value) Write(to io.Writer) error {
	w := &writer{out: bufio.NewWriter(to)}
	v(w)
	w.fail(w.out.Flush())
	return w.err
}

// Bytes returns the value's text.
func (v Value) Bytes() ([]byte, error) {
	var text bytes.Buffer
	err := v.Write(&text)
	return text.Bytes(), err
}

// From is the value whose text a function writes.
func From(write func(io.Writer) error) Value {
	return func(w *writer) { w.fail(write(w.out)) }
}

// Text is the value whose text a function returns. It is an error if that is not JSON.
func Text(produce func() ([]byte, error)) Value {
	return func(w *writer) {
		text, err := produce()
		w.fail(err)
		if len(text) == 0 {
			text = []byte("null")
		}
		if !json.Valid(text) {
			w.fail(errors.New("the text is not JSON"))
		}
		w.write(text)
	}
}

// List is an array, whose items are encoded one at a time.
func List[T any](items iter.Seq[T]) Value {
	return func(w *writer) {
		w.punctuate('[')
		first := true
		for item := range items {
			if !first {
				w.punctuate(',')
			}
			first = false
			w.encode(item)
		}
		w.punctuate(']')
	}
}

// Map is an object, whose values are encoded one at a time in the order of their keys.
func Map[V any](values map[string]V) Value {
	return func(w *writer) {
		w.punctuate('{')
		writeMembers(w, values, func(value V) { w.encode(value) })
		w.punctuate('}')
	}
}

// Object has some large members, and then the fields of a struct, which may be nil. The struct must
// leave the large members out.
func Object(large Members, small any) Value {
	return func(w *writer) {
		w.punctuate('{')
		writeMembers(w, large, func(value Value) { value(w) })
		if small != nil {
			w.writeFields(small, len(large) > 0)
		}
		w.punctuate('}')
	}
}

func writeMembers[V any](w *writer, members map[string]V, writeValue func(V)) {
	names := slices.AppendSeq(make([]string, 0, len(members)), maps.Keys(members))
	slices.Sort(names)
	for i, name := range names {
		if i > 0 {
			w.punctuate(',')
		}
		w.encode(name)
		w.punctuate(':')
		writeValue(members[name])
	}
}

// writeFields writes a struct without its braces.
func (w *writer) writeFields(fields any, followsMembers bool) {
	text, err := json.Marshal(fields)
	w.fail(err)
	if len(text) <= len("{}") {
		return
	}
	if followsMembers {
		w.punctuate(',')
	}
	w.write(text[1 : len(text)-1])
}
