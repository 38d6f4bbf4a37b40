package plant

import (
	"cmp"
	"container/heap"
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

const never = time.Duration(math.MaxInt64)

// timer is something that will happen unless it is cancelled.
type timer struct {
	at    time.Duration
	order uint64 // timers of one instant fire as they were set
	index int    // in the heap, or -1 once it has left
	fire  func()
}

// agenda holds the timers, earliest first.
type agenda struct {
	timers timers
	added  uint64
}

func (a *agenda) add(at time.Duration, fire func()) *timer {
	a.added++
	t := &timer{at: at, order: a.added, fire: fire}
	heap.Push(&a.timers, t)
	return t
}

func (a *agenda) cancel(t *timer) {
	if t != nil && t.index >= 0 {
		heap.Remove(&a.timers, t.index)
	}
}

func (a *agenda) next() time.Duration {
	if len(a.timers) == 0 {
		return never
	}
	return a.timers[0].at
}

func (a *agenda) pop() *timer { return heap.Pop(&a.timers).(*timer) }

// in returns the time after a wait. One that outlasts the run, and might overflow, never ends.
func (p *Plant) in(wait knowledge.Seconds) time.Duration {
	if wait <= knowledge.SecondsOf(p.load.Duration) {
		return p.now + wait.Duration()
	}
	return never
}

// at does something at a time, or at once if that has come.
func (p *Plant) at(when time.Duration, fire func()) {
	if when > p.now {
		p.agenda.add(when, fire)
	} else {
		fire()
	}
}

// after does something after a wait, or at once if there is none. It then returns no timer.
func (p *Plant) after(wait knowledge.Seconds, fire func()) *timer {
	if at := p.in(wait); at > p.now {
		return p.agenda.add(at, fire)
	}
	fire()
	return nil
}

// timers implements [heap.Interface].
type timers []*timer

func (ts *timers) Len() int { return len(*ts) }

func (ts *timers) Less(i, j int) bool {
	a, b := (*ts)[i], (*ts)[j]
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) < 0
}

func (ts *timers) Swap(i, j int) {
	s := *ts
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (ts *timers) Push(item any) {
	t := item.(*timer)
	t.index, *ts = len(*ts), append(*ts, t)
}

func (ts *timers) Pop() any {
	last := len(*ts) - 1
	t := (*ts)[last]
	t.index, (*ts)[last], *ts = -1, nil, (*ts)[:last]
	return t
}
