package batchsim

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
)

// queue is scheduled first come, first served, with EASY backfilling. Sleeping nodes count as free.
type queue struct {
	name        string
	killAtLimit bool
	open        openNodes
	free        int
	// future are the jobs not yet submitted.
	future  []Job
	waiting backlog
	// active counts the jobs that hold cores, and releases says when they are expected to give them back.
	active   int
	releases releases
	// changed says that the scheduler has something new to look at.
	changed bool

	// news is what its next report says of jobs.
	news       []knowledge.JobFact
	nextReport time.Duration
}

func (q *queue) hasJobs() bool { return len(q.future)+q.waiting.size+q.active > 0 }

// schedule allocates jobs in order while they fit, and backfills behind the first that does not.
func (w *World) schedule(q *queue) {
	for q.waiting.size > 0 && q.waiting.groups[0].cores <= q.free {
		w.allocate(q.waiting.take(0))
	}
	if q.waiting.size > 0 && q.free > 0 {
		w.backfill(q)
	}
}

// backfill lets jobs overtake the head of the queue, if by their requested times they do not delay it.
func (w *World) backfill(q *queue) {
	reserved, extra := q.reserve(q.waiting.groups[0].cores, w.Elapsed())
	for i := 1; i < len(q.waiting.groups) && q.free > 0; {
		next := q.waiting.groups[i].request
		endsInTime := next.limit <= reserved
		if next.cores > q.free || !endsInTime && next.cores > extra {
			i++
			continue
		}
		if !endsInTime {
			extra -= next.cores
		}
		w.allocate(q.waiting.take(i))
	}
}

// reserve returns how soon a blocked job is expected to get its cores, and the cores left over then.
// A job that has overrun is expected to end now. A job that needs failed nodes holds up no other.
func (q *queue) reserve(cores int, now time.Duration) (in time.Duration, extra int) {
	extra = q.free - cores
	for _, release := range q.releases {
		left := max(release.at-now, 0)
		if extra >= 0 && left > in {
			break
		}
		in = left
		extra += release.cores
	}
	if extra < 0 {
		return fleet.Never, 0
	}
	return in, extra
}

// releases are the cores that the scheduler expects back, by the jobs' requested times, earliest first.
type releases []release

type release struct {
	at    time.Duration
	cores int
}

// add expects more cores at a time or, if the number is negative, fewer.
func (r *releases) add(at time.Duration, cores int) {
	place, found := slices.BinarySearchFunc(*r, at, func(each release, at time.Duration) int {
		return cmp.Compare(each.at, at)
	})
	switch {
	case !found:
		*r = slices.Insert(*r, place, release{at: at, cores: cores})
	case (*r)[place].cores+cores == 0:
		*r = slices.Delete(*r, place, place+1)
	default:
		(*r)[place].cores += cores
	}
}
