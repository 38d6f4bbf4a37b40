package podsim

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

// surveyor tells the loop of changes when the connector would. To be quick, it skips the surveys that
// would find none, and looks only at what has changed.
type surveyor struct {
	surveyEvery, nextSurvey time.Duration
	// ended are the pods that have ended since the last survey, of those that the loop knows.
	ended []string
}

func (w *World) surveyNow() { w.nextSurvey = w.Elapsed() }

func (w *World) surveySoon() {
	w.nextSurvey = min(w.nextSurvey, (w.Elapsed() + w.surveyEvery - 1).Truncate(w.surveyEvery))
}

// reviewSoon has the next survey look at the pods of a workload.
func (w *World) reviewSoon(workload types.UID) {
	w.tracker.ReviewWorkload(workload)
	w.surveySoon()
}

// reviewPodSoon has the next survey look at one pod.
func (w *World) reviewPodSoon(p *pod) {
	w.tracker.Review(p.summary)
	w.surveySoon()
}

// survey reports what is new. The loop may act between any two events, so work comes before the node
// that holds it, and what wants a node comes last.
func (w *World) survey() {
	hosts, tasks := w.snapshot().DescribeChanges()
	w.nextSurvey = fleet.Never
	for _, name := range w.ended {
		w.Report(knowledge.TaskFact{Name: name, State: knowledge.TaskFinished}.Event(w.Now()))
	}
	w.ended = w.ended[:0]
	w.reportPods(tasks, knowledge.TaskRunning)
	w.ReportChangedHosts()
	for i := range hosts {
		w.reportNode(&hosts[i])
	}
	w.reportPods(tasks, knowledge.TaskWaiting)
}

func (w *World) reportPods(tasks []kubemodel.PodTask, state knowledge.TaskState) {
	for i := range tasks {
		if tasks[i].State == state {
			w.reportPod(w.pods[tasks[i].Name], tasks[i].TaskFact)
		}
	}
}

func (w *World) reportPod(p *pod, fact knowledge.TaskFact) {
	fact.Labels = p.withOwnLabels(fact.Labels)
	last := p.reported
	if fact.Host == last.Host && fact.State == last.State && maps.Equal(fact.Labels, last.Labels) {
		return
	}
	p.reported = fact
	w.Report(fact.Event(w.Now()))
	if fact.State != last.State {
		w.sampleUsage(p)
	}
}

// withOwnLabels adds [Pod.Labels] to those that the connector gives. A pin would keep a waiting pod
// from ever being given a node, so only a pod that has one shows its own.
func (p *pod) withOwnLabels(described map[string]string) map[string]string {
	if len(p.Labels) == 0 {
		return described
	}
	labels := maps.Clone(described)
	for name, value := range p.Labels {
		if p.node != nil || name != knowledge.LabelPinned {
			labels[name] = value
		}
	}
	return labels
}

// reportNode adds to what the fleet reports, which is a node's state and hardware.
func (w *World) reportNode(host *kubemodel.NodeHost) {
	n, _ := w.Find(host.Host.Name) // the snapshot has no other nodes
	last := n.reported
	if last.Name == "" || !maps.Equal(host.Labels, last.Labels) || !slices.Equal(host.Capacity, last.Capacity) {
		n.reported = knowledge.HostFact{Name: n.Name, State: n.State, Labels: host.Labels, Capacity: host.Capacity}
		w.Report(n.reported.Event(w.Now()))
	}
	if !n.load.sampled {
		w.sampleLoad(n)
	}
}
