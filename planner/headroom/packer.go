package headroom

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// packer plans one round.
type packer struct {
	*strategy
	*planner.Round
	// goals are those of the round that no phase has taken yet.
	goals   []*planner.Goal
	options options
	model   *simbridge.Model
	terms   simbridge.Terms
	// margin is the room that a full host keeps, in standard deviations of its demand.
	margin float64
	// delegated says that the cluster's own scheduler places tasks.
	delegated bool

	// used are the hosts that have tasks, or that stay on without any.
	used []*node
	// spare are the others by kind, most efficient first. They are unsorted until one is wanted.
	spare    [][]*node
	unsorted []*node
	targets  shortlist
	power    powerBudget
	// regrouped is what this round's search for a better set of hosts has found.
	regrouped []simbridge.Change
	// pools and destinations are nil until they are needed, which they are only under a scheduler.
	pools        []*pool
	destinations []*node
	// destinationsListed says that no host has been emptied since the destinations were put in order.
	destinationsListed bool

	// These count the round's work against maxSearches, maxFailedTries or maxFailedDrains, and maxExplained.
	searches, failedTries, explained int
}

func newPacker(s *strategy, round *planner.Round, options options) *packer {
	model := round.Model()
	p := &packer{
		strategy: s, Round: round, options: options, model: model, terms: simbridge.Terms{Horizon: horizon},
		goals:     slices.Clone(round.Goals),
		delegated: round.View.Placement() == knowledge.PlacementDelegated,
		power:     newPowerBudget(model, options.powerCap),
	}
	load := mixOf(model.Tasks)
	clear(s.nodes)
	clear(s.store)
	s.store = slices.Grow(s.store[:0], len(model.Hosts))
	var mostEfficient *node
	for i, host := range model.Hosts {
		if host.Unusable != "" {
			continue
		}
		s.store = append(s.store, newNode(host, i, options, load))
		n := &s.store[len(s.store)-1]
		p.nodes[host] = n
		if n.used {
			p.used = append(p.used, n)
		} else {
			p.unsorted = append(p.unsorted, n)
		}
		if mostEfficient == nil || n.wattsPerMIPS < mostEfficient.wattsPerMIPS {
			mostEfficient = n
		}
	}
	if mostEfficient != nil {
		p.setPrices(mostEfficient, load)
	}
	return p
}

// put moves a task in a trial, and has a scheduler favour its new host. Callers have checked that it
// is possible, and the planner checks again.
func (p *packer) put(task *simbridge.Task, n *node) {
	if n.SoftCordoned && task.Host != nil {
		p.mark(n, simbridge.SoftUncordon)
	}
	_ = p.model.Apply(simbridge.Change{Verb: simbridge.Put, Host: n.Host, Task: task})
}

// open wakes a spare host in a trial, unless it is on.
func (p *packer) open(n *node) {
	if !n.On {
		_ = p.model.Apply(simbridge.Change{Verb: simbridge.PowerOn, Host: n.Host})
	}
}

// shut switches off a host in a trial. Callers have checked that it is empty and not protected.
func (p *packer) shut(n *node) {
	_ = p.model.Apply(simbridge.Change{Verb: simbridge.PowerOff, Host: n.Host})
}

// try runs a search on the model and returns what it changed, with a faster frequency for each
// host that now needs one.
func (p *packer) try(search func()) []simbridge.Change {
	var faster []simbridge.Change
	changes := p.model.Try(func() {
		mark := p.model.Mark()
		search()
		for change := range p.model.Since(mark) {
			n := p.nodes[change.Host]
			if change.Verb != simbridge.Put || n.Step.Speed == n.top.Speed {
				continue
			}
			if slices.ContainsFunc(faster, func(c simbridge.Change) bool { return c.Host == n.Host }) {
				continue
			}
			if step := p.bestStep(n); step.Speed > n.Step.Speed {
				faster = append(faster, simbridge.Change{Verb: simbridge.SetSpeed, Host: n.Host, Speed: step.Speed})
			}
		}
	})
	return append(faster, changes...)
}

// chooseForHost answers a goal about a host with the best of some candidates and a change of its
// frequency. If there is neither, it declines the goal for the given reason.
func (p *packer) chooseForHost(goal hostGoal, candidates []simbridge.Candidate, reason string) error {
	n := goal.host
	candidates = append(candidates, p.regrouping(n)...)
	if step := p.bestStep(n); step.Speed != n.Step.Speed && len(n.Tasks) > 0 {
		change := simbridge.Change{Verb: simbridge.SetSpeed, Host: n.Host, Speed: step.Speed}
		retune := simbridge.Candidate{Summary: change.String(), Changes: []simbridge.Change{change}}
		candidates = append(candidates, retune)
	}
	if len(candidates) == 0 {
		p.Decline(goal.Goal, reason)
		return nil
	}
	return p.choose(goal.Goal, candidates)
}

// choose commits the cheapest candidate, unless doing nothing is cheaper.
func (p *packer) choose(goal *planner.Goal, candidates []simbridge.Candidate) error {
	mark := p.model.Mark()
	_, err := p.Choose(goal, p.terms, candidates...)
	p.catchUp(mark)
	return err
}

// impose commits a candidate whatever it costs.
func (p *packer) impose(goal *planner.Goal, candidate simbridge.Candidate) error {
	mark := p.model.Mark()
	err := p.Impose(goal, p.terms, candidate)
	p.catchUp(mark)
	return err
}

// use makes a host one of those that tasks go to.
func (p *packer) use(n *node) {
	if n.used {
		return
	}
	n.used = true
	p.used = append(p.used, n)
	p.power.use(n.Host)
	p.targets.add(n)
}

// catchUp brings the packer's lists up to date with the changes committed since a mark.
func (p *packer) catchUp(mark int) {
	for change, from := range p.model.Since(mark) {
		n := p.nodes[change.Host]
		switch change.Verb {
		case simbridge.Put:
			if from != nil && !p.delegated { // a restart is priced, but says nothing of the margins
				p.Service.Unmet += p.model.LostInTransit(change)
			}
			p.use(n)
			p.refill()
		case simbridge.PowerOff:
			p.power.release(n.Host, n.used)
		case simbridge.PowerOn:
			p.power.wake(n.Host)
		case simbridge.SetSpeed, simbridge.SoftCordon, simbridge.SoftUncordon:
		}
	}
}
