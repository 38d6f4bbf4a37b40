package standby

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// restAfterFailure is how long a node is left alone after a step did not switch it.
	restAfterFailure = 5 * time.Minute
	// setAsideFor is how long a node that did not wake is left out of the spare ones. It is not for
	// ever, since the next job may be one that needs every node.
	setAsideFor = time.Hour
	// maxAllocated bounds the jobs that are remembered between two rounds. Further ones teach nothing.
	maxAllocated = 10_000
)

// Learn implements [planner.Learner].
func (s *strategy) Learn(record knowledge.Record, view *knowledge.View) {
	switch body := record.Body.(type) {
	case *knowledge.Facts:
		for _, fact := range body.Hosts {
			s.learnHost(fact)
		}
		for _, fact := range body.Nodes {
			s.learnNode(fact, record.Time)
		}
		changes, seen := view.JobChanges(s.jobChangesSeen)
		s.jobChangesSeen = seen
		for i := range changes {
			s.learnJob(&changes[i].Before, &changes[i].After)
		}
	case *knowledge.Plan:
		s.learnPlan(body)
	case *knowledge.Action:
		s.learnAction(body, record.Time)
	case *knowledge.Outcome:
		if body.State == knowledge.Rejected {
			s.learnRejection(body.ID, record.Time)
		}
	case *knowledge.HostOrder:
		s.learnOrder(body)
	case *knowledge.Effectors, *knowledge.RuleSet, *knowledge.Command:
		// These change the limits or the labels, or take back nodes that were set aside.
		for _, n := range s.nodes {
			n.changed()
		}
		s.recall(func(p *pool) bool { return p.HeldBy != "" })
	}
}

// Wake implements [planner.Waker].
func (s *strategy) Wake() []string {
	due := s.due
	s.due = s.due[:0]
	slices.Sort(due)
	return due
}

// recall has some pools looked at again at once.
func (s *strategy) recall(wanted func(*pool) bool) {
	for name, p := range s.pools {
		if wanted(p) {
			s.due = append(s.due, name)
		}
	}
}

// learnPlan counts the steps of others, such as a wake for the reserve, like the strategy's own.
func (s *strategy) learnPlan(plan *knowledge.Plan) {
	for i := range plan.Steps {
		step := &plan.Steps[i]
		wakes := step.Do == knowledge.DoPowerOn
		if n := s.nodes[step.Subject]; n != nil && n.Step == "" && (wakes || step.Do == knowledge.DoPowerOff) {
			n.Step = step.ID
			n.Waking = wakes
			n.pool.mark(n)
		}
	}
}

func (s *strategy) learnAction(action *knowledge.Action, now time.Time) {
	if action.Ended() {
		s.recall(func(p *pool) bool { return p.AwaitsStep })
	}
	n := s.nodes[action.Subject]
	if n == nil {
		return
	}
	n.changed()
	if action.Ended() {
		n.endStep(action, now)
	}
	if action.Name == knowledge.DoPowerOn && action.State == knowledge.Failed {
		s.due = append(s.due, n.pool.name)
	}
}

func (n *node) endStep(action *knowledge.Action, now time.Time) {
	if n.Step == action.ID {
		n.Step = ""
	}
	switch wake := action.Name == knowledge.DoPowerOn; {
	case action.State == knowledge.Done || !wake && action.Name != knowledge.DoPowerOff:
	case wake && action.State == knowledge.Dropped: // it was never tried, and a job may be waiting
		n.DroppedBy = action.Cause
	default:
		n.Missed = now
		n.RestUntil = now.Add(restAfterFailure)
	}
}

// learnOrder has a pool looked at again when one of its nodes is taken out of service, or given back.
func (s *strategy) learnOrder(order *knowledge.HostOrder) {
	n := s.nodes[order.Host]
	if n == nil {
		return
	}
	n.changed()
	if !order.UnderWay() && !slices.Contains(s.due, n.pool.name) {
		s.due = append(s.due, n.pool.name)
	}
}

// learnRejection rests the nodes that a person would not have woken, rather than ask again at once.
func (s *strategy) learnRejection(plan knowledge.ID, now time.Time) {
	for _, n := range s.nodes {
		if n.DroppedBy == plan {
			n.RestUntil = now.Add(restAfterFailure)
			n.pool.mark(n)
		}
	}
}

func (s *strategy) pool(name string) *pool {
	if s.pools[name] == nil {
		s.pools[name] = &pool{name: name}
	}
	return s.pools[name]
}

func (s *strategy) learnHost(fact knowledge.HostFact) {
	n := s.nodes[fact.Name]
	if n == nil {
		return
	}
	n.changed()
	if fact.State == knowledge.HostFailed && n.Step != "" && n.Waking {
		s.due = append(s.due, n.pool.name)
	}
	if fact.State == knowledge.HostRemoved {
		n.leavePool()
		delete(s.nodes, fact.Name)
	}
}

func (s *strategy) learnNode(fact knowledge.NodeFact, now time.Time) {
	n := s.nodes[fact.Host]
	if n == nil {
		n = &node{Name: fact.Host, FreedAt: now}
		s.nodes[fact.Host] = n
	}
	if n.pool == nil || n.pool.name != fact.Queue {
		p := s.pool(fact.Queue)
		if n.pool != nil {
			n.leavePool()
		}
		n.pool = p
		p.Nodes = append(p.Nodes, n)
		p.recount()
		n.changed()
	}
	n.take(fact.Taken, now)
}

func (n *node) leavePool() {
	n.pool.Nodes = slices.DeleteFunc(n.pool.Nodes, func(other *node) bool { return other == n })
	n.pool.recount()
}

func (s *strategy) learnJob(before, after *knowledge.Job) {
	p := s.pool(after.Queue)
	now := after.Since
	if before.State == "" {
		p.Forecast.arrive(after.Cores, now)
	}
	if before.State == knowledge.JobStarting {
		p.Forecast.Budgets.Waiting.Spent += now.Sub(before.Since).Seconds()
	}
	switch held, holds := before.State.HoldsCores(), after.State.HoldsCores(); {
	case holds && !held && len(p.Allocated) < maxAllocated:
		p.Allocated = append(p.Allocated, after.Cores)
	case held && !holds:
		s.pool(before.Queue).Freed = true
		if after.State == knowledge.JobFinished {
			p.Forecast.LastEnd = now
			p.Forecast.LastRun = now.Sub(before.Since)
		}
	}
}
