package batchsim

import (
	"slices"

	"github.com/mapek-project/mapek/simbridge/cluster"
)

// Pool is some hosts that serve jobs of their own, such as a partition's.
type Pool struct {
	Name string
	// Hosts are names, and Jobs are places in [Log.Jobs], in rising order.
	Hosts []string
	Jobs  []int
}

// queues deals the log's jobs and some hosts out to its pools. Submit times count from the first.
func (l *Log) queues(hosts []cluster.Host, killAtLimit bool) []Queue {
	var queues []Queue
	if len(l.Pools) == 0 {
		queues = []Queue{{Name: "main", Hosts: hosts, Jobs: slices.Clone(l.Jobs)}}
	}
	poolOf := map[string]int{}
	for i, pool := range l.Pools {
		jobs := make([]Job, len(pool.Jobs))
		for k, place := range pool.Jobs {
			jobs[k] = l.Jobs[place]
		}
		queues = append(queues, Queue{Name: pool.Name, Jobs: jobs})
		for _, name := range pool.Hosts {
			poolOf[name] = i
		}
	}
	if len(l.Pools) > 0 {
		for _, host := range hosts {
			q := &queues[poolOf[host.Name]]
			q.Hosts = append(q.Hosts, host)
		}
	}
	for i := range queues {
		queues[i].KillAtLimit = killAtLimit
		for k := range queues[i].Jobs {
			queues[i].Jobs[k].Submit -= l.Jobs[0].Submit
		}
	}
	return queues
}
