package slurm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// maxWaiting bounds the pending jobs that a survey places. After those it places only the first
	// of each new kind, up to maxKinds, so that one long array cannot hide the others.
	maxWaiting, maxKinds = 10_000, 2_000
)

// trial works out which nodes the pending jobs need. The planner counts only cores, and Slurm
// gives no job a drained node, so a job that needs a particular sleeping node would wait for ever.
// The trial places each job, and takes cores on the sleeping nodes that it gets.
type trial struct {
	*picture
	// nodes are those that are busy, then those that are awake, then those that sleep.
	// Those that have just been switched off come last.
	nodes         []*node
	kinds         map[string]*kind
	before, waits map[string]wait
}

func newTrial(p *picture, before map[string]wait) *trial {
	rank := func(n *node) int {
		switch power := n.power(); {
		case n.open() && n.taken > 0:
			return 0
		case n.open():
			return 1
		default:
			return 2 + slices.Index([]knowledge.HostState{knowledge.HostOn, knowledge.HostBooting, knowledge.HostOff, knowledge.HostStopping}, power)
		}
	}
	nodes := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return !n.usable() })
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Or(a.cutAt.Compare(b.cutAt), cmp.Compare(rank(a), rank(b))) })
	return &trial{picture: p, nodes: nodes, kinds: map[string]*kind{}, before: before, waits: map[string]wait{}}
}

// placeAll returns the pending jobs that the planner should hear of, in the order of the queue.
func (t *trial) placeAll() (facts []knowledge.JobFact) {
	active, heldBack := map[string]int{}, map[string]bool{}
	for _, j := range t.jobs {
		if len(j.held) > 0 {
			active[j.array]++
		}
		if j.group != "" && !j.wantsNodes() { // the parts of a heterogeneous job start together
			heldBack[j.group] = true
		}
	}
	left := maxWaiting
	for _, j := range t.jobs {
		if !j.wantsNodes() || heldBack[j.group] {
			continue
		}
		k, isNew := t.kindOf(j)
		if k == nil || left <= 0 && !isNew {
			continue
		}
		for _, name := range j.names(active[j.array], max(left, 1)) {
			fact, report := t.place(j, name, k)
			if !report {
				break
			}
			facts = append(facts, fact)
			left--
		}
	}
	return facts
}

func (j *job) names(active, most int) []string {
	if j.tasks == "" {
		return []string{j.id}
	}
	names := expandTasks(j.tasks, active, most)
	for i, index := range names {
		names[i] = j.array + "_" + index
	}
	return names
}

// kindOf returns nil for one too many.
func (t *trial) kindOf(j *job) (k *kind, isNew bool) {
	whole := j.wholeNodes || j.group != "" || t.settings["SelectType"] == "select/linear"
	key := fmt.Sprint(j.demand, whole, j.outranked())
	k = t.kinds[key]
	if k != nil || len(t.kinds) == maxKinds {
		return k, false
	}
	k = newKind(j.demand, t.nodes, t.now)
	k.wholeNodes = whole
	if !t.settings.countsMemory() { // jobs do not use it up, and one that names none shows as --mem=0
		k.allMemory = false
		k.share.megabytes = 0
	}
	t.kinds[key] = k
	return k, true
}

// place does not report a job for which the planner, by counting cores, would wake nodes in vain.
func (t *trial) place(j *job, name string, k *kind) (fact knowledge.JobFact, report bool) {
	if !k.full {
		// Slurm is saving a planned node for a more urgent job.
		fits := func(n *node) bool { return k.hasRoom(n) && (!j.outranked() || !n.has("planned")) }
		if nodes := k.pick(fits, k.counted); nodes != nil {
			return j.fact(name, nodes[0].queue, t.claim(j, name, nodes, k)), !slices.ContainsFunc(nodes, t.wakesItself)
		}
		// Slurm saves room for a job only if the nodes in service could ever hold it.
		nodes := k.eventually()
		k.full, k.neverFits = true, nodes == nil
		for _, n := range nodes {
			t.need(n, k.share.cores)
		}
	}
	if k.neverFits || k.constrained {
		return fact, false
	}
	return j.fact(name, k.suitable[0].queue, knowledge.JobWaiting), true
}

func (j *job) outranked() bool { return j.reason == "Priority" }
