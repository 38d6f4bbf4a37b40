package rivals

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// FirstFit returns the strategy that gives each task the first host with room for its whole
// reservation, switches empty hosts off, and never moves anything.
func FirstFit() planner.Strategy { return firstFit{} }

type firstFit struct{}

func (firstFit) Check(goal string, settings knowledge.Data) error {
	return check(goal, settings, goalPlace, goalSleep)
}

func (firstFit) Plan(round *planner.Round) error {
	if falseAlarm(round) {
		return nil
	}
	p := newPacking(round, func(task *simbridge.Task) knowledge.MIPS { return task.MIPS })
	pick := func(it *item) *bin { return p.cheapest(p.bins, it, needsBoot) }
	if err := each(round, goalPlace, func(goal *planner.Goal) error { return p.place(goal, pick) }); err != nil {
		return err
	}
	return each(round, goalSleep, p.sleep)
}

// needsBoot is the cost that ranks all running hosts alike, and before any that is off.
func needsBoot(b *bin, _ *item) float64 {
	if b.On {
		return 0
	}
	return 1
}
