// Package standby is the strategy for batch clusters, where jobs do not move and the cluster's
// own scheduler places them. It wakes the nodes that jobs need. What is left to decide is how
// many of the others, the spare nodes, to keep on.
package standby

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/duration"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// The goals that a plan rule can give the strategy. Their subject is a queue.
const (
	goalForecast = "forecast"  // keep on the spare nodes that are likely enough to be needed
	goalTimeout  = "timeout"   // switch off a node that has been idle for a time
	goalAlwaysOn = "always_on" // keep every node on
)

// settingOf names the duration that a goal needs.
var settingOf = map[string]string{goalForecast: "wait_like", goalTimeout: "idle", goalAlwaysOn: ""}

// staleAfter is how long a report on a queue vouches for its nodes.
const staleAfter = 15 * time.Minute

// Strategy implements [planner.Strategy] and [planner.Learner].
type Strategy struct {
	pools map[string]*pool
	nodes map[string]*node
	jobs  map[string]*job
}

// New returns the strategy.
func New() planner.Strategy {
	return &Strategy{pools: map[string]*pool{}, nodes: map[string]*node{}, jobs: map[string]*job{}}
}

// Check implements [planner.Strategy].
func (*Strategy) Check(goal string, settings knowledge.Data) error {
	_, err := timeoutOf(goal, settings)
	return err
}

func timeoutOf(goal string, settings knowledge.Data) (time.Duration, error) {
	name, ok := settingOf[goal]
	if !ok {
		return 0, fmt.Errorf("no goal %q (try %s, %s or %s)", goal, goalForecast, goalTimeout, goalAlwaysOn)
	}
	for _, setting := range settings {
		if setting.Name != name {
			return 0, fmt.Errorf("the goal %s has no setting %q", goal, setting.Name)
		}
	}
	if name == "" {
		return 0, nil
	}
	if len(settings) == 0 {
		return 0, fmt.Errorf("the goal %s needs a duration, such as with: {%s: 15m}", goal, name)
	}
	timeout, err := duration.Parse(settings[0].Value.String())
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return timeout, nil
}

// Plan implements [planner.Strategy].
func (s *Strategy) Plan(round *planner.Round) error {
	for _, goal := range round.Goals {
		p := s.pools[goal.Subject]
		if p == nil || !p.takeCensus(round.Now) {
			round.Decline(goal, "no sensor has reported a node of this queue, with its hardware and state")
			continue
		}
		if round.Now.Sub(p.reportedAt) > staleAfter {
			round.Decline(goal, "the queue has not been reported for "+duration.Format(staleAfter))
			continue
		}
		timeout, err := timeoutOf(goal.Kind, goal.Settings)
		if err != nil {
			return err
		}
		var chosen choice
		switch goal.Kind {
		case goalForecast:
			chosen = p.forecast.choose(p, timeout, round.Now)
		case goalTimeout:
			chosen = p.afterTimeout(timeout, round.Now)
		default:
			chosen = choice{wake: p.asleep}
		}
		p.allocated, p.freed = p.allocated[:0], false
		if err := p.commit(round, goal, chosen); err != nil {
			return err
		}
		round.Revisit(goal, round.Now.Add(chosen.patience()))
	}
	return nil
}

// afterTimeout is what Slurm and OAR do.
func (p *pool) afterTimeout(timeout time.Duration, now time.Time) choice {
	c := p.resize(max(p.wanted, len(p.awake)))
	for _, n := range p.awake[min(p.wanted, len(p.awake)):] {
		switch left := timeout - now.Sub(n.idleSince()); {
		case !n.canSleep():
		case left <= 0:
			c.sleep = append(c.sleep, n)
		case c.validFor == 0 || left < c.validFor:
			c.validFor = left
		}
	}
	return c
}
