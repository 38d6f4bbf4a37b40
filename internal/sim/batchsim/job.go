package batchsim

import (
	"slices"
	"strconv"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
)

// job is a [Job] that has been submitted.
type job struct {
	Job
	name  string
	queue *queue
	// number is its place in the order of submission.
	number int
	shares []share
	// sleepers counts its nodes that are not on yet.
	sleepers int
	// queued is when its present wait began. hasRun says that it has started before.
	queued, allocated time.Duration
	hasRun            bool
	// expectedEnd is what the scheduler believes, from the requested time.
	expectedEnd time.Duration
	// end is nil unless it runs.
	end *fleet.Timer
}

// share is the cores that a job holds on one node.
type share struct {
	*node
	cores int
}

func (q *queue) runtime(j Job) time.Duration {
	if q.killAtLimit {
		return min(j.Runtime, j.Limit)
	}
	return j.Runtime
}

// submit takes the jobs whose time has come, and has the clock stop for the next.
func (w *World) submit(q *queue) {
	now := w.Elapsed()
	for len(q.future) > 0 && q.future[0].Submit <= now {
		w.submitted++
		name := "job" + strconv.Itoa(w.submitted)
		j := &job{Job: q.future[0], name: name, queue: q, number: w.submitted, queued: now}
		q.waiting.add(j)
		q.changed = true
		w.jobChanged(j, knowledge.JobWaiting)
		q.future = q.future[1:]
		if len(q.future) > 0 && q.future[0].Submit > now {
			w.StopAt(q.future[0].Submit)
		}
	}
}

// allocate gives a job its cores, of which enough are free, and starts it if their nodes are on.
func (w *World) allocate(j *job) {
	q := j.queue
	j.allocated = w.Elapsed()
	j.expectedEnd = w.Elapsed() + j.Limit
	q.active++
	q.releases.add(j.expectedEnd, j.Cores)
	for missing := j.Cores; missing > 0; {
		n := q.open[0]
		cores := min(missing, n.free)
		w.take(n, cores)
		missing -= cores
		n.jobs = append(n.jobs, j)
		j.shares = append(j.shares, share{n, cores})
		if n.State != knowledge.HostOn {
			j.sleepers++
		}
	}
	if j.sleepers == 0 {
		w.start(j)
	} else {
		w.jobChanged(j, knowledge.JobStarting)
	}
}

func (w *World) start(j *job) {
	for _, s := range j.shares {
		s.running += s.cores
		w.meter(s.node)
	}
	now := w.Elapsed()
	if !j.hasRun {
		j.hasRun = true
		w.started++
	}
	w.waited += (now - j.queued).Seconds()
	w.waitedForBoots += (now - j.allocated).Seconds()
	if now > j.allocated {
		j.queue.releases.add(j.expectedEnd, -j.Cores)
		j.expectedEnd = now + j.Limit
		j.queue.releases.add(j.expectedEnd, j.Cores)
	}
	j.end = w.SetTimer(now+j.queue.runtime(j.Job), func() { w.finish(j) })
	w.jobChanged(j, knowledge.JobRunning)
}

func (w *World) finish(j *job) {
	w.release(j)
	w.finished++
	if j.queue.runtime(j.Job) < j.Runtime {
		w.killed++
	}
	w.jobChanged(j, knowledge.JobFinished)
}

// requeue has a job whose node has failed wait again. It loses the work that it has done.
func (w *World) requeue(j *job) {
	if j.end != nil {
		j.queued = w.Elapsed()
	}
	w.release(j)
	w.requeued++
	j.queue.waiting.putBack(j)
	w.jobChanged(j, knowledge.JobWaiting)
}

// release stops a job, and frees its cores.
func (w *World) release(j *job) {
	for _, s := range j.shares {
		if j.end != nil {
			s.running -= s.cores
		}
		s.jobs = slices.DeleteFunc(s.jobs, func(other *job) bool { return other == j })
		w.take(s.node, -s.cores)
	}
	w.Cancel(j.end)
	j.end, j.shares, j.sleepers = nil, nil, 0

	q := j.queue
	q.active--
	q.releases.add(j.expectedEnd, -j.Cores)
	q.changed = true
}

// take gives jobs more cores of a node or, if the number is negative, fewer.
func (w *World) take(n *node, cores int) {
	n.taken += cores
	n.free -= cores
	n.queue.free -= cores
	n.queue.open.update(n)
	w.meter(n)
	w.MarkChanged(n)
}
