package kubemodel

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// A node that was tried in vain sleeps for as long as the pod had waited by then, within these bounds.
	// So the time between two trials doubles.
	leastBackOff, mostBackOff = time.Hour, 24 * time.Hour

	// chanceInPatience is how long a node must be on for a pod to have had its chance there, in units of
	// the scheduler's patience. Device drivers start only after the node is ready.
	chanceInPatience = 5
	// turnInPatience is how long a sleeper has its turn if it does not come up, in the same unit.
	turnInPatience = 10
)

// trials returns, by node, a waiting pod that cannot be evaluated and that the node is being tried for.
func (s *Snapshot) trials(patience time.Duration) map[string]string {
	pods := s.unevaluated(patience)
	needs := map[string]string{}
	for _, p := range pods[:min(len(pods), maxAnswers/max(len(s.Hosts), 1))] {
		for _, h := range s.trialOf(p, patience).needed() {
			needs[h.Name] = cmp.Or(needs[h.Name], p.Name)
		}
	}
	return needs
}

// unevaluated returns the waiting pods for which only a trial can tell whether a sleeper would help.
// The oldest stands for those that are alike. They come newest first, since those have had the fewest trials.
func (s *Snapshot) unevaluated(patience time.Duration) []*Pod {
	type kind struct {
		shape  *Shape
		mounts string
	}
	byAge := func(a, b *Pod) int { return cmp.Or(b.Landed.Compare(a.Landed), byName(a, b)) }
	oldest := map[kind]*Pod{}
	for _, p := range s.cluster.Pods {
		if !s.needsTrial(p, patience) {
			continue
		}
		key := kind{shape: p.Shape}
		for _, c := range s.mounts(p) {
			key.mounts += c.id
		}
		if oldest[key] == nil || byAge(p, oldest[key]) > 0 {
			oldest[key] = p
		}
	}
	return slices.SortedFunc(maps.Values(oldest), byAge)
}

func (s *Snapshot) needsTrial(p *Pod, patience time.Duration) bool {
	switch {
	case p.Node != "" || p.Terminating || p.gated || p.nodeBound || s.missingStorage(p) != "":
		return false
	case p.Unschedulable:
		return s.Pin(p) != "" // otherwise the planner finds it a node
	default: // not every scheduler says that it has found no node
		return p.Nominated == "" && s.cluster.Now.Sub(p.Landed) >= patience
	}
}

// trial is how far the nodes that may suit one waiting pod have been tried.
type trial struct {
	now      time.Time
	patience time.Duration
	// woken have come up since the pod began to wait, the last of them at lastUp.
	woken  []*Host
	lastUp time.Time
	// due are the sleepers that have yet to be tried, or whose back-off has ended, the first at firstDue.
	due      []*Host
	firstDue time.Time
}

func (s *Snapshot) trialOf(p *Pod, patience time.Duration) trial {
	t := trial{now: s.cluster.Now, patience: patience, firstDue: s.cluster.Now}
	maySuit := s.maySuit(p)
	for _, h := range s.Hosts {
		switch due := t.dueAt(h, p); {
		case h.Up() && !h.Drained && h.readySince.After(p.Landed) && maySuit(h):
			t.woken = append(t.woken, h)
			t.lastUp = instant.Later(t.lastUp, h.readySince)
		case h.asleep() && !due.After(t.now) && maySuit(h):
			t.due = append(t.due, h)
			if due.Before(t.firstDue) {
				t.firstDue = due
			}
		}
	}
	return t
}

// maySuit returns the checks that hold under any scheduler: labels, taints, volumes and the node's size.
func (s *Snapshot) maySuit(p *Pod) func(*Host) bool {
	conditions := s.mounts(p)
	if p.nodeAffinity != nil {
		conditions = append(conditions, p.nodeAffinity)
	}
	// A node may provide any extended resource through dynamic resource allocation, unless others list it.
	isUnlisted := func(a knowledge.Amount) bool { return s.isUnlistedDevice(a.Resource) }
	needs := knowledge.Resources{Named: slices.DeleteFunc(slices.Clone(p.requests), isUnlisted)}
	repels := func(taint corev1.Taint) bool { return !tolerates(p.tolerations, &taint) }
	return func(h *Host) bool {
		isUnmet := func(c *condition) bool { return !c.metBy(h.Node) }
		return !slices.ContainsFunc(conditions, isUnmet) && !slices.ContainsFunc(h.lastingTaints(), repels) &&
			needs.Fits(h.free(needs.Named, func(other *Pod) bool { return other.nodeBound }))
	}
}

// dueAt returns when a sleeper is next to be tried for a pod.
func (t trial) dueAt(h *Host, p *Pod) time.Time {
	waited := h.asleepSince.Sub(p.Landed)
	if waited < chanceInPatience*t.patience {
		return instant.Later(h.asleepSince, p.Landed)
	}
	return h.asleepSince.Add(min(max(waited, leastBackOff), mostBackOff))
}

// needed returns the sleepers whose turn it is, and the nodes that stay on meanwhile, since a group of
// pods may need several at once.
func (t trial) needed() []*Host {
	sinceLastUp := t.now.Sub(t.lastUp)
	switch {
	case sinceLastUp < t.patience, len(t.due) == 0 && sinceLastUp < chanceInPatience*t.patience:
		return t.woken
	case len(t.due) == 0:
		return nil
	case sinceLastUp < stalledAfter:
		return slices.Concat(t.woken, t.turn())
	default:
		return t.turn()
	}
}

// turn returns as many sleepers as have lately been woken in vain, so that a large cluster is soon gone through.
// The turn passes on if none of them comes up.
func (t trial) turn() []*Host {
	size := 0
	for _, h := range t.woken {
		if t.now.Sub(h.readySince) < stalledAfter {
			size++
		}
	}
	size = min(max(size, 1), len(t.due))
	passed := int(t.now.Sub(instant.Later(t.firstDue, t.lastUp)) / (turnInPatience * t.patience))
	start := passed * size % len(t.due)
	return slices.Concat(t.due[start:], t.due[:start])[:size]
}
