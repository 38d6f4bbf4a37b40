package wouldsave

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// batchCluster is the simulator of batch jobs.
type batchCluster struct{ *batchsim.World }

func (h *history) batch() bool {
	return slices.ContainsFunc(h.hosts, func(known *host) bool { return known.queue != "" })
}

// simulated returns the hosts that take part. The batch simulator would give jobs to a drained node.
func (h *history) simulated() []*host {
	batch := h.batch()
	return slices.DeleteFunc(slices.Clone(h.hosts), func(known *host) bool {
		takesJobs := known.queue != "" && slices.ContainsFunc(known.revisions, revision.inService)
		return !known.simulable() || batch && !takesJobs
	})
}

// newQueues submits each job when it really started. Whatever held it back until then, such as
// priorities or another job, would have done so with the loop acting too.
func (w *world) newQueues(h *history, options fleet.Options) (simulator, error) {
	hosts := map[string][]cluster.Host{}
	for _, known := range h.simulated() {
		relabel := func(labels map[string]string) []knowledge.Event { return w.relabelled(known, labels) }
		hosts[known.queue] = append(hosts[known.queue], w.addHost(known, h.from, relabel))
	}
	names := slices.Sorted(maps.Keys(hosts))
	largest := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(len(hosts[a]), len(hosts[b])) })
	jobs := map[string][]batchsim.Job{}
	for _, j := range h.jobs {
		name := j.Queue
		if hosts[name] == nil { // a queue that shares another's nodes
			name = largest
		}
		start, end := h.offset(j.started), h.offset(cmp.Or(j.ended, h.to.Add(longestPeriod)))
		jobs[name] = append(jobs[name], batchsim.Job{
			Cores: max(j.Cores, 1), Submit: start, Runtime: end - start,
			Limit: cmp.Or(j.Limit.Duration(), longestPeriod),
		})
	}
	var queues []batchsim.Queue
	for _, name := range names {
		queues = append(queues, batchsim.Queue{Name: name, Hosts: hosts[name], Jobs: jobs[name]})
	}
	simulated, err := batchsim.NewQueues(queues, options)
	return batchCluster{simulated}, err
}

func (c batchCluster) score() score {
	totals := c.Totals()
	return score{
		energy: totals.Energy, money: totals.Cost, co2: totals.CarbonKg, meanWait: totals.MeanWait, boots: totals.Boots,
	}
}

// Score implements [simulator].
func (c batchCluster) Score() any { return c.Totals() }
