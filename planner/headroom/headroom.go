// Package headroom is the default strategy for tasks that can move.
//
// It packs tasks onto the most efficient hosts, leaving each the room that its own tasks' ups and
// downs need. Unmet demand has a price in joules, so moving, waking and switching off are all
// settled by one comparison: the simulated cost.
package headroom

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// The goals that a plan rule can give the strategy.
const (
	goalPlace   = "place"   // find a waiting task a host
	goalRelieve = "relieve" // take work off a host
	goalEmpty   = "empty"   // move everything off a host, and switch it off
)

// Strategy implements [planner.Strategy].
type Strategy struct{}

// New returns the strategy.
func New() planner.Strategy { return &Strategy{} }

// Check implements [planner.Strategy].
func (*Strategy) Check(goal string, settings knowledge.Data) error {
	if goal != goalPlace && goal != goalRelieve && goal != goalEmpty {
		return fmt.Errorf("no goal %q (try %s, %s or %s)", goal, goalPlace, goalRelieve, goalEmpty)
	}
	if len(settings) > 0 {
		return fmt.Errorf("no setting %q", settings[0].Name)
	}
	return nil
}

// Plan implements [planner.Strategy]. Service comes before savings: it places, then relieves,
// and only then empties hosts into whatever room is left.
func (s *Strategy) Plan(round *planner.Round) error {
	p := newPacker(round, 0.01)
	for _, phase := range []struct {
		kind   string
		rank   func(*planner.Goal) float64
		answer func(*planner.Goal) error
	}{
		{goalPlace, p.largestTaskFirst, p.place},
		{goalRelieve, p.hottestHostFirst, p.relieve},
		{goalEmpty, p.mostWastefulHostFirst, p.empty},
	} {
		for _, goal := range ranked(round.Goals, phase.kind, phase.rank) {
			if err := phase.answer(goal); err != nil {
				return err
			}
		}
	}
	return nil
}

// ranked returns the goals of one kind, lowest rank first, in the order given on ties.
func ranked(all []*planner.Goal, kind string, rank func(*planner.Goal) float64) []*planner.Goal {
	ranks := map[*planner.Goal]float64{}
	var goals []*planner.Goal
	for _, goal := range all {
		if goal.Kind == kind {
			goals, ranks[goal] = append(goals, goal), rank(goal)
		}
	}
	slices.SortStableFunc(goals, func(a, b *planner.Goal) int { return cmp.Compare(ranks[a], ranks[b]) })
	return goals
}

// runningHost returns the host that a goal is about, or declines the goal and returns nil.
func (p *packer) runningHost(goal *planner.Goal) *simbridge.Host {
	switch host := p.Model.Host(goal.Subject); {
	case host == nil:
		p.Decline(goal, "no sensor has reported such a host")
	case host.Unusable != "":
		p.Decline(goal, "it is left alone, as "+host.Unusable)
	case !host.On:
		p.Decline(goal, "it is off, or a plan is switching it off")
	default:
		return host
	}
	return nil
}
