package standby

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// gate lets through the nodes that the executor would switch at once, and charges them to the budgets.
// The others are planned when their limit lifts, if they are still wanted then.
type gate struct {
	view *knowledge.View
	now  time.Time
	// booked is nil until it is needed, since most rounds switch nothing.
	booked *knowledge.Limits

	// first is the first obstacle met, and lifts the earliest time at which one ends by itself.
	first knowledge.Obstacle
	lifts time.Time
	// awaitsStep says that the end of a step may lift one.
	awaitsStep bool
}

// admit returns as much of a candidate as may start now. Spare nodes can stand in for each other,
// unless the goal has chosen just these, or waiting jobs count on the cores of the others.
func (g *gate) admit(c candidate, p *pool, imposed bool) candidate {
	sleepers := c.sleep
	if !imposed && p.wanted == 0 && len(c.sleep) > 0 {
		sleepers = p.stoppable
	}
	if p.mixed { // a budget counts nodes, so it goes to those that save most
		sleepers = slices.SortedStableFunc(slices.Values(sleepers), func(a, b *node) int {
			return cmp.Compare(b.idleWatts, a.idleWatts)
		})
	}
	var admitted candidate
	admitted.held = g.pass(c.held, len(c.held), g.wake) // jobs come before the forecast
	admitted.wake = g.pass(p.asleep, len(c.wake), g.wake)
	admitted.sleep = g.pass(sleepers, len(c.sleep), g.switchOff)
	return admitted
}

// pass returns up to a number of nodes that a check lets through. Their obstacles count only if too few do.
func (g *gate) pass(nodes []*node, count int, check func(*node) knowledge.Obstacle) []*node {
	passed := make([]*node, 0, count)
	var met []knowledge.Obstacle
	for _, n := range nodes {
		if len(passed) == count {
			break
		}
		if obstacle := check(n); obstacle.Blocks() {
			met = append(met, obstacle)
		} else {
			passed = append(passed, n)
		}
	}
	if len(passed) < count {
		for _, obstacle := range met {
			g.note(obstacle)
		}
	}
	return passed
}

func (g *gate) note(obstacle knowledge.Obstacle) {
	g.first = cmp.Or(g.first, obstacle)
	g.lifts = instant.FirstDue(g.lifts, obstacle.Until)
	g.awaitsStep = g.awaitsStep || obstacle.Until.IsZero()
}

func (g *gate) limits() *knowledge.Limits {
	if g.booked == nil {
		g.booked = g.view.PlanningLimits(g.now)
	}
	return g.booked
}

func (g *gate) wake(n *node) knowledge.Obstacle {
	if n.lingers() {
		return knowledge.Obstacle{} // it only calls off a power_off
	}
	if obstacle := g.halt(); obstacle.Blocks() {
		return obstacle
	}
	obstacle := g.limits().Wake(n.host, nil)
	if !obstacle.Blocks() {
		g.limits().BookWake(n.host)
	}
	return obstacle
}

func (g *gate) switchOff(n *node) knowledge.Obstacle {
	if obstacle := cmp.Or(g.halt(), g.view.ShrinkingPause(), g.breaker()); obstacle.Blocks() {
		return obstacle
	}
	obstacle := g.limits().SwitchOff(n.host, nil, nil)
	if !obstacle.Blocks() {
		g.limits().BookSwitchOff(n.host)
	}
	return obstacle
}

func (g *gate) halt() knowledge.Obstacle {
	if !g.view.Halted() {
		return knowledge.Obstacle{}
	}
	return knowledge.Obstacle{Cause: knowledge.CausePaused, Reason: "the loop is paused"}
}

func (g *gate) breaker() knowledge.Obstacle {
	until, tripped := g.view.TrippedUntil(knowledge.DoPowerOff)
	if !tripped || !until.After(g.now) {
		return knowledge.Obstacle{}
	}
	return knowledge.Obstacle{Cause: "breaker", Reason: "power_off has failed too often in a row", Until: until}
}

// batches returns the pace of the limit that would take longest to wake a whole pool.
func (g *gate) batches(p *pool, like *node) (slowest simbridge.Batches) {
	for _, budget := range g.limits().InForce() {
		if !g.view.InGroup(&budget.Budget, like.host) {
			continue
		}
		atOnce := simbridge.Batches{Size: budget.WakeAtOnce, Gap: p.costs.BootTime}
		perMinute := simbridge.Batches{Size: budget.WakePerMinute.Hosts, Gap: time.Minute}
		for _, pace := range [...]simbridge.Batches{atOnce, perMinute} {
			if pace.Delay(len(p.Nodes)) > slowest.Delay(len(p.Nodes)) {
				slowest = pace
			}
		}
	}
	return slowest
}
