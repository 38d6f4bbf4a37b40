package batchsim

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// heartbeat is the longest time between two reports on a queue.
const heartbeat = 10 * time.Minute

func (w *World) reportCores(n *node) {
	if !n.reported || n.taken != n.reportedTaken {
		n.reported, n.reportedTaken = true, n.taken
		w.Report(knowledge.NodeFact{Host: n.Name, Queue: n.queue.name, Taken: n.taken}.Event(w.Now()))
	}
}

// jobChanged keeps a job's new state for its queue's report, which follows that of the nodes.
func (w *World) jobChanged(j *job, state knowledge.JobState) {
	w.lastChange = w.Elapsed()
	q := j.queue
	q.nextReport = w.Elapsed()
	q.news = append(q.news, knowledge.JobFact{
		Name: j.name, Queue: q.name, State: state, Cores: j.Cores, Limit: knowledge.SecondsOf(j.Limit),
	})
}

// reportQueue reports the jobs that have changed, and last the queue, if that is due.
func (w *World) reportQueue(q *queue) {
	if w.Elapsed() < q.nextReport {
		return
	}
	now := w.Now()
	for _, fact := range q.news {
		w.Report(fact.Event(now))
	}
	w.Report(knowledge.QueueFact{Name: q.name, Waiting: q.waiting.size, Running: q.active}.Event(now))
	q.news = q.news[:0]
	q.nextReport = w.Elapsed() + heartbeat
}
