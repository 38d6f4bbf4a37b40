package standby

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// restAfterFailure is how long a node is left alone after a step did not switch it.
const restAfterFailure = 5 * time.Minute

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
		n.describe(view.Host(fact.Host))
		s.nodes[fact.Host] = n
	}
	if n.pool != p {
		if n.pool != nil {
			n.pool.nodes = without(n.pool.nodes, n)
		}
		n.pool, p.nodes = p, append(p.nodes, n)
	}
	if n.taken > 0 && fact.Taken == 0 {
		n.freedAt = now
	}
	n.taken = fact.Taken
}

// learnJob takes reports that repeat, or that skip a state, as those of a sensor that polls do.
func (s *Strategy) learnJob(fact knowledge.JobFact, now time.Time) {
	j, p := s.jobs[fact.Name], s.pool(fact.Queue)
	if j == nil {
		if fact.State == knowledge.JobFinished {
			return
		}
		j = new(job)
		s.jobs[fact.Name] = j
		p.forecast.arrivals.add(fact.Cores, now)
	}
	before, from := j.state, j.pool
	j.pool, j.state, j.cores, j.limit = p, fact.State, fact.Cores, fact.Limit.Duration()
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
		p.forecast.price.waited += now.Sub(j.since).Seconds()
	}
	switch j.since = now; {
	case j.state == knowledge.JobWaiting:
		p.waiting = append(p.waiting, j)
	case j.state == knowledge.JobFinished:
		delete(s.jobs, fact.Name)
		p.forecast.lastEnd = now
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
