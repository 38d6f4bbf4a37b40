package standby

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// restAfterFailure is how long a node is left alone after a step did not switch it.
	restAfterFailure = 5 * time.Minute
	// maxJobs bounds the jobs that are followed, and maxAllocated those remembered between two
	// rounds. Further ones teach nothing, but the cores that they take still count.
	maxJobs, maxAllocated = 1_000_000, 10_000
)

// Learn implements [planner.Learner].
func (s *Strategy) Learn(record knowledge.Record, view *knowledge.View) {
	switch body := record.Body.(type) {
	case *knowledge.Facts:
		for _, fact := range body.Hosts {
			if n := s.nodes[fact.Name]; n != nil {
				n.describe(view.Host(fact.Name))
			}
		}
		for _, fact := range body.Nodes {
			s.learnNode(fact, view, record.Time)
		}
		for _, fact := range body.Jobs {
			s.learnJob(fact, record.Time)
		}
		for _, fact := range body.Queues {
			s.pool(fact.Name).reportedAt = record.Time
		}
	case *knowledge.Action:
		if n := s.nodes[body.Subject]; n != nil && body.State != knowledge.Started {
			if n.describe(view.Host(body.Subject)); n.step == body.ID {
				n.step = ""
			}
			if switches := body.Name == knowledge.DoPowerOn || body.Name == knowledge.DoPowerOff; switches && body.State != knowledge.Done {
				n.restUntil = record.Time.Add(restAfterFailure)
			}
		}
	}
}

func (s *Strategy) pool(name string) *pool {
	if s.pools[name] == nil {
		s.pools[name] = new(pool)
	}
	return s.pools[name]
}

func (s *Strategy) learnNode(fact knowledge.NodeFact, view *knowledge.View, now time.Time) {
	n, p := s.nodes[fact.Host], s.pool(fact.Queue)
	if n == nil {
		n = &node{freedAt: now}
		s.nodes[fact.Host] = n
	}
	if n.pool != p {
		if n.pool != nil {
			n.pool.nodes = without(n.pool.nodes, n)
			n.pool.recount()
		}
		n.pool, p.nodes = p, append(p.nodes, n)
		n.describe(view.Host(fact.Host))
	}
	n.take(fact.Taken, now)
}

// learnJob takes reports that repeat, or that skip a state, as those of a sensor that polls do.
func (s *Strategy) learnJob(fact knowledge.JobFact, now time.Time) {
	j, p := s.jobs[fact.Name], s.pool(fact.Queue)
	if j == nil {
		if fact.State == knowledge.JobFinished || len(s.jobs) >= maxJobs {
			return
		}
		j = new(job)
		s.jobs[fact.Name] = j
		p.forecast.arrive(fact.Cores, now)
	}
	before, from := j.state, j.pool
	j.pool, j.state, j.cores = p, fact.State, fact.Cores
	if before == j.state && from == p {
		return
	}
	switch {
	case before == knowledge.JobWaiting:
		from.waiting = without(from.waiting, j)
	case holdsCores(before):
		from.active = without(from.active, j)
		from.freed = from.freed || !holdsCores(j.state)
	}
	if before == knowledge.JobStarting {
		p.forecast.budgets.waiting.spent += now.Sub(j.since).Seconds()
	}
	if j.state == knowledge.JobFinished && holdsCores(before) {
		p.forecast.lastEnd, p.forecast.lastRun = now, now.Sub(j.since)
	}
	switch j.since = now; j.state {
	case knowledge.JobWaiting:
		p.waiting = append(p.waiting, j)
	case knowledge.JobFinished:
		delete(s.jobs, fact.Name)
	default:
		if p.active = append(p.active, j); !holdsCores(before) && len(p.allocated) < maxAllocated {
			p.allocated = append(p.allocated, j.cores)
		}
	}
}

func holdsCores(state knowledge.JobState) bool {
	return state == knowledge.JobStarting || state == knowledge.JobRunning
}

func without[T comparable](list []T, item T) []T {
	i := slices.Index(list, item)
	return slices.Delete(list, i, i+1)
}
