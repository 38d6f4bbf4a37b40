package headroom

import (
	"cmp"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

const (
	// horizon is how long a decision is expected to stand.
	horizon knowledge.Seconds = 3600
	// moveSeconds prices the disruption of a move as this much of a typical host's running time.
	moveSeconds knowledge.Seconds = 40
	// maxTargets bounds the running hosts that one search looks at.
	maxTargets = 96
	// maxSpareKinds bounds the kinds of unused host that one goal may consider.
	maxSpareKinds = 3
)

// packer plans one round.
type packer struct {
	*planner.Round
	Model *simbridge.Model
	terms simbridge.Terms
	// margin is the room that a host keeps, in standard deviations of its demand.
	margin float64
	// occupied are the usable hosts that have tasks. spare are the rest, most efficient first.
	occupied, spare []*simbridge.Host
}

// newPacker prepares a round in which a full host may be overloaded for a share of the time.
func newPacker(round *planner.Round, overloaded float64) *packer {
	p := &packer{Round: round, Model: round.Model(), margin: simbridge.Deviations(overloaded)}
	var typical *simbridge.Host
	for _, host := range p.Model.Hosts {
		switch {
		case host.Unusable != "":
			continue
		case len(host.Tasks) > 0:
			p.occupied = append(p.occupied, host)
		default:
			p.spare = append(p.spare, host)
		}
		if typical == nil || wattsPerMIPS(host) < wattsPerMIPS(typical) {
			typical = host
		}
	}
	slices.SortStableFunc(p.spare, func(a, b *simbridge.Host) int {
		return cmp.Or(cmp.Compare(wattsPerMIPS(a), wattsPerMIPS(b)), cmp.Compare(readyIn(a), readyIn(b)))
	})
	p.terms = simbridge.Terms{Horizon: horizon}
	if typical != nil {
		// Filling a host pays until the demand that one more task would lose weighs as much as
		// that task's share of another host. This price puts that point at the margin.
		idle := typical.Frequency(1).Curve.At(0) - typical.OffWatts
		p.terms.Unserved = knowledge.Joules(max(float64(idle), 1) / (overloaded * float64(typical.Capacity(1))))
		p.terms.Move = typical.Frequency(1).Curve.At(0).For(moveSeconds)
	}
	return p
}

// wattsPerMIPS is what a host's work costs when it is well filled.
func wattsPerMIPS(host *simbridge.Host) float64 {
	const filled = 0.8
	return float64(host.Frequency(1).Curve.At(filled)-host.OffWatts) / (filled * float64(host.Capacity(1)))
}

// readyIn orders spare hosts of one kind: any that is on comes before all that are off.
func readyIn(host *simbridge.Host) knowledge.Seconds {
	if host.On {
		return host.ReadyIn
	}
	return host.Boot.Duration + 1
}

// slack returns the room that the host would have beyond its margin.
func (p *packer) slack(host *simbridge.Host, o simbridge.Outlook) knowledge.MIPS {
	return host.Capacity(o.Step.Speed) - o.Demand.Mean - knowledge.MIPS(p.margin)*o.Demand.Deviation()
}

// added returns how much the host's running cost would rise with another outlook.
func (p *packer) added(host *simbridge.Host, o simbridge.Outlook) knowledge.Watts {
	return p.terms.Weigh(host.Rate(o)) - p.terms.Weigh(host.Rate(host.Outlook))
}

// cheapest returns the host among the targets on which a task adds the least cost.
func (p *packer) cheapest(task *simbridge.Task, targets []*simbridge.Host) (best *simbridge.Host, least knowledge.Watts) {
	least = knowledge.Watts(math.Inf(1))
	for _, host := range targets {
		if host.On && host.Admits(task) == nil {
			if cost := p.added(host, host.With(task)); cost < least {
				best, least = host, cost
			}
		}
	}
	return best, least
}

// targets returns the occupied hosts with the most room.
func (p *packer) targets() []*simbridge.Host {
	p.occupied = slices.DeleteFunc(p.occupied, func(host *simbridge.Host) bool { return !host.On })
	if len(p.occupied) <= maxTargets {
		return p.occupied
	}
	slices.SortStableFunc(p.occupied, func(a, b *simbridge.Host) int {
		return cmp.Compare(p.slack(b, b.Outlook), p.slack(a, a.Outlook))
	})
	return p.occupied[:maxTargets]
}

// spares returns an unused host of each of the most efficient kinds that suits.
func (p *packer) spares(suits func(*simbridge.Host) bool) (kinds []*simbridge.Host) {
	for _, host := range p.spare {
		newKind := len(kinds) == 0 || wattsPerMIPS(host) != wattsPerMIPS(kinds[len(kinds)-1])
		if newKind && suits(host) {
			if kinds = append(kinds, host); len(kinds) == maxSpareKinds {
				break
			}
		}
	}
	return kinds
}

// choose lets the simulator pick, and notes any spare host that the winner has taken into use.
func (p *packer) choose(goal *planner.Goal, candidates []simbridge.Candidate) error {
	if changed, err := p.Choose(goal, p.terms, candidates...); err != nil || !changed {
		return err
	}
	for _, candidate := range candidates {
		for _, change := range candidate.Changes {
			if host := change.Host; change.Verb == simbridge.Put && len(host.Tasks) > 0 {
				if i := slices.Index(p.spare, host); i >= 0 {
					p.spare, p.occupied = slices.Delete(p.spare, i, i+1), append(p.occupied, host)
				}
			}
		}
	}
	return nil
}

// apply makes a change in a trial. Callers have checked that it is possible, and Choose checks again.
func (p *packer) apply(verb simbridge.Verb, host *simbridge.Host, task *simbridge.Task) {
	_ = p.Model.Apply(simbridge.Change{Verb: verb, Host: host, Task: task})
}

// open wakes a spare host in a trial, unless it is on.
func (p *packer) open(host *simbridge.Host) {
	if !host.On {
		p.apply(simbridge.PowerOn, host, nil)
	}
}
