// Package diff compares what two rule sets decide on the same events.
//
// A decision is known by its time, kind, name, subject, series, state and arguments. Its id, its rule's
// place, the values that it saw and the wording of its reason say nothing about what happens to
// the cluster, and neither does the order of decisions at one time.
package diff

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Side is one of the two rule sets.
type Side int

// The sides.
const (
	Old Side = iota
	New
)

// Change is how a decision differs.
type Change string

// The changes.
const (
	Added   Change = "added"
	Dropped Change = "dropped"
	Moved   Change = "moved"   // to another time, perhaps with other arguments
	Changed Change = "changed" // in its arguments only
)

// Difference is a decision that the two sides do not share.
type Difference struct {
	Change Change `json:"change"`
	What
	// Old is nil for an added decision, and New for a dropped one.
	Old *knowledge.Decision `json:"old,omitempty"`
	New *knowledge.Decision `json:"new,omitempty"`
	// Shift is how much later a moved decision comes.
	Shift knowledge.Seconds `json:"shift_s,omitempty"`
}

// What is a decision apart from its time and arguments.
type What struct {
	Kind    knowledge.Kind   `json:"kind"`
	Name    string           `json:"name"`
	Subject string           `json:"subject"`
	Series  knowledge.Series `json:"series,omitempty"`
	State   knowledge.State  `json:"state"`
}

type identity struct {
	What
	unixNano  int64
	arguments string
}

// lone is a decision that only one side has made.
type lone struct {
	identity
	side     Side
	number   uint64
	decision *knowledge.Decision
}

const (
	// lookAhead is how many times "within" a decision waits before it is reported. Its counterpart may
	// come that much later, and then prove to be nearer to a decision after that.
	lookAhead = 3
	// leastToSettle is how many decisions are worth a round of pairing.
	leastToSettle = 4096
)

// Comparison holds the decisions that only one side has made, until it is clear how they differ.
// While the sides run in step, those are the recent ones.
type Comparison struct {
	within time.Duration
	report func(Difference) error
	// lone holds, for each identity, decisions of one side only.
	lone map[identity][]lone
	// settleAt is the size of lone at which the next round of pairing is due.
	settleAt int
	// reached is the time that each side has come to.
	reached       [2]time.Time
	count, shared uint64
}

// NewComparison returns a comparison that reports what differs, in time order. A decision that one
// side lost and the other gained no more than within apart has moved.
func NewComparison(within time.Duration, report func(Difference) error) *Comparison {
	return &Comparison{within: within, report: report, lone: map[identity][]lone{}, settleAt: leastToSettle}
}

// Hear returns the function that takes one side's records.
func (c *Comparison) Hear(side Side) func(knowledge.Record) error {
	return func(record knowledge.Record) error {
		c.reached[side] = record.Time
		if decision, ok := record.Decision(); ok {
			c.add(side, decision)
		}
		if len(c.lone) < c.settleAt {
			return nil
		}
		horizon := slices.MinFunc(c.reached[:], time.Time.Compare)
		for range lookAhead {
			horizon = horizon.Add(-c.within)
		}
		return c.settle(func(first lone) bool { return first.decision.Time.Before(horizon) })
	}
}

func (c *Comparison) add(side Side, d knowledge.Decision) {
	id := identity{What{d.Kind, d.Name, d.Subject, d.Series, d.State}, d.Time.UnixNano(), arguments(&d)}
	waiting := c.lone[id]
	if len(waiting) == 0 || waiting[0].side == side {
		c.count++
		c.lone[id] = append(waiting, lone{id, side, c.count, &d})
		return
	}
	c.shared++
	c.forget(waiting[0])
}

func arguments(d *knowledge.Decision) string {
	with := slices.SortedFunc(slices.Values(d.With), func(a, b knowledge.Field) int { return cmp.Compare(a.Name, b.Name) })
	return d.Strategy + knowledge.Data(with).String()
}

// Shared counts the decisions that both sides made.
func (c *Comparison) Shared() uint64 { return c.shared }

// Finish reports the rest, once both sides have ended.
func (c *Comparison) Finish() error {
	return c.settle(func(lone) bool { return true })
}

// settle reports the differences whose first decision is old enough, and forgets their decisions.
func (c *Comparison) settle(isOld func(first lone) bool) error {
	for _, p := range pairAll(slices.Concat(slices.Collect(maps.Values(c.lone))...), c.within) {
		if !isOld(p.first) {
			break
		}
		c.forget(p.first)
		c.forget(p.second)
		if err := c.report(p.difference()); err != nil {
			return err
		}
	}
	c.settleAt = max(leastToSettle, 2*len(c.lone))
	return nil
}

// forget drops a decision from those that wait. It ignores the empty half of a pair.
func (c *Comparison) forget(settled lone) {
	waiting := c.lone[settled.identity]
	index := slices.IndexFunc(waiting, func(l lone) bool { return l.number == settled.number })
	switch {
	case index < 0:
	case len(waiting) == 1:
		delete(c.lone, settled.identity)
	default:
		waiting[index] = waiting[0] // it is most often the first, and their order is in their numbers
		c.lone[settled.identity] = waiting[1:]
	}
}
