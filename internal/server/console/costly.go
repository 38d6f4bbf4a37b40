package console

import (
	"sync"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// alwaysFresh is the number of hosts and tasks up to which a [costly] answer is worked out at each question.
const alwaysFresh = 2000

// How long a [costly] answer serves, for each host and task. At 100,000 the ranking of what keeps hosts on
// serves for half a minute, and the reserve's shortfalls for five seconds.
const (
	rankingLife    = 300 * time.Microsecond
	shortfallsLife = 50 * time.Microsecond
)

// costly keeps the latest answer to a question that goes over every task. The loop's ledger waits while one is
// worked out, so in a large cluster that is done only now and then, however many people and programs ask.
type costly[T any] struct {
	mu      sync.Mutex
	answer  T
	expires time.Time
}

// of returns an answer that is shared, and must not be changed.
func (c *costly[T]) of(
	view *knowledge.View, now time.Time, life time.Duration, workOut func(*knowledge.View, time.Time) T,
) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	size := view.HostCount() + view.TaskCount()
	if size <= alwaysFresh || !now.Before(c.expires) {
		c.answer = workOut(view, now)
		c.expires = now.Add(time.Duration(size) * life)
	}
	return c.answer
}
