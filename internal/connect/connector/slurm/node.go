package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

var nodeColumns = []string{
	"NodeList", "Partition", "Available", "Time", "Size", "OverSubscribe", "PreemptMode", "PriorityTier",
	"StateComplete", "CPUsState", "CPUsLoad", "Memory", "AllocMem", "Gres", "GresUsed", "Features", "Weight",
	"MaxCPUsPerNode", "Version", "Reason",
}

type node struct {
	name string
	state
	partitions     []*partition
	features       []string
	weight         int
	capacity, used resources
	// load is the number of processes that want a core, or negative if that is not known.
	load float64

	// The rest is worked out by a survey.
	queue string
	// taken counts the cores that jobs hold, or need it awake for.
	taken     int
	protected bool
	// withdrawn says that an operator has had the loop drain it, so that no job may count on its being woken.
	withdrawn bool
	// coresIn counts the cores that jobs use through each partition that has a MaxCPUsPerNode.
	coresIn map[*partition]int
	// cutAt is when the loop switched it off, or 0 if that is long ago.
	cutAt time.Time
	// reservations are those that close the whole node to other jobs.
	reservations []*reservation
}

// readNodes returns the nodes in the order in which Slurm prefers them, which is by weight.
func (c *Cluster) readNodes(ctx context.Context, args ...string) (nodes []*node, err error) {
	byName, partitions := map[string]*node{}, map[string]*partition{}
	err = c.table(ctx, "sinfo", nodeColumns, append(args, "--Node"), func(r *row) {
		n, p := byName[r.text("NodeList")], partitions[r.text("Partition")]
		if n == nil {
			n = parseNode(r)
			byName[n.name] = n
			nodes = append(nodes, n)
		}
		if p == nil {
			p = parsePartition(r)
			partitions[r.text("Partition")] = p
		}
		n.partitions = append(n.partitions, p)
		p.nodes = append(p.nodes, n)
	})
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(a.weight, b.weight) })
	return nodes, err
}

func parseNode(r *row) *node {
	cores := field(r, "CPUsState", parseCores)
	n := &node{
		name:     r.text("NodeList"),
		state:    parseState(r.text("StateComplete"), r.text("Reason"), r.text("Version") != ""),
		features: slurmtext.SplitList(r.text("Features")),
		weight:   field(r, "Weight", slurmtext.ParseCount),
		capacity: resources{
			cores.total,
			field(r, "Memory", slurmtext.ParseCount),
			slurmtext.GenericOnNode(r.text("Gres")),
		},
		used: resources{
			cores.allocated,
			field(r, "AllocMem", slurmtext.ParseCount),
			slurmtext.GenericOnNode(r.text("GresUsed")),
		},
		load: -1,
	}
	if load, err := strconv.ParseFloat(r.text("CPUsLoad"), 64); err == nil {
		n.load = load
	}
	n.taken = cores.allocated
	if n.working() {
		n.taken = max(n.taken, 1)
	}
	return n
}

type coreCounts struct{ allocated, total int }

// parseCores reads "allocated/idle/other/total".
func parseCores(text string) (coreCounts, error) {
	parts := strings.Split(text, "/")
	allocated, err := slurmtext.ParseCount(parts[0])
	total, _ := slurmtext.ParseCount(parts[len(parts)-1])
	if len(parts) != 4 || err != nil || total == 0 {
		return coreCounts{}, errors.New("it is not four counts of cores")
	}
	return coreCounts{allocated, total}, nil
}

// deductSpecialised takes from the nodes the cores and memory that are set aside for the system,
// which sinfo counts as free.
func (c *Cluster) deductSpecialised(ctx context.Context, nodes map[string]*node) error {
	text, err := c.run(ctx, "scontrol", "--all", "--oneliner", "show", "nodes")
	if err != nil {
		return err
	}
	err = parseRecords(text, "NodeName", func(r slurmtext.Record) error {
		cores, errCores := slurmtext.ParseCount(r.Value("CPUEfctv"))
		megabytes, errMemory := slurmtext.ParseCount(r.Value("MemSpecLimit"))
		if n := nodes[r.Value("NodeName")]; n != nil {
			n.capacity.cores = cmp.Or(cores, n.capacity.cores)
			n.capacity.megabytes = max(n.capacity.megabytes-megabytes, 0)
		}
		return errors.Join(errCores, errMemory)
	})
	if err != nil {
		return fmt.Errorf("scontrol show nodes: %w", err)
	}
	return nil
}
