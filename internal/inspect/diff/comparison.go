package diff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/scratch"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// lookAhead is how many times "within" a decision waits before it is reported. Its counterpart may
	// come that much later, and then prove to be nearer to a decision after that.
	lookAhead = 3
	// leastToSettle is how many decisions are worth a round of pairing.
	leastToSettle = 4096
	// maxRecent bounds the decisions that are held whole in memory.
	maxRecent = 8192
)

// identity is the same for a decision that both sides make.
type identity struct {
	What
	unixNano  int64
	arguments string
}

// recentDecision is one that the other side may be about to make too.
type recentDecision struct {
	side     Side
	number   uint64
	decision *knowledge.Decision
}

// Comparison holds the decisions that only one side has made, until it is clear how they differ.
// Its memory does not grow with their number, unless they are all of one [What]. It must be closed.
type Comparison struct {
	within   time.Duration
	reporter Reporter
	// recent holds, for each identity, decisions of one side only. held counts them.
	recent  map[identity][]recentDecision
	held    int
	backlog *backlog
	// settleAt is the number of waiting identities at which the next round of pairing is due.
	settleAt int
	// reached is the time that each side has come to.
	reached       [2]time.Time
	count, shared uint64
}

// NewComparison returns a comparison that reports what differs, in time order. A decision that one
// side lost and the other gained no more than within apart has moved.
func NewComparison(within time.Duration, reporter Reporter) *Comparison {
	return &Comparison{
		within: within, reporter: reporter, settleAt: leastToSettle,
		recent: map[identity][]recentDecision{}, backlog: newBacklog(),
	}
}

// Hear returns the function that takes one side's records.
func (c *Comparison) Hear(side Side) func(knowledge.Record) error {
	return func(record knowledge.Record) error {
		c.reached[side] = record.Time
		if decision, ok := record.Decision(); ok {
			c.add(side, decision)
		}
		if c.held >= maxRecent {
			if err := c.makeRoom(); err != nil {
				return err
			}
		}
		if c.waiting() < c.settleAt {
			return nil
		}
		return c.settleOld()
	}
}

func (c *Comparison) add(side Side, d knowledge.Decision) {
	id := identity{What{d.Kind, d.Name, d.Subject, d.Series, d.State}, d.Time.UnixNano(), arguments(&d)}
	waiting := c.recent[id]
	if len(waiting) == 0 || waiting[0].side == side {
		c.count++
		c.held++
		c.recent[id] = append(waiting, recentDecision{side, c.count, &d})
		return
	}
	c.shared++
	c.held--
	if len(waiting) == 1 {
		delete(c.recent, id)
	} else {
		c.recent[id] = waiting[1:]
	}
}

func arguments(d *knowledge.Decision) string {
	byName := func(a, b knowledge.Field) int { return cmp.Compare(a.Name, b.Name) }
	with := slices.SortedFunc(slices.Values(d.With), byName)
	return d.Strategy + knowledge.Data(with).String()
}

func (c *Comparison) waiting() int { return len(c.recent) + c.backlog.identities }

// bothReached returns the time before which neither side will decide anything more.
func (c *Comparison) bothReached() time.Time { return slices.MinFunc(c.reached[:], time.Time.Compare) }

func (c *Comparison) isPast(unixNano int64) bool {
	return time.Unix(0, unixNano).Before(c.bothReached())
}

func always(int64) bool { return true }

// makeRoom moves recent decisions to the backlog. If that takes some which the other side is yet to make, the next
// round of pairing finds them shared.
func (c *Comparison) makeRoom() error {
	err := c.moveToBacklog(c.isPast)
	if err != nil || c.held < maxRecent/2 {
		return err
	}
	return c.moveToBacklog(always)
}

// moveToBacklog moves the recent decisions whose time meets a test.
func (c *Comparison) moveToBacklog(due func(unixNano int64) bool) error {
	for id, decisions := range c.recent {
		if !due(id.unixNano) {
			continue
		}
		for _, each := range decisions {
			text, err := c.reporter.Describe(each.decision)
			if err != nil {
				return err
			}
			err = c.backlog.add(each.lone(id), &Decision{id.What, each.decision.Time, each.decision.ID, text})
			if err != nil {
				return err
			}
		}
		delete(c.recent, id)
		c.held -= len(decisions)
		c.backlog.identities++
	}
	return nil
}

func (r recentDecision) lone(id identity) lone {
	var what []byte
	for _, part := range [...]string{string(id.Kind), id.Name, id.Subject, string(id.Series), string(id.State)} {
		what = fmt.Appendf(what, "%d:%s", len(part), part)
	}
	return lone{
		What: digestOf(what), Arguments: digestOf([]byte(id.arguments)),
		UnixNano: id.unixNano, Number: r.number, Side: r.side,
	}
}

// Shared counts the decisions that both sides made. It is complete after [Comparison.Finish].
func (c *Comparison) Shared() uint64 { return c.shared }

// Finish reports the rest, once both sides have ended.
func (c *Comparison) Finish() error {
	if err := c.moveToBacklog(always); err != nil {
		return err
	}
	return c.settle(always)
}

// Close releases the space in the temporary folder.
func (c *Comparison) Close() { c.backlog.close() }

// settleOld reports the differences that no later decision is likely to change.
func (c *Comparison) settleOld() error {
	if err := c.moveToBacklog(c.isPast); err != nil {
		return err
	}
	// The decisions that stay recent are too new to be reported, but may be rivals for a counterpart.
	for id, decisions := range c.recent {
		for _, each := range decisions {
			if err := c.backlog.lones.Add(each.lone(id)); err != nil {
				return needsRoom(err)
			}
		}
	}
	horizon := c.bothReached()
	for range lookAhead {
		horizon = horizon.Add(-c.within)
	}
	return c.settle(func(unixNano int64) bool { return time.Unix(0, unixNano).Before(horizon) })
}

// settle pairs off the backlog, and reports the differences whose first decision is old enough. The other
// decisions go to a new backlog.
func (c *Comparison) settle(isOld func(unixNano int64) bool) error {
	old := c.backlog
	defer old.close()
	c.backlog = newBacklog()
	settled := scratch.NewSorter(func(a, b pair) int { return inOrder(a.First, b.First) })
	defer settled.Close()

	err := old.drain(func(decisions []lone) error {
		var unsettled []lone
		for _, p := range c.pairOff(decisions) {
			if !isOld(p.First.UnixNano) {
				unsettled = append(unsettled, p.First, p.Second)
			} else if err := settled.Add(p); err != nil {
				return needsRoom(err)
			}
		}
		return c.backlog.takeOver(old, slices.DeleteFunc(unsettled, isNotStored))
	})
	if err != nil {
		return err
	}
	c.settleAt = max(leastToSettle, 2*c.waiting())
	return c.report(settled, old)
}

// isNotStored reports a decision that is still recent, or the empty half of a pair.
func isNotStored(l lone) bool { return l.Size == 0 }

// pairOff takes the decisions of one [What].
func (c *Comparison) pairOff(decisions []lone) []pair {
	var recent []lone
	for _, l := range decisions {
		if isNotStored(l) {
			recent = append(recent, l)
		}
	}
	rest, shared := dropShared(slices.DeleteFunc(decisions, isNotStored))
	c.shared += shared
	return pairAll(append(rest, recent...), c.within)
}

func (c *Comparison) report(settled *scratch.Sorter[pair], from *backlog) error {
	for p, err := range settled.Drain() {
		if err != nil {
			return needsRoom(err)
		}
		first, err := from.decision(p.First)
		if err != nil {
			return err
		}
		second, err := from.decision(p.Second)
		if err != nil {
			return err
		}
		if err := c.reporter.Print(newDifference(p.First.Side, first, second)); err != nil {
			return err
		}
	}
	return nil
}
