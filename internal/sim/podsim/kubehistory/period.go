package kubehistory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/internal/sim/podsim"
)

// usualStep is taken for the time between two samples if no series shows it.
const usualStep = model.Time(5 * 60 * 1000)

// timeline is the period that the series of both pods and nodes cover.
type timeline struct {
	from, to model.Time
	// samples are the times at which any node was seen, in order, and step is the least time between two.
	samples []model.Time
	step    model.Time
}

// offset returns a time on the clock of the run, and keeps it within the run.
func (t *timeline) offset(at model.Time) time.Duration { return min(max(at, t.from), t.to).Sub(t.from) }

// period returns the nodes and pods of the series. The present objects add what those do not tell.
func (h *History) period(m *metrics, present *dump) ([]nodeLife, []podLife, error) {
	for _, needed := range []string{"kube_pod_info", "kube_pod_container_resource_requests"} {
		if !m.seen[needed] {
			return nil, nil, fmt.Errorf("a history from kube-state-metrics needs the series of %s too", needed)
		}
	}
	t, err := m.timeline()
	if err != nil {
		return nil, nil, err
	}
	h.Start = t.from.Time().UTC()
	h.Length = t.offset(t.to)
	h.noteGaps(t)
	names := newSpellings(present)
	nodes := h.nodesOver(t, m, present, names)
	pods := h.podsOver(t, m, newTemplates(present, nodes, names))
	if len(pods) == 0 {
		return nil, nil, errors.New("no pod ran in the period")
	}
	if len(present.budgets) == 0 {
		h.addBudgetsByName(m, pods)
	}
	return nodes, pods, nil
}

func (m *metrics) timeline() (*timeline, error) {
	t := &timeline{from: never}
	for _, pod := range m.pods {
		t.from = min(t.from, pod.first)
		t.to = max(t.to, pod.last)
	}
	samples := map[model.Time]bool{}
	for _, node := range m.nodes {
		node.ready = slices.Compact(slices.Sorted(slices.Values(m.readyTimes(node))))
		for _, at := range slices.Concat(node.ready, node.unready) {
			samples[at] = true
		}
		for i := 1; i < len(node.ready); i++ {
			gap := node.ready[i] - node.ready[i-1]
			t.step = min(cmp.Or(t.step, gap), gap)
		}
	}
	t.samples = slices.Sorted(maps.Keys(samples))
	t.step = cmp.Or(t.step, m.podStep, usualStep)
	if len(t.samples) > 0 {
		t.from = max(t.from, t.samples[0])
		t.to = min(t.to, t.samples[len(t.samples)-1])
	}
	switch {
	case t.to <= t.from:
		return nil, errors.New("the series of pods and nodes share no stretch of time: " +
			"save them from query_range, for one period")
	case t.to.Sub(t.from) > csvtable.MaxRun:
		return nil, fmt.Errorf("the series span more than the limit of %s", duration.Format(csvtable.MaxRun))
	default:
		return t, nil
	}
}

// readyTimes takes a node to be ready whenever it was listed, if no series has the conditions.
func (m *metrics) readyTimes(node *nodeSeries) []model.Time {
	if m.seen["kube_node_status_condition"] {
		return node.ready
	}
	return node.listed
}

// noteGaps says for how long nothing was scraped.
func (h *History) noteGaps(t *timeline) {
	var missing time.Duration
	for i := 1; i < len(t.samples); i++ {
		if gap := t.offset(t.samples[i]) - t.offset(t.samples[i-1]); gap > 3*t.step.Sub(0) {
			missing += gap
		}
	}
	if missing > 0 {
		h.assume("The series have gaps of %s in all. Nodes and pods seen on both sides of a gap ran through it, "+
			"and pods that ran only within one are missing.", duration.Format(missing))
	}
}

// absences returns when a node was not ready while others were seen. Since it changed at some time
// between two samples, it counts as ready up to the samples that say otherwise. One alone is a hiccup.
func (t *timeline) absences(ready []model.Time) (found []podsim.Absence) {
	before := -1 // the index of the last sample at which it was ready
	add := func(next int) {
		absence := podsim.Absence{To: fleet.Never}
		if before+1 >= next {
			return
		}
		if before >= 0 {
			absence.From = t.offset(min(t.samples[before+1], t.samples[before]+t.step))
		}
		if next < len(t.samples) && t.samples[next-1] < t.to {
			absence.To = t.offset(t.samples[next-1])
		}
		if absence.From < absence.To && absence.From < t.offset(t.to) {
			found = append(found, absence)
		}
	}
	for _, at := range ready {
		next := before + 1
		if t.samples[next] != at {
			next, _ = slices.BinarySearch(t.samples, at)
		}
		add(next)
		before = next
	}
	add(len(t.samples))
	return found
}

func (h *History) nodesOver(t *timeline, m *metrics, present *dump, names spellings) (nodes []nodeLife) {
	if len(t.samples) == 0 {
		if len(present.nodes) > 0 {
			h.assume("No series shows the nodes over time, so the present ones were there throughout.")
		}
		nodes = present.nodeLives()
		for i := range nodes {
			nodes[i].typical = h.Length / 2
		}
		return nodes
	}
	var changing, unknown uint64
	for _, name := range slices.Sorted(maps.Keys(m.nodes)) {
		series := m.nodes[name]
		life := nodeLife{manifest: m.nodeManifest(name, present, names), absences: t.absences(series.ready)}
		if len(series.ready) > 0 {
			life.typical = min(t.offset(series.ready[len(series.ready)/2]), h.Length-1)
		}
		if len(life.manifest.Status.Capacity)+len(life.manifest.Status.Allocatable) == 0 {
			unknown++
			continue
		}
		if len(life.absences) > 0 {
			changing++
		}
		nodes = append(nodes, life)
	}
	if changing > 0 {
		h.assume("Nodes that came, went or were not ready do the same under every strategy, "+
			"and draw nothing while away (%s). The saving is on top of that. "+
			"Pods moved to such a node must leave with it, which overstates their waiting.",
			humantext.Count(changing, "node"))
	}
	if unknown > 0 {
		h.assume("Nodes that have no series of kube_node_status_allocatable are left out (%s).",
			humantext.Count(unknown, "node"))
	}
	return nodes
}

func (h *History) podsOver(t *timeline, m *metrics, templates *templates) (pods []podLife) {
	keys := slices.SortedFunc(maps.Keys(m.pods), func(a, b PodKey) int {
		return cmp.Or(cmp.Compare(m.pods[a].start(), m.pods[b].start()),
			strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name), strings.Compare(a.UID, b.UID))
	})
	// earlier has the indexes of the pods that have had a name.
	earlier := map[string][]int{}
	var unmatched uint64
	for _, key := range keys {
		series := m.pods[key]
		life := podLife{name: key.Namespace + "/" + key.Name, start: t.offset(series.start())}
		life.end = t.offset(series.end(cmp.Or(m.podStep, t.step)))
		if !series.hasInfo || life.end <= life.start {
			continue
		}
		if withoutUID := m.pods[PodKey{Namespace: key.Namespace, Name: key.Name}]; withoutUID != nil {
			series.complete(withoutUID)
		}
		template := templates.of(key, series)
		life.manifest = templates.podManifest(key, series, template)
		if template != nil {
			life.readyAfter = startupOf(template)
		} else if !kubemodel.IsNodeBound(life.manifest) {
			unmatched++
		}
		namesakes := earlier[life.name]
		earlier[life.name] = append(namesakes, len(pods))
		if len(namesakes) > 0 {
			before := &pods[namesakes[len(namesakes)-1]]
			before.end = min(before.end, life.start) // no two pods have one name at once
			life.name += fmt.Sprintf("#%d", len(namesakes)+1)
		}
		pods = append(pods, life)
	}
	if unmatched > 0 {
		h.assume("The series do not tell a pod's affinity, spread, local storage or marks, and no present pod "+
			"of the same workload does for %s. Those are taken to have none, which may overstate the saving.",
			humantext.Count(unmatched, "pod"))
	}
	return pods
}

// start is when the pod came to its node, or the nearest that is known.
func (p *podSeries) start() model.Time { return cmp.Or(p.started, p.created, p.first) }

// end is when the pod gave up its room. A pod that has finished stays listed, perhaps for weeks.
func (p *podSeries) end(step model.Time) model.Time {
	end := min(p.last+step/2, p.finished, cmp.Or(p.deleted, never))
	// A container that crashes or ends early sets the time of completion too.
	hasCompleted := p.finished != never || !p.hasPhase && p.completedSeen == p.last && p.ownerKind == "Job"
	if p.completed > 0 && hasCompleted {
		end = min(end, p.completed)
	}
	return end
}

// complete adds the series of the same name that have no UID, as older exporters give most.
func (p *podSeries) complete(other *podSeries) {
	if len(p.requests) == 0 {
		p.requests = other.requests
	}
	if len(p.claims) == 0 {
		p.claims = other.claims
	}
}
