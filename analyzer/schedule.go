package analyzer

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/knowledge"
)

// try is the next time that a repeating request is considered for a subject.
type try struct {
	rule    *program.Request
	subject string
	symptom knowledge.ID
	due     time.Time
	index   int // in the queue
}

// schedule holds one try for each repeating rule and firing symptom.
type schedule struct {
	tries map[key]*try
	queue queue
	// order is each rule's position in the rule set.
	order map[*program.Request]int
}

func newSchedule(compiled *program.Program) schedule {
	order := make(map[*program.Request]int, len(compiled.Requests))
	for i, rule := range compiled.Requests {
		order[rule] = i
	}
	return schedule{tries: map[key]*try{}, order: order}
}

func (s *schedule) next() (time.Time, bool) {
	if len(s.queue) == 0 {
		return time.Time{}, false
	}
	return s.queue[0].due, true
}

// add sets the next try, if the rule repeats at all.
func (s *schedule) add(rule *program.Request, symptom *knowledge.Symptom, due time.Time) {
	if rule.Repeat == 0 {
		return
	}
	k := key{rule.Name, symptom.Subject}
	s.cancel(k)
	s.tries[k] = &try{rule: rule, subject: symptom.Subject, symptom: symptom.ID, due: due}
	heap.Push(&s.queue, s.tries[k])
}

func (s *schedule) cancel(k key) {
	if t := s.tries[k]; t != nil {
		heap.Remove(&s.queue, t.index)
		delete(s.tries, k)
	}
}

// takeDue removes the tries that are due, and returns them in the order of the rules, then by subject.
func (s *schedule) takeDue(now time.Time) []*try {
	var due []*try
	for len(s.queue) > 0 && !s.queue[0].due.After(now) {
		t := s.queue[0]
		s.cancel(key{t.rule.Name, t.subject})
		due = append(due, t)
	}
	slices.SortFunc(due, func(a, b *try) int {
		return cmp.Or(cmp.Compare(s.order[a.rule], s.order[b.rule]), cmp.Compare(a.subject, b.subject))
	})
	return due
}

// queue is a heap of tries, earliest first.
type queue []*try

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].due.Before(q[j].due) }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(item any) {
	t := item.(*try)
	t.index = len(*q)
	*q = append(*q, t)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return t
}
