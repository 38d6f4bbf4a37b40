package knowledge

import (
	"iter"
	"maps"
	"slices"
	"time"
)

const (
	// maxJobs bounds the jobs that are followed. The cores that further ones take still count.
	maxJobs = 1_000_000
	// keptJobChanges is how far a reader of [View.JobChanges] may fall behind.
	keptJobChanges = 10_000
)

// Queue is a batch scheduler's pool of hosts, with its jobs. A queue and its jobs change too often
// for go-memdb, so they are changed in place: keep neither past the next record.
type Queue struct {
	Name string `json:"name"`
	// Hosts are in the order of their first report.
	Hosts []string `json:"hosts,omitempty"`
	// Waiting jobs hold no cores, and Active ones do. Both are in the order of their Since.
	Waiting    []*Job    `json:"waiting"`
	Active     []*Job    `json:"active"`
	ReportedAt time.Time `json:"reported_at,omitzero"`
	// Reports counts those that a [QueueFact] has closed.
	Reports int `json:"reports"`
	// ExtraWaiting and ExtraActive are how far the counts of the last report exceeded the lists,
	// as they do when a sensor reports no jobs of its own.
	ExtraWaiting int `json:"extra_waiting,omitempty"`
	ExtraActive  int `json:"extra_active,omitempty"`
}

// WaitingJobs returns the queue's length.
func (q *Queue) WaitingJobs() int { return max(0, len(q.Waiting)+q.ExtraWaiting) }

// ActiveJobs counts the jobs that hold cores.
func (q *Queue) ActiveJobs() int { return max(0, len(q.Active)+q.ExtraActive) }

// Job is a batch job that has not finished.
type Job struct {
	JobFact
	// Since is when its state or queue last changed.
	Since time.Time `json:"since,omitzero"`
	// Report is the number of the last report that named it.
	Report int `json:"report"`
}

// JobChange is a job's move to another state or queue. Before is zero for a new job.
type JobChange struct{ Before, After Job }

// HoldsCores reports whether the scheduler has given cores to a job in this state.
func (s JobState) HoldsCores() bool { return s == JobStarting || s == JobRunning }

// batchState is the view's part for batch clusters.
type batchState struct {
	queues map[string]*Queue
	// jobs and queueOf, which is by host, index the queues' lists.
	jobs    map[string]*Job
	queueOf map[string]*Queue
	// jobChanges are the latest of jobChangesSeen. Snapshots hold neither.
	jobChanges     []JobChange
	jobChangesSeen int
}

// Queue returns a queue, or nil.
func (v *View) Queue(name string) *Queue { return v.queues[name] }

// QueueOf returns the queue that a host belongs to, or nil.
func (v *View) QueueOf(host string) *Queue { return v.queueOf[host] }

// Queues lists the queues by name.
func (v *View) Queues() iter.Seq[*Queue] { return byName(v.queues) }

// Job returns a job that has not finished, or nil.
func (v *View) Job(name string) *Job { return v.jobs[name] }

// JobChanges returns the changes that follow the first seen, and the count to pass next time.
// Reports that repeat a job's state are no changes, and the end of a job that a complete report
// leaves out is one.
func (v *View) JobChanges(seen int) ([]JobChange, int) {
	unseen := min(v.jobChangesSeen-seen, len(v.jobChanges))
	return v.jobChanges[len(v.jobChanges)-unseen:], v.jobChangesSeen
}

func byName[T any](rows map[string]*T) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			if !yield(rows[name]) {
				return
			}
		}
	}
}

func (v *View) applyBatchFacts(facts *Facts, now time.Time) {
	for _, fact := range facts.Nodes {
		v.updateNode(fact, now)
	}
	for _, fact := range facts.Jobs {
		v.updateJob(fact, now)
	}
	for _, fact := range facts.Queues {
		v.closeReport(fact, now)
	}
}

// openQueue returns the queue of a name. Adding one drops those that are empty and have gone silent.
func (v *View) openQueue(name string, now time.Time) *Queue {
	if queue := v.queues[name]; queue != nil {
		return queue
	}
	maps.DeleteFunc(v.queues, func(_ string, queue *Queue) bool {
		return len(queue.Hosts)+len(queue.Waiting)+len(queue.Active) == 0 && now.Sub(queue.ReportedAt) > SampleLife
	})
	v.queues[name] = &Queue{Name: name}
	return v.queues[name]
}

func (v *View) updateNode(fact NodeFact, now time.Time) {
	held := v.occupancy[fact.Host]
	held.Cores = fact.Taken
	v.setOccupancy(fact.Host, held)
	if queue := v.queueOf[fact.Host]; queue != nil && queue.Name == fact.Queue {
		return
	}
	queue := v.openQueue(fact.Queue, now)
	v.leaveQueue(fact.Host)
	queue.Hosts = append(queue.Hosts, fact.Host)
	v.queueOf[fact.Host] = queue
	v.editHost(fact.Host, func(h *Host) { h.queued = true })
}

func (v *View) leaveQueue(host string) {
	if queue := v.queueOf[host]; queue != nil {
		queue.Hosts = without(queue.Hosts, host)
		delete(v.queueOf, host)
	}
}

// updateJob takes reports that repeat, or that skip a state, as those of a sensor that polls do.
func (v *View) updateJob(fact JobFact, now time.Time) {
	job := v.jobs[fact.Name]
	if job == nil {
		if fact.State == JobFinished || len(v.jobs) >= maxJobs {
			return
		}
		job = new(Job)
		v.jobs[fact.Name] = job
	}
	queue := v.openQueue(fact.Queue, now)
	before := *job
	job.JobFact = fact
	job.Report = queue.Reports
	if before.State == job.State && before.Queue == job.Queue {
		return
	}
	job.Since = now
	if before.State != "" {
		list := v.queues[before.Queue].listOf(before.State)
		*list = without(*list, job)
	}
	if job.State == JobFinished {
		delete(v.jobs, job.Name)
	} else {
		list := queue.listOf(job.State)
		*list = append(*list, job)
	}
	if len(v.jobChanges) == 2*keptJobChanges {
		v.jobChanges = slices.Delete(v.jobChanges, 0, keptJobChanges)
	}
	v.jobChanges = append(v.jobChanges, JobChange{before, *job})
	v.jobChangesSeen++
}

func (q *Queue) listOf(state JobState) *[]*Job {
	if state == JobWaiting {
		return &q.Waiting
	}
	return &q.Active
}

// closeReport ends the jobs that a complete report has left out. A sensor that was restarted
// cannot say which ended while it was down.
func (v *View) closeReport(fact QueueFact, now time.Time) {
	queue := v.openQueue(fact.Name, now)
	counted := fact.Waiting + fact.Running
	if known := len(queue.Waiting) + len(queue.Active); known > counted {
		leftOut := slices.DeleteFunc(slices.Concat(queue.Waiting, queue.Active), func(job *Job) bool {
			return job.Report == queue.Reports
		})
		if known-len(leftOut) == counted {
			for _, job := range leftOut {
				v.updateJob(JobFact{Name: job.Name, Queue: queue.Name, State: JobFinished}, now)
			}
		}
	}
	queue.ExtraWaiting = fact.Waiting - len(queue.Waiting)
	queue.ExtraActive = fact.Running - len(queue.Active)
	queue.ReportedAt = now
	queue.Reports++
}

func (v *View) restoreQueue(queue *Queue) {
	v.queues[queue.Name] = queue
	for _, host := range queue.Hosts {
		v.queueOf[host] = queue
	}
	for _, job := range slices.Concat(queue.Waiting, queue.Active) {
		job.Queue = queue.Name
		v.jobs[job.Name] = job
	}
}

// without moves the items on the shorter side, since most jobs leave a long queue at its head.
func without[T comparable](list []T, item T) []T {
	i := slices.Index(list, item)
	if i >= len(list)/2 {
		return slices.Delete(list, i, i+1)
	}
	copy(list[1:], list[:i])
	clear(list[:1])
	return list[1:]
}
