// Package podsim is a simulated Kubernetes cluster, and the reader of the pods that it runs.
//
// Its own scheduler binds the pods, and knows nothing of the planner's wishes. The loop taints,
// evicts and switches nodes. Where a pod fits, whether it may be evicted and what the loop hears of
// it all come from package kubemodel, as they do for the Kubernetes connector.
package podsim

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// These are the Kubernetes connector's defaults.
const (
	defaultSurveyEvery = 10 * time.Second
	defaultSettle      = 10 * time.Minute
	surveysPerSample   = 6
	// patience is how long the scheduler may take to bind a pod.
	patience knowledge.Seconds = 60
)

// Options are the settings of a run. Its Length must be given.
type Options struct {
	fleet.Options
	// SampleEvery is the time between two samples of load. It is six surveys if zero.
	SampleEvery time.Duration
	// Actions, unless it is nil, gets the actions and bindings as CSV.
	Actions io.Writer
	// Objects are those of a real cluster, if the pods are.
	Objects Objects
}

// World is one run of a Kubernetes cluster. It implements loop.World, and is not safe for concurrent use.
type World struct {
	*fleet.Fleet[*node]
	length, settleTime time.Duration
	log                fleet.ActionLog

	// future are the pods yet to start. live are those that have started and not ended, in that
	// order, and waiting those of them that have no node, in the order in which they came to wait.
	future        []Pod
	live, waiting []*pod
	pods          map[string]*pod
	objects       Objects
	// delayed are the evictions that have to wait.
	delayed []*eviction

	shapes   kubemodel.Shapes
	setbacks kubemodel.Setbacks
	// tracker is the cluster as the connector would see it. Read it through [World.snapshot].
	tracker *kubemodel.Tracker
	// unsettled says that a pod or an eviction that waits may be able to go ahead.
	unsettled bool
	// acted says that the loop has changed the cluster.
	acted bool

	budgetIndex
	surveyor
	sampler
	tally
}

// NewWorld returns a cluster with every node on. The pods are in order of their start.
func NewWorld(spec *cluster.Spec, pods []Pod, options Options) (*World, error) {
	if err := spec.Validate(); err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	w := &World{
		length: options.Length, settleTime: cmp.Or(spec.Connector.Settle, defaultSettle),
		log: fleet.NewActionLog(options.Actions), future: pods,
		pods: map[string]*pod{}, objects: options.Objects,
	}
	w.tracker = kubemodel.NewTracker(kubemodel.Cluster{
		Settle: w.settleTime, Setbacks: &w.setbacks, Claim: w.objects.claim, Volume: w.objects.volume,
	})
	w.indexBudgets()
	w.setbacks.First = w.settleTime
	w.surveyor = surveyor{surveyEvery: cmp.Or(spec.Connector.Every, defaultSurveyEvery)}
	w.sampler = newSampler(cmp.Or(options.SampleEvery, surveysPerSample*w.surveyEvery))
	w.Fleet = fleet.New(fleet.Model[*node]{
		Placement: knowledge.PlacementDelegated, Actions: w.actions(),
		StateChanged: w.nodeChanged, Holds: (*node).holds,
	}, options.Options)
	for _, host := range spec.Hosts {
		n := newNode(host)
		n.real = w.objects.Nodes[host.Name]
		w.Add(n)
		w.scheduleAbsences(n)
	}
	for _, failure := range spec.Failures {
		w.ScheduleFailure(fleet.Failure(failure))
	}
	if len(pods) > 0 {
		w.StopAt(pods[0].Start)
	}
	return w, nil
}

// End returns when the run is over.
func (w *World) End() time.Time { return w.Time(w.length) }

// Flush writes out the rows still buffered for [Options.Actions], and returns the first error in writing any.
func (w *World) Flush() error { return w.log.Flush() }

// Next returns when to call [World.Advance] next, which may be the present, or false once the run is over.
func (w *World) Next() (time.Time, bool) {
	return w.Time(min(w.Due(), w.nextSurvey, w.nextSamples(w.Elapsed()), w.length)), w.Elapsed() < w.length
}

// Advance moves the clock, never back, and returns what has happened since the last call.
// Events are stamped with the new time. Both slices are valid until the next call.
func (w *World) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	samplesDue := w.nextSamples(w.Elapsed())
	w.RunUntil(w.Offset(to), w.settle)
	if w.Elapsed() >= w.nextSurvey {
		w.survey()
	}
	if w.Elapsed() >= samplesDue {
		w.sampleAll()
	}
	return w.TakeReports()
}

// settle follows an instant's timers. So pods end before others start, and the scheduler looks last.
func (w *World) settle() {
	w.startPods()
	for w.unsettled {
		w.unsettled = false
		w.schedule()
		w.retryEvictions()
	}
}

// podChanged must follow every change to a pod that could let one that waits go ahead.
func (w *World) podChanged(p *pod) {
	w.unsettled = true
	w.reviewPodSoon(p)
}

// snapshot returns the cluster at the present time.
func (w *World) snapshot() *kubemodel.Tracker {
	w.tracker.SetTime(w.Now())
	return w.tracker
}
