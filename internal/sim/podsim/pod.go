package podsim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

// Pod is a pod and the time for which it is wanted, which counts from the start of the run.
// After an eviction it waits again, under the same name.
type Pod struct {
	Name string
	// Owner is the workload whose replica it is, if any.
	Owner string
	// End may be [fleet.Never].
	Start, End time.Duration

	Millicores int64
	Memory     knowledge.Megabytes
	// Resources are its other requests, such as GPUs.
	Resources knowledge.Amounts
	// Labels are in the loop's terms. The scheduler enforces [knowledge.LabelRequires],
	// [knowledge.LabelTolerates] and [knowledge.LabelApart]. The loop hears of all of them.
	Labels map[string]string
	Constraints
	// Manifest is that of a real pod, with no name, node or conditions, so that replicas may share it.
	// If it is set, it stands for Owner, Memory, Resources and Constraints.
	Manifest *corev1.Pod
	// ReadyAfter is how long it takes to be ready on a node.
	ReadyAfter time.Duration

	// Demand is the millicores that it uses from each sample to the next, of which the last value
	// holds to the end. Without any, it uses its request.
	Demand []knowledge.MIPS
	// SeenOn is the node that it had in a real cluster, if any. It starts there unless the loop has
	// made that a worse choice.
	SeenOn string
}

// pod is a [Pod] that has started.
type pod struct {
	Pod
	owner   *owner
	summary *kubemodel.Pod
	// node is nil while it waits, which it has done since queued.
	node   *node
	queued time.Duration
	// hasRun says that it has had a node.
	hasRun bool
	// readying is when it will be ready. unready counts the seconds that evictions and failures have cost it.
	readying *fleet.Timer
	unready  fleet.Meter
	// placing are the place actions that its binding answers.
	placing []knowledge.ID

	// reported is what the loop was last told of it.
	reported knowledge.TaskFact
	usage    gauge
}

// startPods has the pods whose time has come wait for a node, and the clock stop for the next.
func (w *World) startPods() {
	now := w.Elapsed()
	for len(w.future) > 0 && w.future[0].Start <= now {
		w.started++
		if w.future[0].End > now {
			w.start(&pod{Pod: w.future[0]})
		}
		w.future = w.future[1:]
		if len(w.future) > 0 && w.future[0].Start > now {
			w.StopAt(w.future[0].Start)
		}
	}
}

func (w *World) start(p *pod) {
	p.summary = w.summarize(&p.Pod)
	p.owner = w.ownerOf(p)
	p.owner.count(1, 0)
	w.tracker.AddPod(p.summary)
	w.pods[p.Name] = p
	w.live = append(w.live, p)
	w.setUsage(p, p.demandAt(w.Elapsed(), w.sampleEvery))
	w.varies = w.varies || len(p.Demand) > 1
	w.measures = w.measures || len(p.Demand) > 0
	w.enqueue(p)
	w.SetTimer(min(p.End, w.length), func() { w.end(p) })
}

func (p *pod) demandAt(now, sampleEvery time.Duration) float64 {
	if len(p.Demand) == 0 {
		return float64(p.Millicores)
	}
	return float64(p.Demand[min(int(now/sampleEvery-p.Start/sampleEvery), len(p.Demand)-1)])
}

func (w *World) enqueue(p *pod) {
	p.queued = w.Elapsed()
	w.waiting = append(w.waiting, p)
	w.podChanged(p)
}

func (w *World) end(p *pod) {
	if p.node == nil {
		w.stopWaiting(p)
		w.waiting = without(w.waiting, p)
	} else {
		w.unbind(p)
	}
	w.setUsage(p, 0)
	p.owner.count(-1, 0)
	w.tracker.RemovePod(p.summary)
	w.countEnded(p)
	w.live = without(w.live, p)
	delete(w.pods, p.Name)
	if p.reported.Name != "" {
		w.ended = append(w.ended, p.Name)
	}
	w.podChanged(p)
}

func without(pods []*pod, p *pod) []*pod {
	i := slices.Index(pods, p)
	return slices.Delete(pods, i, i+1)
}

func (w *World) stopWaiting(p *pod) {
	w.waited += (w.Elapsed() - p.queued).Seconds()
	for _, action := range p.placing {
		w.succeed(action)
	}
	p.placing = nil
}

// bind gives a node to a pod that has none.
func (w *World) bind(p *pod, n *node) {
	w.tracker.EditPod(p.summary, func() {
		p.summary.Node = n.Name
		p.summary.Landed = w.Now()
		p.summary.Unschedulable = false
	})
	w.stopWaiting(p)
	if p.SeenOn != "" && w.Elapsed() == 0 {
		p.summary.Landed = time.Time{} // it was there before the run
	}
	p.node = n
	p.hasRun = true
	n.pods = append(n.pods, p)
	w.meter(n)
	w.log.Write(w.Elapsed(), knowledge.DoPlace, p.Name, n.Name)
	w.getReady(p)
	w.reviewPodSoon(p)
	w.At(w.Elapsed()+w.settleTime, func() { // its pin runs out
		w.unsettled = true
		w.reviewPodSoon(p)
	})
}

// unbind takes a pod off its node.
func (w *World) unbind(p *pod) {
	w.loseReadiness(p)
	n := p.node
	p.node = nil
	w.tracker.EditPod(p.summary, func() { p.summary.Node = "" })
	n.pods = without(n.pods, p)
	w.meter(n)
	w.podChanged(p)
}

// getReady has a pod that is on a running node become ready in its time.
func (w *World) getReady(p *pod) {
	p.readying = w.At(w.Elapsed()+p.ReadyAfter, func() {
		p.summary.Ready = true
		p.summary.Startup = p.ReadyAfter
		p.unready.Set(w.Elapsed(), 0)
		p.owner.count(0, 1)
		w.unsettled = true
		w.reviewPodSoon(p)
	})
}

func (w *World) loseReadiness(p *pod) {
	w.Cancel(p.readying)
	if p.summary.Ready {
		p.summary.Ready = false
		p.summary.Startup = 0
		p.unready.Set(w.Elapsed(), 1)
		p.owner.count(0, -1)
		w.reviewPodSoon(p)
	}
}

// RelabelPod replaces the labels of a pod, if it has started and not ended.
func (w *World) RelabelPod(name string, labels map[string]string) {
	p := w.pods[name]
	if p == nil {
		return
	}
	p.Labels = labels
	w.tracker.EditPod(p.summary, func() { p.summary.Shape = w.summarize(&p.Pod).Shape })
	w.podChanged(p)
}
