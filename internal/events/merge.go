package events

import (
	"cmp"
	"container/heap"

	"github.com/mapek-project/mapek/knowledge"
)

// key orders events: by time, then by the order in which their files were given.
type key struct {
	unixNano int64
	file     int
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.unixNano, other.unixNano), cmp.Compare(k.file, other.file))
}

// entry is an event and where it came from.
type entry struct {
	key
	line  int
	event knowledge.Event
}

// stream is a sequence of events.
type stream interface {
	// next overwrites the entry, or returns false at the end.
	next(into *entry) (bool, error)
}

// merge interleaves streams that are each in order. On equal keys the one added first leads.
type merge struct {
	heads   heads
	started bool
}

func (m *merge) add(events stream) error {
	added := &head{stream: events, rank: len(m.heads)}
	ok, err := events.next(&added.entry)
	if ok {
		heap.Push(&m.heads, added)
	}
	return err
}

func (m *merge) next() (bool, error) {
	if m.started && len(m.heads) > 0 {
		switch ok, err := m.heads[0].next(&m.heads[0].entry); {
		case err != nil:
			return false, err
		case !ok:
			heap.Pop(&m.heads)
		case len(m.heads) > 1:
			heap.Fix(&m.heads, 0)
		}
	}
	m.started = true
	return len(m.heads) > 0, nil
}

func (m *merge) current() *entry { return &m.heads[0].entry }

// head is a stream with the event that it has come to.
type head struct {
	stream
	entry
	rank int
}

// heads implements heap.Interface.
type heads []*head

func (h heads) Len() int           { return len(h) }
func (h heads) Less(i, j int) bool { return cmp.Or(h[i].compare(h[j].key), h[i].rank-h[j].rank) < 0 }
func (h heads) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *heads) Push(added any)    { *h = append(*h, added.(*head)) }

func (h *heads) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
