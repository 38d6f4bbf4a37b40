package wouldsave

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// podCluster is the simulator of pods, with only the sensors that the real cluster had.
type podCluster struct {
	*podsim.World
	pace time.Duration
	// sampling says when each real node reported its load, and unsampled names the pods that never had a sample.
	sampling  map[string]sampling
	unsampled map[string]bool
}

// newPodCluster has each pod come when and where it was seen, want what it used, and leave when it did.
func (w *world) newPodCluster(h *history, options fleet.Options) (_ simulator, err error) {
	c := &podCluster{pace: h.pace(), sampling: map[string]sampling{}, unsampled: map[string]bool{}}
	spec := &cluster.Spec{Scheduler: cluster.Kubernetes}
	for _, known := range h.simulated() {
		c.sampling[known.name] = known.simulatedSampling(h.from, h.to)
		spec.Hosts = append(spec.Hosts, w.addHost(known, h.from, func(labels map[string]string) []knowledge.Event {
			c.RelabelNode(known.name, labels)
			return nil
		}))
	}
	var pods []podsim.Pod
	for name, known := range h.simulatedTasks() {
		pods = append(pods, h.describePod(name, known, c.pace))
		c.unsampled[name] = len(known.samples) == 0
		for _, r := range known.revisions[1:] {
			w.relabellings = append(w.relabellings, relabelling{r.from, func() []knowledge.Event {
				c.RelabelPod(name, h.podLabels(r))
				return nil
			}})
		}
	}
	slices.SortStableFunc(pods, func(a, b podsim.Pod) int { return cmp.Compare(a.Start, b.Start) })
	c.World, err = podsim.NewWorld(spec, pods, podsim.Options{Options: options, SampleEvery: c.pace})
	return c, err
}

func (h *history) describePod(name string, t *task, pace time.Duration) podsim.Pod {
	described, first := h.describe(t, pace), t.revisions[0]
	millicores := func(mips knowledge.MIPS) knowledge.MIPS {
		return mips * 1000 / h.hostByName[first.host].hardware.CoreMIPS
	}
	for i, mips := range described.Demand {
		described.Demand[i] = millicores(mips)
	}
	return podsim.Pod{
		Name: name, Owner: first.labels[knowledge.LabelService], SeenOn: first.host,
		Start: described.Arrival, End: h.offset(cmp.Or(t.ended, h.to)),
		Millicores: int64(millicores(t.reservation.MIPS)), Memory: t.reservation.Memory,
		Resources: knowledge.UsesIn(first.labels), Labels: h.podLabels(first), Demand: described.Demand,
	}
}

// podLabels has a pod tolerate the taints of the node that it ran on, which the connector does not
// say of one that can never move. Its resources are left to the simulator to report.
func (h *history) podLabels(r revision) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, r.labels)
	maps.DeleteFunc(labels, func(name, _ string) bool { return strings.HasPrefix(name, knowledge.LabelUses) })
	if on := h.hostByName[r.host]; on != nil {
		for name := range on.revisions.last().labels {
			if taint, isTaint := strings.CutPrefix(name, knowledge.LabelTaint); isTaint {
				labels[knowledge.LabelTolerates+taint] = "true"
			}
		}
	}
	return labels
}

// Advance implements [loop.World].
func (c *podCluster) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	events, results := c.World.Advance(to)
	return slices.DeleteFunc(events, func(e knowledge.Event) bool {
		isSilent := e.Type == knowledge.EventLoad && !c.sampling[e.Subject].covers(to, c.pace)
		return isSilent || e.Type == knowledge.EventUsage && c.unsampled[e.Subject]
	}), results
}

func (c *podCluster) score() score {
	totals := c.Totals()
	return score{
		energy: totals.Energy, money: totals.Cost, co2: totals.CarbonKg,
		unservedPercent: totals.UnservedPercent, boots: totals.Boots, moves: totals.Evictions,
	}
}

// Score implements [simulator].
func (c *podCluster) Score() any { return c.Totals() }
