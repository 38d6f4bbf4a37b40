package simbridge

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Terms say how far ahead to look, and what other ills weigh beside energy.
type Terms struct {
	Horizon knowledge.Seconds
	// Unserved is the energy that it is worth spending to serve a million more instructions.
	Unserved knowledge.Joules
	// Move is the disruption of moving one task, beyond the energy and service that it costs.
	Move knowledge.Joules
}

// waitingPenalty outweighs any host: leaving work unplaced is never a way to save energy.
const waitingPenalty knowledge.Watts = 100_000

// Weigh returns a rate as one figure.
func (t Terms) Weigh(r Rate) knowledge.Watts {
	return r.Watts + knowledge.Watts(float64(t.Unserved)*float64(r.Unserved))
}

// Candidate is a set of changes that stand or fall together, in an order that [Model.Order] allows.
type Candidate struct {
	Summary string
	Changes []Change
	// Horizons is how many horizons its gain is expected to last, if more than one. Its moves are
	// spread over them.
	Horizons float64
}

// Compare prices each candidate, and doing nothing, over the hosts and waiting tasks that any
// of them concerns. It leaves the model as it was.
func (m *Model) Compare(terms Terms, candidates []Candidate) (nothing knowledge.Price, prices []knowledge.Price, err error) {
	var concerned concern
	differences := make([]tally, len(candidates))
	for i, candidate := range candidates {
		m.Try(func() {
			mark := len(m.undo)
			for _, change := range candidate.Changes {
				if err == nil {
					err = m.Apply(change)
				}
			}
			differences[i] = m.difference(terms, m.undo[mark:])
			differences[i].penalty += terms.Move * knowledge.Joules(moves(m.undo[mark:])/max(candidate.Horizons, 1))
			concerned.add(m.undo[mark:])
		})
	}
	base := concerned.cost(terms)
	for i, difference := range differences {
		prices = append(prices, base.plus(difference).price(candidates[i].Summary, terms))
	}
	return base.price("do nothing", terms), prices, err
}

func moves(applied []undo) (count float64) {
	for _, u := range applied {
		if u.from != nil {
			count++
		}
	}
	return count
}

// tally adds up the parts of a price.
type tally struct {
	joules, penalty knowledge.Joules
	unserved        float64
}

func (t *tally) run(rate Rate, seconds knowledge.Seconds) {
	t.joules += rate.Watts.For(seconds)
	t.unserved += float64(rate.Unserved) * float64(seconds)
}

func (t *tally) wait(task *Task, seconds knowledge.Seconds) {
	t.run(Rate{Unserved: task.Demand.Mean}, seconds)
	t.penalty += waitingPenalty.For(seconds)
}

func (t tally) plus(other tally) tally {
	return tally{t.joules + other.joules, t.penalty + other.penalty, t.unserved + other.unserved}
}

func (t tally) price(summary string, terms Terms) knowledge.Price {
	unserved := max(t.unserved, 0)
	return knowledge.Price{
		Summary: summary, Joules: t.joules, Unserved: unserved,
		Cost: t.joules + t.penalty + terms.Unserved*knowledge.Joules(unserved),
	}
}

// concern is the hosts that changes touch, as they were before, and the waiting tasks they place.
type concern struct {
	hosts   []*Host
	before  []Outlook
	waiting []*Task
}

func (c *concern) add(applied []undo) {
	for _, u := range applied {
		c.touch(u.Host, u.outlook)
		if u.from != nil {
			c.touch(u.from, u.fromOutlook)
		} else if u.Verb == Put && !slices.Contains(c.waiting, u.Task) {
			c.waiting = append(c.waiting, u.Task)
		}
	}
}

func (c *concern) touch(host *Host, before Outlook) {
	if !slices.Contains(c.hosts, host) {
		c.hosts, c.before = append(c.hosts, host), append(c.before, before)
	}
}

// cost returns what they cost over the horizon if nothing is done.
func (c *concern) cost(terms Terms) (total tally) {
	for i, host := range c.hosts {
		total.run(host.Rate(c.before[i]), terms.Horizon)
	}
	for _, task := range c.waiting {
		total.wait(task, terms.Horizon)
	}
	return total
}

// difference returns what the changes just applied add to the cost of doing nothing.
// Their benefit begins only when the last boot and transfer has ended.
func (m *Model) difference(terms Terms, applied []undo) (total tally) {
	var delay knowledge.Seconds
	for _, u := range applied {
		delay = max(delay, u.Host.ReadyIn+u.transfer())
		if u.from != nil {
			total.unserved += m.LostInTransit(u.Change)
		}
	}
	var touched concern
	touched.add(applied)
	after := max(terms.Horizon-delay, 0)
	for i, host := range touched.hosts {
		total = total.plus(host.difference(touched.before[i], terms.Horizon, after))
	}
	for _, task := range touched.waiting {
		// However long the boot, the wait ends only by placing the task.
		total.run(Rate{Unserved: task.Demand.Mean}, -after)
		total.penalty -= waitingPenalty.For(terms.Horizon)
	}
	return total
}

// LostInTransit returns the millions of instructions that go unserved while a task moves.
func (m *Model) LostInTransit(move Change) float64 {
	wanted := float64(move.Task.Demand.Mean) * float64(move.Host.TransferTime(move.Task.Memory))
	if m.Live {
		return knowledge.MigrationShare * wanted
	}
	return wanted
}

// difference returns what the host's present outlook adds to the cost of its earlier one, if it
// holds for the last part of the horizon.
func (h *Host) difference(before Outlook, horizon, after knowledge.Seconds) (total tally) {
	switch {
	case before.On && !h.On:
		// It must be ready again when the horizon ends, so switching off has to repay a boot too.
		total.run(h.Rate(before), -after)
		total.run(h.Rate(h.Outlook), max(after-h.Stop.Duration-h.Boot.Duration, 0))
		total.joules += h.Stop.Energy() + h.Boot.Energy()
	case !before.On && h.On:
		total.run(h.Rate(before), -horizon)
		total.run(h.Rate(h.Outlook), max(horizon-h.Boot.Duration, 0))
		total.joules += h.Boot.Energy()
	default:
		total.run(h.Rate(before), -after)
		total.run(h.Rate(h.Outlook), after)
	}
	return total
}
