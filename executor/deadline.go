package executor

import (
	"cmp"
	"container/heap"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// deadline is when the answer to a started action is overdue.
type deadline struct {
	At     time.Time    `json:"at"`
	Action knowledge.ID `json:"action"`
}

// deadlines is a heap, earliest first. An answered action's entry stays until it reaches the top.
type deadlines []deadline

func (d *deadlines) push(next deadline) { heap.Push(d, next) }
func (d *deadlines) pop() deadline      { return heap.Pop(d).(deadline) }

func (d deadlines) Len() int      { return len(d) }
func (d deadlines) Swap(i, j int) { d[i], d[j] = d[j], d[i] }
func (d *deadlines) Push(x any)   { *d = append(*d, x.(deadline)) }

func (d deadlines) Less(i, j int) bool {
	return cmp.Or(d[i].At.Compare(d[j].At), cmp.Compare(d[i].Action, d[j].Action)) < 0
}

func (d *deadlines) Pop() any {
	last := (*d)[len(*d)-1]
	*d = (*d)[:len(*d)-1]
	return last
}
