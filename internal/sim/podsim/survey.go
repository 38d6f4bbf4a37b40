package podsim

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

// surveyor tells the loop of changes when the connector would. To be quick, it skips the surveys that
// would find none, and where it can it looks only at what has changed.
type surveyor struct {
	surveyEvery, nextSurvey time.Duration
	// ended are the pods that have ended since the last survey, of those that the loop knows.
	ended []string

	changedWorkloads map[types.UID]bool
	changedNodes     map[string]bool
	// surveyAll says that more than those may have changed.
	surveyAll bool
	// users counts the pods that request each resource, since nodes report only such resources.
	users map[string]int
	used  knowledge.Amounts
	// interdependent counts the pods with affinity or spread, whose labels follow those of other workloads.
	interdependent int
}

func newSurveyor(every time.Duration) surveyor {
	return surveyor{
		surveyEvery: every, surveyAll: true,
		changedWorkloads: map[types.UID]bool{}, changedNodes: map[string]bool{}, users: map[string]int{},
	}
}

func (w *World) surveyNow() { w.nextSurvey = w.Elapsed() }

// reviewSoon has the next survey look at the pods of a workload.
func (w *World) reviewSoon(workload types.UID) {
	w.changedWorkloads[workload] = true
	w.nextSurvey = min(w.nextSurvey, (w.Elapsed() + w.surveyEvery - 1).Truncate(w.surveyEvery))
}

// countNeeds notes what a pod asks for as it comes or, with a change of -1, as it goes.
func (s *surveyor) countNeeds(p *Pod, change int) {
	count := func(resource string) {
		s.users[resource] += change
		s.surveyAll = s.surveyAll || s.users[resource] == max(change, 0)
	}
	count(string(corev1.ResourcePods))
	if p.Millicores > 0 {
		count(string(corev1.ResourceCPU))
	}
	for _, amount := range p.Resources {
		count(amount.Resource)
	}
	constrained := len(p.Affinity)+len(p.AntiAffinity)+len(p.Spread) > 0 || p.Labels[knowledge.LabelApart] != ""
	if constrained || p.Manifest != nil {
		s.interdependent += change
		s.surveyAll = true
	}
}

// describeChanges returns at least the nodes and pods that differ from their last report.
func (w *World) describeChanges() ([]kubemodel.NodeHost, []kubemodel.PodTask) {
	switch {
	case len(w.changedWorkloads)+len(w.changedNodes) == 0:
		return nil, nil
	case w.surveyAll || w.interdependent > 0:
		w.used = knowledge.Amounts{}
		for resource, users := range w.users {
			if users > 0 {
				w.used.Set(resource, 0)
			}
		}
		return w.snapshot().Describe()
	default:
		return w.changedPart().DescribePart(w.changedNodes, w.used)
	}
}

// changedPart returns a snapshot of the workloads and nodes that have changed. With any pod it has all
// nodes, since a pod's labels name each taint that it tolerates.
func (w *World) changedPart() *kubemodel.Snapshot {
	if len(w.changedWorkloads) == 0 {
		isSame := func(n *node) bool { return !w.changedNodes[n.Name] }
		return w.snapshotOf(slices.DeleteFunc(slices.Clone(w.Hosts), isSame), nil)
	}
	var pods []*pod
	for _, p := range w.live {
		if w.changedWorkloads[p.summary.Workload] {
			pods = append(pods, p)
		}
	}
	return w.snapshotOf(w.Hosts, pods)
}

// survey reports what is new. The loop may act between any two events, so work comes before the node
// that holds it, and what wants a node comes last.
func (w *World) survey() {
	hosts, tasks := w.describeChanges()
	w.nextSurvey = fleet.Never
	w.surveyAll = false
	clear(w.changedWorkloads)
	clear(w.changedNodes)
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
