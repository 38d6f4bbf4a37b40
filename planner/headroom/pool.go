package headroom

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// pool is the hosts that have the same taints and the same kinds of resources, such as those with
// GPUs. Under a scheduler, each pool is steered and kept warm by itself.
type pool struct {
	name  string
	hosts []*simbridge.Host
	// unit is all that its largest host has. Its demand and its room are counted in such hosts.
	unit    knowledge.Resources
	largest *simbridge.Host
	// demand is what its tasks hold, with those that wait for it.
	demand float64
	// typical is its task of median size, which stands for those that will arrive. It is nil if there is none.
	typical *simbridge.Task
	// typicalSize is in the pool's unit.
	typicalSize float64
	// room is what [packer.roomIn] last found outside a trial, when the model's history was as long as countedAt.
	room      float64
	countedAt int
}

// listPools groups the hosts, once in a round.
func (p *packer) listPools() []*pool {
	if p.pools != nil {
		return p.pools
	}
	for _, host := range p.model.Hosts {
		if host.Undescribed {
			continue
		}
		home := p.poolOf(host)
		if home == nil {
			home = &pool{name: poolName(host), unit: host.Whole(), largest: host, countedAt: -1}
			p.pools = append(p.pools, home)
		}
		home.hosts = append(home.hosts, host)
		if host.Whole().ShareOf(home.unit) > 1 {
			home.unit = host.Whole()
			home.largest = host
		}
	}
	waiting := map[*pool][]*simbridge.Task{}
	for _, task := range p.model.Tasks {
		if task.Host == nil && task.Pinned == "" {
			home := p.poolFor(task)
			waiting[home] = append(waiting[home], task)
		}
	}
	for _, pool := range p.pools {
		pool.measure(waiting[pool])
	}
	return p.pools
}

// poolOf returns a host's pool, or nil if that is yet to be listed.
func (p *packer) poolOf(host *simbridge.Host) *pool {
	sameResource := func(a, b knowledge.Amount) bool { return a.Resource == b.Resource }
	for _, pool := range p.pools {
		first := pool.hosts[0]
		if slices.Equal(first.Tolerations, host.Tolerations) &&
			slices.EqualFunc(first.Allocatable, host.Allocatable, sameResource) {
			return pool
		}
	}
	return nil
}

// poolFor returns the first pool that could take a waiting task, or nil.
func (p *packer) poolFor(task *simbridge.Task) *pool {
	for _, pool := range p.pools {
		suits := func(host *simbridge.Host) bool { return host.Suits(task) }
		if task.Needs().Fits(pool.unit) && slices.ContainsFunc(pool.hosts, suits) {
			return pool
		}
	}
	return nil
}

func poolName(host *simbridge.Host) string {
	parts := slices.Clone(host.Tolerations)
	for _, amount := range host.Allocatable {
		parts = append(parts, amount.Resource)
	}
	return strings.Join(parts, " ")
}

// maxSampled bounds the tasks among which a pool's typical one is sought.
const maxSampled = 1000

// measure finds the pool's demand and its typical task.
func (pool *pool) measure(waiting []*simbridge.Task) {
	type sized struct {
		task *simbridge.Task
		size float64
	}
	count := len(waiting)
	for _, host := range pool.hosts {
		count += len(host.Tasks)
	}
	sample := make([]sized, 0, min(count, maxSampled))
	stride := (count + maxSampled - 1) / maxSampled
	skip := 0
	add := func(tasks []*simbridge.Task) {
		for _, task := range tasks {
			size := task.ShareOf(pool.largest)
			if size <= 0 || size > 1 {
				continue
			}
			pool.demand += size
			if skip == 0 {
				sample = append(sample, sized{task, size})
				skip = stride
			}
			skip--
		}
	}
	for _, host := range pool.hosts {
		add(host.Tasks)
	}
	add(waiting)
	if len(sample) > 0 {
		slices.SortFunc(sample, func(a, b sized) int { return cmp.Compare(a.size, b.size) })
		pool.typical = sample[len(sample)/2].task
		pool.typicalSize = sample[len(sample)/2].size
	}
}

// roomOn returns how much of a host typical tasks could fill, in the pool's unit.
func (pool *pool) roomOn(host *simbridge.Host) float64 {
	if pool.typical == nil {
		return 0
	}
	return math.Floor(max(pool.typical.Needs().TimesIn(host.Free()), 0)) * pool.typicalSize
}

// merit ranks a host for more tasks: the fuller the better, unless they would leave a gap too small to use.
func (p *packer) merit(n *node) float64 {
	// A gap lasts for as long as the tasks around it, so it weighs more than room that will be filled.
	const gapWeight = 2
	fullness, pool := n.fullness(), p.poolOf(n.Host)
	if pool == nil || pool.typical == nil {
		return fullness
	}
	usable := pool.roomOn(n.Host) / n.Whole().ShareOf(pool.unit)
	return fullness - gapWeight*max(1-fullness-usable, 0)
}

// fullness returns the share of a host that is taken, in whichever resource is scarcest there.
func (n *node) fullness() float64 { return max(n.Booked(), float64(n.Demand.Mean/n.capacity)) }
