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
	// encoder writes one small value at a time to encoded, whose memory serves them all.
	encoder *json.Encoder
	encoded bytes.Buffer
}

func (w *writer) write(text []byte) { _, _ = w.out.Write(text) }

func (w *writer) punctuate(mark byte) { _ = w.out.WriteByte(mark) }

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) encode(value any) {
	w.encoded.Reset()
	w.fail(w.encoder.Encode(value))
	w.write(bytes.TrimSuffix(w.encoded.Bytes(), []byte("\n")))
}

// Write writes the value's text.
func (v Value) Write(to io.Writer) error {
	w := &writer{out: bufio.NewWriter(to)}
	w.encoder = json.NewEncoder(&w.encoded)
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
	return Pairs(sorted(values))
}

// Pairs is an object, whose values are encoded one at a time in the order given.
func Pairs[V any](members iter.Seq2[string, V]) Value {
	return func(w *writer) {
		w.punctuate('{')
		writeMembers(w, members, func(value V) { w.encode(value) })
		w.punctuate('}')
	}
}

// Object has some large members, and then the fields of a struct, which may be nil. The struct must
// leave the large members out.
func Object(large Members, small any) Value {
	return func(w *writer) {
		w.punctuate('{')
		writeMembers(w, sorted(large), func(value Value) { value(w) })
		if small != nil {
			w.writeFields(small, len(large) > 0)
		}
		w.punctuate('}')
	}
}

func sorted[V any](members map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		names := slices.AppendSeq(make([]string, 0, len(members)), maps.Keys(members))
		slices.Sort(names)
		for _, name := range names {
			if !yield(name, members[name]) {
				return
			}
		}
	}
}

func writeMembers[V any](w *writer, members iter.Seq2[string, V], writeValue func(V)) {
	first := true
	for name, value := range members {
		if !first {
			w.punctuate(',')
		}
		first = false
		w.encode(name)
		w.punctuate(':')
		writeValue(value)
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
