package monitor

import (
	"cmp"
	"container/heap"
	"time"
)

// deadline is when silence will change a symptom's state.
type deadline struct {
	at time.Time
	// slot is its index in the queue plus one, or 0 if it is not there.
	slot int
}

// deadlines is a heap of states. Ties go by the order of their last events, then of their rules.
type deadlines []*state

func (d *deadlines) next() (time.Time, bool) {
	if len(*d) == 0 {
		return time.Time{}, false
	}
	return (*d)[0].at, true
}

func (d *deadlines) set(s *state, at time.Time) {
	if s.at = at; s.slot == 0 {
		heap.Push(d, s)
	} else {
		heap.Fix(d, s.slot-1)
	}
}

func (d *deadlines) cancel(s *state) {
	if s.slot > 0 {
		heap.Remove(d, s.slot-1)
	}
}

func (d *deadlines) pop() *state { return heap.Pop(d).(*state) }

func (d *deadlines) Len() int { return len(*d) }

func (d *deadlines) Less(i, j int) bool {
	a, b := (*d)[i], (*d)[j]
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.evidence, b.evidence), cmp.Compare(a.watch.index, b.watch.index)) < 0
}

func (d *deadlines) Swap(i, j int) {
	q := *d
	q[i], q[j] = q[j], q[i]
	q[i].slot, q[j].slot = i+1, j+1
}

func (d *deadlines) Push(item any) {
	s := item.(*state)
	*d = append(*d, s)
	s.slot = len(*d)
}

func (d *deadlines) Pop() any {
	last := len(*d) - 1
	s := (*d)[last]
	(*d)[last], s.slot = nil, 0
	*d = (*d)[:last]
	return s
}
