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
	// price is what a number of awake spare nodes is expected to cost. Without it, no job is expected.
	price func(awake int) outlook
}

func (c choice) patience() time.Duration { return min(cmp.Or(c.validFor, maxPatience), maxPatience) }

// outlook is what spare nodes cost over the horizon.
type outlook struct {
	// joules are above off power.
	joules knowledge.Joules
	// waiting is what the time that jobs wait for boots weighs.
	waiting knowledge.Joules
}

func (o outlook) cost() knowledge.Joules { return o.joules + o.waiting }

// horizon is long enough for a node that is woken now to be of use for as long as it booted.
func horizon(h *knowledge.Hardware) knowledge.Seconds { return max(2*h.Boot.Duration, 60) }

func idleWatts(h *knowledge.Hardware) knowledge.Watts {
	return max(h.Frequency(1).Curve[0]-h.OffWatts, 0)
}

// aboveOff returns what a boot or a stop adds to being off.
func aboveOff(h *knowledge.Hardware, t knowledge.Transition) knowledge.Joules {
	return max(t.Watts-h.OffWatts, 0).For(t.Duration)
}

// commit makes one plan of a choice and of waking the nodes that jobs hold, unless both are empty.
func (p *pool) commit(round *planner.Round, goal *planner.Goal, c choice) error {
	nodes := slices.Concat(p.held, c.wake, c.sleep)
	if len(nodes) == 0 {
		return nil
	}
	steps := make([]knowledge.Step, len(nodes))
	for i, n := range nodes {
		do, takes := knowledge.DoPowerOff, n.host.Hardware.Stop.Duration
		if n.waking = i < len(nodes)-len(c.sleep); n.waking {
			do, takes = knowledge.DoPowerOn, n.host.Hardware.Boot.Duration
		}
		steps[i] = knowledge.Step{Do: do, Subject: n.host.Name, Timeout: 2*takes + slack}
		if n.step != "" {
			steps[i].After = []knowledge.ID{n.step} // a stop finishes before a boot begins
		}
	}
	err := round.Commit(goal, steps, p.predict(c))
	for i, n := range nodes {
		n.step = steps[i].ID
	}
	return err
}

func (p *pool) predict(c choice) *knowledge.Prediction {
	price, h := c.price, p.typical
	if price == nil {
		price = func(awake int) outlook {
			return outlook{joules: segment{to: p.spares()}.energy(h, len(p.awake), awake)}
		}
	}
	chosen, nothing := price(len(p.awake)+len(c.wake)-len(c.sleep)), price(len(p.awake))
	// Cores that jobs hold or wait for are unserved until their nodes are on.
	var blocked float64
	for _, n := range p.held {
		blocked += float64(n.taken) * float64(n.host.Hardware.CoreMIPS)
		chosen.joules += aboveOff(n.host.Hardware, n.host.Hardware.Boot)
	}
	blocked += float64(max(p.wanted-len(p.awake), 0)) * float64(h.Capacity(1))
	return &knowledge.Prediction{
		Horizon: horizon(h),
		Chosen:  knowledge.Price{Summary: p.summarize(c), Joules: chosen.joules, Unserved: blocked * float64(h.Boot.Duration), Cost: chosen.cost()},
		Nothing: knowledge.Price{Summary: "do nothing", Joules: nothing.joules, Unserved: blocked * float64(horizon(h)), Cost: nothing.cost()},
	}
}

func (p *pool) summarize(c choice) string {
	var parts []string
	add := func(format string, nodes []*node) {
		switch len(nodes) {
		case 0:
		case 1:
			parts = append(parts, fmt.Sprintf(format, nodes[0].host.Name))
		default:
			parts = append(parts, fmt.Sprintf(format, fmt.Sprint(len(nodes), " nodes")))
		}
	}
	add("wake %s that jobs hold", p.held)
	add("wake %s", c.wake)
	add("switch off %s", c.sleep)
	return strings.Join(parts, ", ")
}
