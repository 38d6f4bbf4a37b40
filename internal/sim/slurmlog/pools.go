package slurmlog

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
)

// fullest is the load up to which jobs are widened. A scheduler cannot keep up with much more.
const fullest = 0.9

// pool is the hosts of some partitions that share nodes.
type pool struct {
	batchsim.Pool
	cores, largest int
	// coresPerMegabyte and coresPerGPU are 0 if the hosts' memory is unknown, or they have no GPU.
	coresPerMegabyte, coresPerGPU float64
}

// divide deals the jobs out to pools, since no job can use the idle nodes of another partition.
func (d *dump) divide(h *History) {
	knowsPlaces := len(d.nodes.used) > 0 ||
		slices.ContainsFunc(d.places.values, func(p place) bool { return p.partition != "" })
	groups := [][]site.Host{h.Hosts}
	if knowsPlaces {
		groups = groupByPartition(h.Hosts)
	}
	pools := make([]*pool, len(groups))
	byPartition, byHost := map[string]*pool{}, map[string]*pool{}
	for i, hosts := range groups {
		pools[i] = newPool(hosts)
		for _, host := range hosts {
			byHost[host.Name] = pools[i]
			for _, name := range partitionsOf(host) {
				byPartition[name] = pools[i]
			}
		}
	}

	several := len(d.clusters()) > 1
	ofPlace := make([]*pool, len(d.places.values))
	for i, p := range d.places.values {
		ofPlace[i] = byPartition[qualified(p.cluster, p.partition, several)]
	}
	ofNode := make([]*pool, len(d.nodes.used))
	for i, key := range d.nodes.keys.values {
		ofNode[i] = byHost[qualified(key.cluster, key.name, several)]
	}
	largest := slices.MaxFunc(pools, func(a, b *pool) int { return cmp.Compare(a.cores, b.cores) })
	strays := 0
	for i := range d.records {
		r := &d.records[i]
		home := ofPlace[r.place]
		if r.node >= 0 && ofNode[r.node] != nil {
			home = ofNode[r.node]
		}
		if home == nil || home.cores < int(r.cores) {
			home = largest
			strays++
		}
		home.Jobs = append(home.Jobs, i)
	}
	if strays > len(d.records)/2 && len(pools) > 1 { // the list of nodes is not of these jobs' partitions
		pools = []*pool{newPool(h.Hosts)}
		for i := range d.records {
			pools[0].Jobs = append(pools[0].Jobs, i)
		}
	}
	d.usePools(h, pools, strays)
}

func (d *dump) usePools(h *History, pools []*pool, strays int) {
	widened := 0
	for _, p := range pools {
		widened += p.widen(d.records)
	}
	if widened > 0 {
		h.assume("A job that held a greater share of its nodes' memory or GPUs than of their CPUs counts as holding "+
			"that share of the CPUs. The history has %s.", humantext.Count(widened, "such job"))
	}
	if len(pools) == 1 {
		h.assume("Any job may run on any node. Features, reservations and users' limits are not simulated.")
		return
	}
	for _, p := range pools {
		h.Log.Pools = append(h.Log.Pools, p.Pool)
	}
	h.assume("Partitions that share nodes make one queue, which gives %d queues. Features, reservations and users' "+
		"limits are not simulated.", len(pools))
	if strays > 0 {
		h.assume("The largest queue also takes %s whose partition is not listed, or is too small.",
			humantext.Count(strays, "job"))
	}
}

// groupByPartition puts hosts together if a chain of partitions links them. Those in none make one group.
func groupByPartition(hosts []site.Host) (groups [][]site.Host) {
	leaders := map[string]string{}
	leaderOf := func(name string) string {
		for leaders[name] != "" {
			name = leaders[name]
		}
		return name
	}
	for _, host := range hosts {
		names := partitionsOf(host)
		for _, name := range names {
			if first, other := leaderOf(names[0]), leaderOf(name); first != other {
				leaders[other] = first
			}
		}
	}
	places := map[string]int{}
	for _, host := range hosts {
		first, _, _ := strings.Cut(host.Labels[partitionsLabel], ",")
		at, known := places[leaderOf(first)]
		if !known {
			at = len(groups)
			places[leaderOf(first)] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], host)
	}
	return groups
}

func newPool(hosts []site.Host) *pool {
	p := &pool{}
	p.Name, _, _ = strings.Cut(cmp.Or(hosts[0].Labels[partitionsLabel], "(none)"), ",")
	var megabytes, coresWithMemory, gpus, coresWithGPUs float64
	for _, host := range hosts {
		p.Hosts = append(p.Hosts, host.Name)
		p.cores += host.Cores
		p.largest = max(p.largest, host.Cores)
		if host.MemoryMB > 0 {
			megabytes += float64(host.MemoryMB)
			coresWithMemory += float64(host.Cores)
		}
		if count := host.Resources.Of(gpuResource); count > 0 {
			gpus += float64(count) / float64(knowledge.Unit)
			coresWithGPUs += float64(host.Cores)
		}
	}
	p.coresPerMegabyte = coresWithMemory / max(megabytes, 1)
	p.coresPerGPU = coresWithGPUs / max(gpus, 1)
	return p
}

// stranded returns the cores that no other job could use, because this one held the memory or GPUs that go with them.
func (p *pool) stranded(r *record) float64 {
	share := max(float64(r.megabytes)*p.coresPerMegabyte, float64(r.gpus)*p.coresPerGPU)
	share = min(share, float64(max(r.nodes, 1))*float64(p.largest), float64(p.cores), maxCount)
	return max(share-float64(r.cores), 0)
}

// widen gives jobs their stranded cores, since the simulated scheduler counts nothing else and would
// pack them tighter than Slurm could. It returns how many jobs grew.
func (p *pool) widen(runs []record) (grown int) {
	var held, stranded float64
	var first, last int64
	for _, i := range p.Jobs {
		r := &runs[i]
		held += float64(r.cores) * float64(r.runtime)
		stranded += p.stranded(r) * float64(r.runtime)
		first = min(cmp.Or(first, r.start), r.start)
		last = max(last, r.finish())
	}
	if stranded == 0 {
		return 0
	}
	// Jobs that want much memory and jobs that want little do share nodes, as a full cluster shows.
	room := fullest*float64(p.cores)*float64(last-first) - held
	scale := min(max(room/stranded, 0), 1)
	for _, i := range p.Jobs {
		if more := int32(math.Floor(scale*p.stranded(&runs[i]) + 1e-6)); more > 0 {
			runs[i].cores += more
			grown++
		}
	}
	return grown
}
