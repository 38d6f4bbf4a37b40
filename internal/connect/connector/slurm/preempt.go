package slurm

import (
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

// preemptsAcrossDrains reports whether Slurm would preempt a job rather than wait for a sleeping node.
// With its own power saving, it wakes a node first.
func (s settings) preemptsAcrossDrains() bool {
	return s["PreemptType"] != "" && s["PreemptType"] != "preempt/none" && !s.savesPower()
}

// preempts reports whether a job in one partition might preempt a job in another that shares its node.
// Only the accounting database knows which QOS preempts which, so under preempt/qos any job might.
func (s settings) preempts(high, low *partition) bool {
	return s["PreemptType"] != "preempt/partition_prio" || low.preemptable && high.tier > low.tier
}

// parsePreemptable reads a partition's PreemptMode, such as "GANG,SUSPEND".
func parsePreemptable(mode string) bool {
	return slices.ContainsFunc(slurmtext.SplitList(mode), func(word string) bool {
		return word == "CANCEL" || word == "REQUEUE" || word == "SUSPEND"
	})
}

// preemptors adds the partitions whose jobs might preempt one that runs on a node in a named partition.
func (s settings) preemptors(found map[*partition]bool, n *node, name string) {
	low := n.partitionNamed(name)
	for _, high := range n.partitions {
		if low != nil && s.preempts(high, low) {
			found[high] = true
		}
	}
}

// preventPreemption keeps on every node that a job could use instead of preempting one that runs.
// Slurm preempts in the second that a job finds no open node, which leaves no time to wake one.
func (p *picture) preventPreemption() {
	if !p.settings.preemptsAcrossDrains() {
		return
	}
	found := map[*partition]bool{}
	for _, j := range p.jobs {
		for _, name := range j.held {
			if n := p.byName[name]; n != nil {
				p.settings.preemptors(found, n, j.partitions)
			}
		}
	}
	for high := range found {
		for _, n := range high.nodes {
			if high.schedules {
				n.need(n.capacity.cores)
			}
		}
	}
}

// preemptingPartitions names those whose jobs might preempt others.
func (p *picture) preemptingPartitions() string {
	if !p.settings.preemptsAcrossDrains() {
		return ""
	}
	found := map[*partition]bool{}
	for _, n := range p.nodes {
		for _, low := range n.partitions {
			p.settings.preemptors(found, n, low.name)
		}
	}
	var names []string
	for high := range found {
		names = append(names, high.name)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
