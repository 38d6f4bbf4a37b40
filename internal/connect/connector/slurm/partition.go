package slurm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

type partition struct {
	name      string
	isDefault bool
	nodes     []*node
	// schedules is false if it is down or inactive. One that is drained still starts the jobs that it has.
	schedules bool
	// minNodes, maxNodes and maxTime bound what a job may ask for. A bound of 0 is none.
	minNodes, maxNodes int
	maxTime            time.Duration
	// maxCores bounds what all its jobs together may use of one node, or is 0.
	maxCores   int
	wholeNodes bool
	// preemptable says that its jobs give way to those of a higher tier.
	preemptable bool
	tier        int
}

func parsePartition(r *row) *partition {
	p := &partition{
		schedules:   r.text("Available") != "down" && r.text("Available") != "inactive",
		maxTime:     field(r, "Time", parseLimit),
		wholeNodes:  r.text("OverSubscribe") == "EXCLUSIVE",
		preemptable: parsePreemptable(r.text("PreemptMode")),
		tier:        field(r, "PriorityTier", slurmtext.ParseCount),
	}
	p.name, p.isDefault = strings.CutSuffix(r.text("Partition"), "*")
	p.maxCores, _ = slurmtext.ParseCount(r.text("MaxCPUsPerNode")) // or UNLIMITED
	size, unbounded := strings.CutSuffix(r.text("Size"), "-infinite")
	p.minNodes, p.maxNodes, _ = slurmtext.ParseRange(size)
	if unbounded {
		p.maxNodes = 0
	}
	return p
}

func partitionsOf(nodes []*node) map[string]*partition {
	byName := map[string]*partition{}
	for _, n := range nodes {
		for _, p := range n.partitions {
			byName[p.name] = p
		}
	}
	return byName
}

// readWholeNodePartitions marks those that give each job whole nodes, which from 26.05 sinfo does not show.
func (c *Cluster) readWholeNodePartitions(ctx context.Context, p *picture) error {
	if !p.settings.since("26.05") {
		return nil
	}
	text, err := c.run(ctx, "scontrol", "--all", "--oneliner", "show", "partitions")
	if err != nil {
		return err
	}
	err = parseRecords(text, "PartitionName", func(r slurmtext.Record) error {
		if part := p.partitions[r.Value("PartitionName")]; part != nil {
			part.wholeNodes = r.Value("Exclusive") == "NODE" || r.Value("Exclusive") == "TOPO"
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("scontrol show partitions: %w", err)
	}
	return nil
}

// home is the one partition that stands for a node's pool: the default one, or else the largest.
func (n *node) home() *partition {
	if i := slices.IndexFunc(n.partitions, func(p *partition) bool { return p.isDefault }); i >= 0 {
		return n.partitions[i]
	}
	return slices.MinFunc(n.partitions, func(a, b *partition) int {
		return cmp.Or(cmp.Compare(len(b.nodes), len(a.nodes)), cmp.Compare(a.name, b.name))
	})
}

// partitionNamed returns nil if the node is not in it.
func (n *node) partitionNamed(name string) *partition {
	for _, p := range n.partitions {
		if p.name == name {
			return p
		}
	}
	return nil
}

// coresFor returns how many of a node's cores the jobs of a partition may use in all.
func (n *node) coresFor(p *partition) int {
	return min(cmp.Or(p.maxCores, n.capacity.cores), n.capacity.cores)
}

// useIn counts cores against a partition's MaxCPUsPerNode.
func (n *node) useIn(p *partition, cores int) {
	if p == nil || p.maxCores == 0 {
		return
	}
	if n.coresIn == nil {
		n.coresIn = map[*partition]int{}
	}
	n.coresIn[p] += cores
}

// dropShortPartitions takes from a job in several partitions those whose MaxTime it exceeds.
// If it exceeds them all, it keeps them unless Slurm objects, as its QOS may exempt it.
func (j *job) dropShortPartitions(partitions map[string]*partition) {
	if !j.inSeveral {
		return
	}
	longEnough := slices.DeleteFunc(slurmtext.SplitList(j.partitions), func(name string) bool {
		p := partitions[name]
		return p != nil && p.maxTime > 0 && j.limit > p.maxTime
	})
	if len(longEnough) > 0 || j.reason == "PartitionTimeLimit" {
		j.partitions = strings.Join(longEnough, ",")
	}
}
