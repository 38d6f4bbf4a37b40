package standby

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// candidate is spare nodes to wake, or spare nodes to switch off. Those that jobs hold are woken with them.
type candidate struct{ held, wake, sleep []*node }

// change returns how many more spare nodes it leaves awake.
func (c candidate) change() int { return len(c.wake) - len(c.sleep) }

// size returns how many nodes it switches.
func (c candidate) size() int { return len(c.held) + len(c.wake) + len(c.sleep) }

// proposal is what a goal might do with the spare nodes.
type proposal struct {
	// candidates leave ever more nodes awake, and never fewer than the waiting jobs could use.
	candidates []candidate
	// model holds the forecast by which they are priced.
	model simbridge.Pool
	// imposedBy names the goal, if that has one candidate and no regard for its price.
	imposedBy string
	// validFor is how soon to look again even if nothing is reported, or 0 for no hurry.
	validFor time.Duration
}

// impose proposes one candidate, which is priced as if no job were to come.
func (p *pool) impose(goal string, c candidate) proposal {
	segments := []simbridge.Segment{{From: p.wanted, To: p.spares()}}
	return proposal{candidates: []candidate{c}, model: simbridge.Pool{Segments: segments}, imposedBy: goal}
}

// review is one look at a pool, which answers one goal.
type review struct {
	*pool
	round *planner.Round
	goal  *planner.Goal
	gate  gate
	// woken and switched count the nodes in its plans.
	woken, switched int
	// change is how many more spare nodes they leave awake.
	change int
}

// commit carries out the cheapest candidate, and wakes the nodes that jobs hold. Switching off is a
// plan of its own, so that no job waits for its approval.
func (r *review) commit(proposed proposal) error {
	if len(r.held) == 0 {
		return r.offer(proposed, nil)
	}
	_, prices := r.compare(proposed, nil)
	if len(proposed.candidates[cheapest(prices)].sleep) == 0 {
		return r.offer(proposed, r.held)
	}
	heldOnly := proposed
	heldOnly.candidates = []candidate{{}}
	if err := r.offer(heldOnly, r.held); err != nil {
		return err
	}
	return r.offer(proposed, nil)
}

// cheapest returns the index of the first of the lowest prices.
func cheapest(prices []knowledge.Price) int {
	least := slices.MinFunc(prices, func(a, b knowledge.Price) int { return cmp.Compare(a.Cost, b.Cost) })
	return max(slices.Index(prices, least), 0)
}

// compare has the simulator price doing nothing, and each candidate with the wake of some held nodes.
func (p *pool) compare(proposed proposal, held []*node) (knowledge.Price, []knowledge.Price) {
	model := proposed.model
	model.NodeCosts = p.costs
	model.Batches = p.Batches
	model.Awake = len(p.awake)
	missing := max(p.wanted-len(p.awake), 0)
	model.Needed = missing + len(held)
	model.Blocked = knowledge.MIPS(missing) * p.typical.Capacity(1)
	for _, n := range held {
		model.Blocked += knowledge.MIPS(n.taken) * n.host.Hardware.CoreMIPS
	}
	counts := make([]int, len(proposed.candidates))
	for i, c := range proposed.candidates {
		counts[i] = len(p.awake) + c.change()
	}
	return model.Compare(counts)
}

// offer makes at most one plan, of as much of the cheapest candidate as the limits allow.
func (r *review) offer(proposed proposal, held []*node) error {
	candidates := proposed.candidates
	for i := range candidates {
		candidates[i].held = held
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.size() == 0 })
	if len(candidates) == 0 {
		return nil
	}
	proposed.candidates = candidates
	nothing, prices := r.compare(proposed, held)
	best := cheapest(prices)
	imposed := proposed.imposedBy != ""
	if !imposed && prices[best].Cost >= nothing.Cost {
		return nil
	}
	whole := candidates[best]
	admitted := r.gate.admit(whole, r.pool, imposed)
	if admitted.size() == 0 {
		return nil
	}
	candidates[best] = admitted
	if admitted.size() < whole.size() {
		// Priced alone, a first batch may not pay, and the whole would never be reached.
		share := float64(admitted.size()) / float64(whole.size())
		candidates = []candidate{admitted}
		prices = []knowledge.Price{partWay(nothing, prices[best], share)}
	}
	steps := admitted.steps()
	chosen, err := r.round.Offer(r.goal, planner.Offer{
		Horizon: knowledge.SecondsOf(r.costs.Horizon), Nothing: nothing, Candidates: prices,
		ImposedBy: proposed.imposedBy, Quiet: true, WithinLimits: true,
		Summary: func(i int) string { return candidates[i].summary() },
		Steps:   func(int) []knowledge.Step { return steps },
	})
	if chosen != planner.NoCandidate {
		r.record(admitted, steps)
	}
	return err
}

// partWay returns the price of a share of the change from doing nothing to a whole candidate.
func partWay(nothing, whole knowledge.Price, share float64) knowledge.Price {
	return knowledge.Price{
		Joules:   nothing.Joules + knowledge.Joules(share)*(whole.Joules-nothing.Joules),
		Unserved: nothing.Unserved + share*(whole.Unserved-nothing.Unserved),
		Cost:     nothing.Cost + knowledge.Joules(share)*(whole.Cost-nothing.Cost),
	}
}

// record notes the steps of a candidate that has become a plan.
func (r *review) record(c candidate, steps []knowledge.Step) {
	nodes := slices.Concat(c.held, c.wake, c.sleep)
	if len(c.sleep) == 0 {
		r.Batches = r.gate.batches(r.pool, nodes[0])
	}
	for i, n := range nodes {
		n.Step = steps[i].ID
		n.Waking = steps[i].Do == knowledge.DoPowerOn
		r.mark(n)
	}
	r.woken += len(c.held) + len(c.wake)
	r.change += c.change()
	r.switched += c.size()
}

func (c candidate) steps() []knowledge.Step {
	steps := make([]knowledge.Step, 0, c.size())
	for _, n := range slices.Concat(c.held, c.wake) {
		steps = append(steps, n.nextStep(knowledge.DoPowerOn, n.host.Hardware.Boot))
	}
	for _, n := range c.sleep {
		steps = append(steps, n.nextStep(knowledge.DoPowerOff, n.host.Hardware.Stop))
	}
	return steps
}

func (n *node) nextStep(do string, takes knowledge.Transition) knowledge.Step {
	step := knowledge.Step{Do: do, Subject: n.Name, Timeout: knowledge.TimeAllowed(takes.Duration)}
	if n.Step != "" {
		step.After = []knowledge.ID{n.Step} // a stop finishes before a boot begins
	}
	return step
}

func (c candidate) summary() string {
	var parts []string
	add := func(verb string, nodes []*node, suffix string) {
		if len(nodes) == 1 {
			parts = append(parts, verb+nodes[0].Name+suffix)
		} else if len(nodes) > 1 {
			parts = append(parts, verb+strconv.Itoa(len(nodes))+" nodes"+suffix)
		}
	}
	add("wake ", c.held, " that jobs hold")
	add("wake ", c.wake, "")
	add("switch off ", c.sleep, "")
	return strings.Join(parts, ", ")
}
