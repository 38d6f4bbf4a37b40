package standby

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

const (
	// maxPatience is the longest time between two looks at a pool.
	maxPatience = 15 * time.Minute
	// slack is added to twice a step's expected time to give its timeout.
	slack knowledge.Seconds = 300
)

// choice is what to do with the spare nodes.
type choice struct {
	wake, sleep []*node
	// validFor is how soon to look again even if nothing is reported, or 0 for no hurry.
	validFor time.Duration
	// segments and prices are the forecast behind it. Without one, no job is expected.
	segments []segment
	prices   prices
}

func (c choice) patience() time.Duration { return min(cmp.Or(c.validFor, maxPatience), maxPatience) }

// commit carries out a choice, and wakes the nodes that jobs hold. Switching off is a plan of its
// own, so that no job waits for its approval.
func (p *pool) commit(round *planner.Round, goal *planner.Goal, c choice) error {
	waking, sleeping := c, c
	waking.sleep, sleeping.wake = nil, nil
	if nodes := slices.Concat(p.held, c.wake); len(nodes) > 0 {
		if err := p.switchNodes(round, goal, nodes, true, p.predict(waking, p.held)); err != nil {
			return err
		}
	}
	if len(c.sleep) == 0 {
		return nil
	}
	return p.switchNodes(round, goal, c.sleep, false, p.predict(sleeping, nil))
}

func (p *pool) switchNodes(round *planner.Round, goal *planner.Goal, nodes []*node, wake bool, prediction *knowledge.Prediction) error {
	steps := make([]knowledge.Step, len(nodes))
	for i, n := range nodes {
		do, takes := knowledge.DoPowerOff, n.Host.Hardware.Stop.Duration
		n.Waking = wake
		if wake {
			do, takes = knowledge.DoPowerOn, n.Host.Hardware.Boot.Duration
		}
		steps[i] = knowledge.Step{Do: do, Subject: n.Host.Name, Timeout: 2*takes + slack}
		if n.Step != "" {
			steps[i].After = []knowledge.ID{n.Step} // a stop finishes before a boot begins
		}
	}
	err := round.Commit(goal, steps, prediction)
	for i, n := range nodes {
		n.Step = steps[i].ID
	}
	p.recount()
	return err
}

// predict prices a choice and doing nothing. The cores that jobs hold or could use on sleeping
// nodes go unserved for a boot, or else for the whole horizon.
func (p *pool) predict(c choice, held []*node) *knowledge.Prediction {
	if c.segments == nil {
		c.segments = []segment{{To: p.spares()}}
	}
	blocked := knowledge.MIPS(max(p.wanted-len(p.awake), 0)) * p.typical.Capacity(1)
	for _, n := range held {
		blocked += knowledge.MIPS(n.Taken) * n.Host.Hardware.CoreMIPS
	}
	price := func(summary string, awake, held int, delay time.Duration) knowledge.Price {
		sum := outlook{joules: knowledge.Joules(held) * p.costs.boot}
		for i := range c.segments {
			part := c.segments[i].outlook(p.costs, c.prices, len(p.awake), awake)
			sum = outlook{sum.joules + part.joules, sum.penalty + part.penalty}
		}
		return knowledge.Price{Summary: summary, Joules: sum.joules, Unserved: float64(blocked) * delay.Seconds(), Cost: sum.cost()}
	}
	return &knowledge.Prediction{
		Horizon: knowledge.SecondsOf(p.costs.horizon),
		Chosen:  price(summarize(c, held), len(p.awake)+len(c.wake)-len(c.sleep), len(held), p.costs.bootTime),
		Nothing: price("do nothing", len(p.awake), 0, p.costs.horizon),
	}
}

func summarize(c choice, held []*node) string {
	var parts []string
	add := func(format string, nodes []*node) {
		switch len(nodes) {
		case 0:
		case 1:
			parts = append(parts, fmt.Sprintf(format, nodes[0].Host.Name))
		default:
			parts = append(parts, fmt.Sprintf(format, fmt.Sprint(len(nodes), " nodes")))
		}
	}
	add("wake %s that jobs hold", held)
	add("wake %s", c.wake)
	add("switch off %s", c.sleep)
	return strings.Join(parts, ", ")
}
