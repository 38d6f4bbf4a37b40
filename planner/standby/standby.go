// Package standby is the strategy for batch clusters, where jobs do not move and the cluster's
// own scheduler places them. It wakes the nodes that jobs need. What is left to decide is how
// many of the others, the spare nodes, to keep on.
package standby

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// maxReview is the longest time between two looks at a pool.
const maxReview = 15 * time.Minute

// strategy implements [planner.Strategy], [planner.Waker], [planner.Stateful] and [planner.Resumer].
type strategy struct {
	pools map[string]*pool
	nodes map[string]*node
	// jobChangesSeen is its place in [knowledge.View.JobChanges].
	jobChangesSeen int
	// due are the pools that the record in hand calls for a look at.
	due []string
	// reviews is the latest round's list, which the next one reuses.
	reviews []review
}

// New returns the strategy.
func New() planner.Strategy {
	return &strategy{pools: map[string]*pool{}, nodes: map[string]*node{}}
}

// Check implements [planner.Strategy].
func (*strategy) Check(goal string, with knowledge.Data) error {
	_, err := readOptions(goal, with)
	return err
}

// Plan implements [planner.Strategy].
func (s *strategy) Plan(round *planner.Round) error {
	reviews := s.reviews[:0]
	for _, goal := range round.Goals {
		p, queue := s.pools[goal.Subject], round.View.Queue(goal.Subject)
		hasNodes := false
		if p != nil && queue != nil {
			hasNodes = p.takeCensus(round.View, queue, round.Now)
		}
		if !hasNodes {
			round.Decline(goal, "no sensor has reported a node of this queue, with its hardware and state")
			continue
		}
		if round.Now.Sub(queue.ReportedAt) > knowledge.SampleLife {
			round.Decline(goal, "the queue has not been reported for "+duration.Format(knowledge.SampleLife))
			continue
		}
		limits := gate{view: round.View, now: round.Now}
		reviews = append(reviews, review{pool: p, round: round, goal: goal, gate: limits})
	}
	s.reviews = reviews
	// Pools may share a budget, which goes first to the one whose nodes save most.
	slices.SortStableFunc(reviews, func(a, b review) int { return cmp.Compare(b.costs.Idle, a.costs.Idle) })
	for i := range reviews {
		if err := reviews[i].plan(); err != nil {
			return err
		}
	}
	return nil
}

func (r *review) plan() error {
	p, goal, now := r.pool, r.goal, r.round.Now
	if len(r.round.Goals) > 1 {
		p.takeCensus(r.round.View, p.queue, now) // another goal may have been about the same pool
	}
	if goal.Kind != p.options.goal || !slices.Equal(goal.Settings, p.options.written) {
		p.options, _ = readOptions(goal.Kind, goal.Settings) // they have been checked
	}
	var proposed proposal
	switch goal.Kind {
	case goalForecast:
		proposed = p.Forecast.propose(p, p.options, now)
	case goalTimeout:
		proposed = p.afterTimeout(p.options.timeout, now)
	default:
		proposed = p.impose(goalAlwaysOn, candidate{wake: p.asleep})
	}
	p.Allocated = p.Allocated[:0]
	p.Freed = false
	err := r.commit(proposed)
	if goal.Kind == goalForecast {
		p.Forecast.Budgets.Boots.Spent += float64(r.woken)
		p.Forecast.Budgets.Awake = len(p.awake) + r.change
	}
	r.explainHold()
	r.round.Revisit(goal, r.next(proposed))
	return err
}

// explainHold says which limit holds nodes back, once for as long as it does.
func (r *review) explainHold() {
	obstacle := r.gate.first
	if obstacle.Blocks() && obstacle.Cause != r.HeldBy {
		reason := obstacle.Reason
		if r.switched > 0 {
			reason = "the plan leaves some nodes out: " + reason
		}
		r.round.Decline(r.goal, reason)
	}
	r.HeldBy = obstacle.Cause
	r.AwaitsStep = r.gate.awaitsStep
}

// next returns when to look at the pool again, if nothing is reported before.
func (r *review) next(proposed proposal) time.Time {
	now := r.round.Now
	next := now.Add(min(cmp.Or(proposed.validFor, maxReview), maxReview))
	if r.awaited { // a node may end its rest, or turn out to be overdue
		deadline, _ := r.deadlines.Next()
		next = instant.FirstDue(next, instant.FirstDue(deadline, now.Add(minReview)))
	}
	return instant.FirstDue(next, r.gate.lifts)
}

// afterTimeout is what Slurm and OAR do.
func (p *pool) afterTimeout(timeout time.Duration, now time.Time) proposal {
	c := p.resize(max(p.wanted, len(p.awake)))
	var next time.Duration
	for _, n := range p.awake[min(p.wanted, len(p.awake)):] {
		switch left := timeout - now.Sub(n.idleSince()); {
		case !n.canSleep():
		case left <= 0:
			c.sleep = append(c.sleep, n)
		case next == 0 || left < next:
			next = left
		}
	}
	proposed := p.impose(goalTimeout, c)
	proposed.validFor = next
	return proposed
}
