// Package batchsim is a simulated batch cluster, and the reader of the logs that it runs.
//
// Jobs do not move, and the cluster's own scheduler places them. The loop only switches nodes.
// It hears of the queue, of requested times and of the cores taken on each node, and never of a
// job's real run time or of one still to come.
package batchsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

const (
	maxNodes = 100_000
	// maxRun keeps every time of a run within what a time.Duration can hold.
	maxRun = 100 * 365 * 24 * time.Hour
	// patience is how long a run goes on when all that is left is jobs on nodes that nothing wakes.
	patience = 24 * time.Hour
)

// Queue is some nodes, and the jobs that one scheduler places on them.
type Queue struct {
	Name  string
	Hosts []cluster.Host
	// Jobs are in order of their submit times, which count from the start of the run.
	Jobs []Job
	// KillAtLimit ends a job when the time that it requested is up.
	KillAtLimit bool
}

// World is one run of a batch cluster. It implements loop.World, and is not safe for concurrent use.
type World struct {
	*fleet.Fleet[*node]
	queues []*queue

	// length is that of a run that is held open, or 0. No other run can be over before earliestEnd.
	length, earliestEnd time.Duration
	// lastChange is when a job or a node last changed its state.
	lastChange time.Duration
	tally
}

// NewWorld returns a cluster with a queue for each pool of a log, or with one. It starts at the log's first submission.
func NewWorld(spec *cluster.Spec, log *Log, options fleet.Options) (*World, error) {
	if err := spec.Validate(); err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	hosts, err := hostsFor(spec, log)
	if err != nil {
		return nil, err
	}
	w, err := NewQueues(log.queues(hosts, spec.Batch.KillAtLimit), options)
	if err != nil {
		return nil, err
	}
	w.skipped = log.Skipped
	for _, failure := range spec.Failures {
		if _, err := w.Find(failure.Host); err != nil {
			return nil, fmt.Errorf("a failure is for a node that size_from_log leaves out: %w", err)
		}
		w.ScheduleFailure(fleet.Failure(failure))
	}
	return w, nil
}

// NewQueues returns a cluster of several queues, which share no node.
func NewQueues(queues []Queue, options fleet.Options) (*World, error) {
	w := &World{length: options.Length}
	w.Fleet = fleet.New(fleet.Model[*node]{
		Placement:    knowledge.PlacementDelegated,
		StateChanged: w.nodeChanged, Holds: (*node).holds, Reported: w.reportCores,
	}, options)
	for _, q := range queues {
		if err := w.addQueue(q); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func hostsFor(spec *cluster.Spec, log *Log) ([]cluster.Host, error) {
	if !spec.Batch.SizeFromLog {
		return spec.Hosts, nil
	}
	model := spec.Hosts[0]
	count := max((log.Cores+model.Hardware.Cores-1)/model.Hardware.Cores, 1)
	if count > maxNodes {
		return nil, fmt.Errorf("the log's %d processors need more nodes than the limit of %d", log.Cores, maxNodes)
	}
	prefix := strings.TrimRight(model.Name, "0123456789")
	hosts := make([]cluster.Host, count)
	for i := range hosts {
		hosts[i] = model
		hosts[i].Name = prefix + strconv.Itoa(i)
	}
	return hosts, nil
}

// addQueue adds a queue with every node on. A job that is wider than all of them is rejected.
func (w *World) addQueue(described Queue) error {
	q := &queue{name: described.Name, killAtLimit: described.KillAtLimit}
	w.queues = append(w.queues, q)
	for i, host := range described.Hosts {
		n := &node{Host: fleet.Host{Name: host.Name, Hardware: host.Hardware, Labels: host.Labels}, queue: q}
		n.order = i
		w.Add(n)
	}
	for i, j := range described.Jobs {
		if j.Cores < 1 || j.Runtime < 0 || j.Limit < 0 || i > 0 && j.Submit < described.Jobs[i-1].Submit {
			return fmt.Errorf("job %d has no cores or a negative time, or is out of order", i+1)
		}
	}
	tooWide := func(j Job) bool { return j.Cores > q.free }
	q.future = described.Jobs
	if slices.ContainsFunc(q.future, tooWide) { // a copy of a long log is large
		q.future = slices.DeleteFunc(slices.Clone(q.future), tooWide)
	}
	w.rejected += len(described.Jobs) - len(q.future)
	for _, j := range q.future {
		w.earliestEnd = max(w.earliestEnd, j.Submit+q.runtime(j))
	}
	if len(q.future) > 0 {
		w.StopAt(q.future[0].Submit)
	}
	return nil
}

// End returns the earliest time at which the run can be over, which is when no job has to wait.
func (w *World) End() time.Time { return w.Time(cmp.Or(w.length, max(w.earliestEnd, w.Elapsed()))) }

// Next returns when to call [World.Advance] next, which may be the present, or false once the run is over.
func (w *World) Next() (time.Time, bool) {
	next := min(w.Due(), cmp.Or(w.length, fleet.Never))
	for _, q := range w.queues {
		next = min(next, q.nextReport)
	}
	return w.Time(next), !w.over()
}

// over reports whether the run's length is up or, if it has none, whether the last job has ended
// or no job that is left can ever start.
func (w *World) over() bool {
	now := w.Elapsed()
	if w.length > 0 {
		return now >= w.length
	}
	stuck := w.NextTimer() == fleet.Never && now-w.lastChange >= patience
	return stuck || now > maxRun || !slices.ContainsFunc(w.queues, (*queue).hasJobs)
}

// Advance moves the clock, never back, and returns what has happened since the last call.
// Events are stamped with the new time. Both slices are valid until the next call.
func (w *World) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	w.RunUntil(w.Offset(to), w.settle)
	w.ReportChangedHosts()
	for _, q := range w.queues {
		w.reportQueue(q)
	}
	return w.TakeReports()
}

// settle follows an instant's timers. So jobs end before others arrive, and a scheduler looks last.
func (w *World) settle() {
	for _, q := range w.queues {
		w.submit(q)
		if q.changed {
			q.changed = false
			w.schedule(q)
		}
	}
}
