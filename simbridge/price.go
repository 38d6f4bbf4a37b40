package simbridge

import (
	"slices"
	"strconv"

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
	// Horizons is how many horizons its gain is expected to last, if more than one. Its moves and
	// boots are spread over them.
	Horizons float64
}

// Compare prices each candidate, and doing nothing, over the hosts and waiting tasks that any
// of them concerns. It leaves the model as it was.
func (m *Model) Compare(terms Terms, candidates []Candidate) (knowledge.Price, []knowledge.Price, error) {
	var all scope
	differences := make([]tally, len(candidates))
	for i, candidate := range candidates {
		var err error
		m.Try(func() {
			mark := m.Mark()
			err = m.applyAll(candidate.Changes)
			differences[i] = m.difference(terms, m.history[mark:], candidate.Horizons)
			all.add(m.history[mark:])
		})
		if err != nil {
			return knowledge.Price{}, nil, err
		}
	}
	nothing := all.cost(terms)
	prices := make([]knowledge.Price, len(candidates))
	for i, difference := range differences {
		prices[i] = nothing.plus(difference).price(candidates[i].Summary, terms)
	}
	return nothing.price("do nothing", terms), prices, nil
}

func (m *Model) applyAll(changes []Change) error {
	for _, change := range changes {
		if err := m.Apply(change); err != nil {
			return err
		}
	}
	return nil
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

// scope is the hosts that some changes touch, each with its outlook before them, and the waiting
// tasks that they place.
type scope struct {
	hosts   []*Host
	before  []Outlook
	waiting []*Task
}

func (s *scope) add(changes []applied) {
	for _, change := range changes {
		if change.marks() {
			continue
		}
		s.addHost(change.Host, change.before)
		if change.from != nil {
			s.addHost(change.from, change.fromBefore)
		} else if change.Verb == Put && !slices.Contains(s.waiting, change.Task) {
			s.waiting = append(s.waiting, change.Task)
		}
	}
}

func (s *scope) addHost(host *Host, before Outlook) {
	if !slices.Contains(s.hosts, host) {
		s.hosts = append(s.hosts, host)
		s.before = append(s.before, before)
	}
}

// cost returns what the hosts and tasks cost over the horizon if nothing is done.
func (s *scope) cost(terms Terms) (total tally) {
	for i, host := range s.hosts {
		total.run(host.Rate(s.before[i]), terms.Horizon)
	}
	for _, task := range s.waiting {
		total.run(Rate{Unserved: task.Demand.Mean}, terms.Horizon)
		total.penalty += waitingPenalty.For(terms.Horizon)
	}
	return total
}

// difference returns what the changes just applied add to the cost of doing nothing. Their benefit
// begins only when the last boot and transfer has ended, and their moves and boots are
// spread over some horizons.
func (m *Model) difference(terms Terms, changes []applied, horizons float64) (total tally) {
	var delay knowledge.Seconds
	var moves float64
	share := knowledge.Seconds(1 / max(horizons, 1))
	for i, change := range changes {
		if change.marks() {
			continue
		}
		ready := share * change.Host.ReadyIn // a first placement is taken to need no transfer
		if change.from != nil {
			moves++
			ready += m.queueing(changes[:i], change) + change.Host.TransferTime(change.Task.Memory)
			total.unserved += m.LostInTransit(change.Change)
		}
		delay = max(delay, ready)
	}
	var touched scope
	touched.add(changes)
	after := max(terms.Horizon-delay, 0)
	for i, host := range touched.hosts {
		total = total.plus(host.difference(touched.before[i], terms.Horizon, after, share))
	}
	for _, task := range touched.waiting {
		// However long the boot, the wait ends only by placing the task.
		total.run(Rate{Unserved: task.Demand.Mean}, -after)
		total.penalty -= waitingPenalty.For(terms.Horizon)
	}
	total.penalty += terms.Move * knowledge.Joules(moves/max(horizons, 1))
	return total
}

// queueing returns how long a live move waits for the earlier ones from its source, or to its target.
func (m *Model) queueing(earlier []applied, move applied) knowledge.Seconds {
	limits := m.Migrations
	if !m.Live || limits.Outgoing+limits.Incoming == 0 {
		return 0
	}
	var out, in moveLine
	for i := range earlier {
		other := &earlier[i]
		if other.from == move.from {
			out.add(other)
		}
		if other.from != nil && other.Host == move.Host {
			in.add(other)
		}
	}
	return max(out.wait(limits.Outgoing), in.wait(limits.Incoming))
}

// moveLine is some moves that share a limit.
type moveLine struct {
	moves int
	takes knowledge.Seconds
}

func (l *moveLine) add(move *applied) {
	l.moves++
	l.takes += move.Host.TransferTime(move.Task.Memory)
}

// wait returns when a further move can start, if they go so many at a time and each takes the mean.
func (l *moveLine) wait(atOnce int) knowledge.Seconds {
	if atOnce == 0 || l.moves == 0 {
		return 0
	}
	return l.takes / knowledge.Seconds(l.moves) * knowledge.Seconds(l.moves/atOnce)
}

// LostInTransit returns the millions of instructions that go unserved while a task moves.
func (m *Model) LostInTransit(move Change) float64 {
	wanted := float64(move.Task.Demand.Mean) * float64(move.Host.TransferTime(move.Task.Memory))
	if m.Live {
		return knowledge.MigrationShare * wanted
	}
	return wanted + float64(move.Task.Demand.Mean)*float64(m.startupOf(move.Task))
}

func (m *Model) startupOf(task *Task) knowledge.Seconds {
	text, given := task.Labels[knowledge.LabelStartup]
	if !given {
		return m.Startup
	}
	seconds, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return m.Startup
	}
	return knowledge.Seconds(seconds)
}

// difference returns what the host's present outlook adds to the cost of its earlier one, if it
// holds for the last part of the horizon. The horizon bears a share of each boot and stop.
func (h *Host) difference(before Outlook, horizon, after, share knowledge.Seconds) (total tally) {
	boot, stop := h.Boot, h.Stop
	boot.Duration *= share
	stop.Duration *= share
	switch {
	case before.On && !h.On:
		// It must be ready again when the horizon ends, so switching off has to repay a boot too.
		total.run(h.Rate(before), -after)
		total.run(h.Rate(h.Outlook), max(after-stop.Duration-boot.Duration, 0))
		total.joules += stop.Energy() + boot.Energy()
	case !before.On && h.On:
		total.run(h.Rate(before), -horizon)
		total.run(h.Rate(h.Outlook), max(horizon-boot.Duration, 0))
		total.joules += boot.Energy()
	default:
		total.run(h.Rate(before), -after)
		total.run(h.Rate(h.Outlook), after)
	}
	return total
}
