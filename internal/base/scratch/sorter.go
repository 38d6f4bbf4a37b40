package scratch

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
)

const (
	// runLength is how many items are sorted in memory at a time.
	runLength = 1 << 15
	// runBuffer is what each run costs while they are merged.
	runBuffer = 4 << 10
)

// Sorter orders any number of items in little memory. T must have a fixed size and exported fields, as
// encoding/binary demands. A Sorter must be closed.
type Sorter[T any] struct {
	compare func(a, b T) int
	// pending are the items that are in no run yet.
	pending []T
	runs    []*io.SectionReader
	store   Store
}

// NewSorter returns an empty sorter. Items that compare as equal come out in any order.
func NewSorter[T any](compare func(a, b T) int) *Sorter[T] { return &Sorter[T]{compare: compare} }

// Add takes an item.
func (s *Sorter[T]) Add(item T) error {
	s.pending = append(s.pending, item)
	if len(s.pending) < runLength {
		return nil
	}
	return s.endRun()
}

func (s *Sorter[T]) endRun() error {
	slices.SortFunc(s.pending, s.compare)
	encoded, err := binary.Append(nil, binary.LittleEndian, s.pending)
	if err != nil {
		return err
	}
	s.pending = s.pending[:0]
	s.runs = append(s.runs, io.NewSectionReader(&s.store, s.store.Size(), int64(len(encoded))))
	return s.store.Append(encoded)
}

// Drain yields the items in order, and may be used once. An error ends them.
func (s *Sorter[T]) Drain() iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := s.merge(func(item T) bool { return yield(item, nil) }); err != nil {
			var none T
			yield(none, err)
		}
	}
}

// head is the next item of a run.
type head[T any] struct {
	item T
	rest io.Reader
}

func (s *Sorter[T]) merge(yield func(T) bool) error {
	if err := s.endRun(); err != nil {
		return err
	}
	s.pending = nil
	var heads []*head[T] // the first item last
	advance := func(h *head[T]) error {
		err := binary.Read(h.rest, binary.LittleEndian, &h.item)
		if errors.Is(err, io.EOF) {
			return nil
		}
		place, _ := slices.BinarySearchFunc(heads, h, func(a, b *head[T]) int { return s.compare(b.item, a.item) })
		heads = slices.Insert(heads, place, h)
		return err
	}
	for _, run := range s.runs {
		if err := advance(&head[T]{rest: bufio.NewReaderSize(run, runBuffer)}); err != nil {
			return err
		}
	}
	for len(heads) > 0 {
		first := heads[len(heads)-1]
		heads = heads[:len(heads)-1]
		if !yield(first.item) {
			return nil
		}
		if err := advance(first); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the space.
func (s *Sorter[T]) Close() { s.store.Close() }
