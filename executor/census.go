package executor

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// census counts the hosts. It is taken when a limit needs it, and kept until one changes.
type census struct {
	// groups are those of the budgets, in their order.
	groups []group
	// running counts the hosts that are on, and blind those among them that lack recent data.
	running, blind int
	// sampled says that some host has sent its load. A batch cluster may manage without.
	sampled bool
}

type group struct {
	shrinking, waking, staying int
	// capacity is that of the hosts that are staying on and have data, and demand that on all.
	capacity, demand float64
	// shrunk are the times of the last hour at which one began to go.
	shrunk []time.Time
}

func (e *Executor) lacksSample(host *knowledge.Host, c *census) bool {
	load, _ := e.view.Load(host.Name)
	return c.sampled && e.now.Sub(load.Time) > knowledge.SampleLife
}

// isBlind leaves a host that has just come on the time to send its first sample.
func (e *Executor) isBlind(host *knowledge.Host, c *census) bool {
	return e.lacksSample(host, c) && e.now.Sub(host.Since) > knowledge.SampleLife
}

// blindDestination returns a running host without data to which the rest of a plan moves a task, or "".
func (e *Executor) blindDestination(r *run, from *knowledge.Host, c *census) string {
	if e.view.Occupancy(from.Name).Tasks == 0 {
		return "" // one plan may switch off a thousand empty hosts
	}
	for s := range e.steps(r) {
		name, _ := s.With.Get("host").Text()
		arrives := s.Do == knowledge.DoMigrate || s.Do == knowledge.DoInstall || s.Do == knowledge.DoEvict
		host := e.hostOf(name)
		if !arrives || host == nil || host.State != knowledge.HostOn {
			continue
		}
		// Only of a host that the loop has woken is it known, before its first sample, that it has room.
		if e.isBlind(host, c) || e.lacksSample(host, c) && len(host.Boots) == 0 {
			return name
		}
	}
	return ""
}

func (e *Executor) takeCensus() *census {
	if e.census != nil {
		return e.census
	}
	budgets, hosts := e.view.Safety().Budgets, slices.Collect(e.view.Hosts())
	c := &census{groups: make([]group, len(budgets))}
	c.sampled = slices.ContainsFunc(hosts, func(h *knowledge.Host) bool { _, ok := e.view.Load(h.Name); return ok })
	for _, host := range hosts {
		on, blind := host.State == knowledge.HostOn, e.isBlind(host, c)
		c.running, c.blind = c.running+one(on), c.blind+one(on && blind)
		for i := range budgets {
			if budgets[i].Hosts.Picks(host.Name, host.Labels) {
				e.tally(&c.groups[i], host, blind)
			}
		}
	}
	for _, past := range e.Shrunk {
		for i := range budgets {
			if host := e.view.Host(past.Host); e.counts(past) && host != nil && budgets[i].Hosts.Picks(host.Name, host.Labels) {
				c.groups[i].shrunk = append(c.groups[i].shrunk, past.At)
			}
		}
	}
	e.census = c
	return c
}

func (e *Executor) tally(g *group, host *knowledge.Host, blind bool) {
	leaving := e.Shrinking[host.Name] != ""
	g.shrinking, g.waking = g.shrinking+one(leaving), g.waking+one(e.Waking[host.Name] != "")
	if host.State != knowledge.HostOn || blind {
		return
	}
	load, _ := e.view.Load(host.Name)
	used := load.Percent / 100
	if host.Hardware != nil {
		used = max(used, float64(e.view.Occupancy(host.Name).Cores)/float64(host.Hardware.Cores))
	}
	g.demand += used * size(host)
	// A host whose switching off is in doubt may go at any moment, and a cordoned one takes no work.
	if !leaving && host.Sleep == "" && !host.Cordoned() && e.view.Safety().LeftAlone(host) == "" {
		g.staying, g.capacity = g.staying+1, g.capacity+size(host)
	}
}

// size makes hosts of unknown hardware count alike.
func size(host *knowledge.Host) float64 {
	if host.Hardware == nil {
		return 1
	}
	return float64(host.Hardware.Capacity(1))
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}
