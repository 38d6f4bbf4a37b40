package headroom

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// Searches are bounded by counting.
const (
	maxSearches   = 1000 // hosts searched in a round, those most at risk first
	maxMoves      = 64   // in one candidate
	maxRecipients = 8    // for a host that is not in great need
	maxPartners   = 3    // tried for an exchange
	maxSpareKinds = 3
	maxExpansions = 32 // hosts taken into use for one other
)

func (p *packer) relieveAll() error {
	goals := p.hostGoals(goalRelieve, func(n *node) float64 { return -float64(p.risk(n)) })
	if len(goals) == 0 {
		return nil
	}
	p.listTargets()
	mayWake := true // until waking has once lost, since the next hosts need it less
	for i, goal := range goals {
		if i >= maxSearches {
			p.Decline(goal.Goal, fmt.Sprintf("%d hosts are more at risk, and a round looks at no more", maxSearches))
			continue
		}
		used := len(p.used)
		candidates := slices.Concat(p.spread(goal.host), p.exchange(goal.host))
		if mayWake {
			candidates = append(candidates, p.expand(goal.host)...)
		}
		if err := p.chooseForHost(goal, candidates, "no change would gain more than it costs"); err != nil {
			return err
		}
		if err := p.expandFurther(goal, used); err != nil {
			return err
		}
		mayWake = mayWake && (len(p.used) > used || p.risk(goal.host) > goal.host.idle/4)
	}
	return nil
}

// expandFurther goes on taking hosts into use, if that has just paid, for one that is still
// overloaded. After a jump in demand, a host may need many.
func (p *packer) expandFurther(goal hostGoal, usedBefore int) error {
	used := usedBefore
	for len(p.used) > used && used < usedBefore+maxExpansions && goal.host.Demand.Mean > goal.host.capacity {
		used = len(p.used)
		candidates := p.expand(goal.host)
		if len(candidates) == 0 {
			break
		}
		if err := p.chooseForHost(goal, candidates, ""); err != nil {
			return err
		}
	}
	return nil
}

// bestMove returns the task of a host that gains most by going to one of a search's hosts.
func (s *search) bestMove(from *node, atLeast knowledge.Watts) (best *simbridge.Task, to int, gain knowledge.Watts) {
	now := s.cost(from, from.Demand)
	gain = atLeast
	for _, task := range from.Tasks {
		if task.Pinned != "" {
			continue
		}
		// No host takes a task for less than nothing, so many tasks need no search.
		saved := s.savedCost(from, now, task)
		if saved <= gain {
			continue
		}
		if target, added := s.cheapest(task); saved-added > gain {
			best, to, gain = task, target, saved-added
		}
	}
	return best, to, gain
}

// spread moves tasks to the running hosts with the most room, for as long as that pays.
func (p *packer) spread(from *node) []simbridge.Candidate {
	from.searched = true
	p.searches++
	recipients := p.targets.hosts
	if len(recipients) > 2*maxRecipients && !anyConstrained(from.Tasks) && p.risk(from) < from.idle/2 {
		recipients = p.roomiest(recipients, maxRecipients)
	}
	s := p.searchAmong(recipients)
	moves := 0
	changes := p.try(func() {
		for ; moves < maxMoves; moves++ {
			task, to, _ := s.bestMove(from, p.movePrice())
			if task == nil {
				return
			}
			s.assign(task, to)
		}
	})
	if moves == 0 {
		return nil
	}
	return []simbridge.Candidate{{Summary: "move " + tasks(moves) + " off " + from.Name, Changes: changes}}
}

// roomiest returns the few hosts with the most room, roomiest first.
func (p *packer) roomiest(hosts []*node, count int) []*node {
	best, rooms := make([]*node, 0, count+1), make([]float64, 0, count+1)
	for _, n := range hosts {
		room := p.room(n)
		if len(best) == count && room < rooms[count-1] {
			continue
		}
		at, _ := slices.BinarySearchFunc(rooms, room, func(a, b float64) int { return cmp.Compare(b, a) })
		if at < count {
			kept := min(len(best)+1, count)
			best = slices.Insert(best, at, n)[:kept]
			rooms = slices.Insert(rooms, at, room)[:kept]
		}
	}
	return best
}

// expand takes another host into use. That rarely pays for one neighbour, so it takes from all
// that are short of room.
func (p *packer) expand(from *node) (candidates []simbridge.Candidate) {
	crowded := p.crowded(from)
	var atStake knowledge.Watts
	for _, n := range crowded {
		atStake += p.terms.Weigh(simbridge.Rate{Unserved: n.Rate(n.At(n.top)).Unserved})
	}
	takesOne := func(n *node) bool {
		admitted := func(task *simbridge.Task) bool { return n.Admits(task) == nil }
		return (n.On || atStake > n.idle) && slices.ContainsFunc(from.Tasks, admitted)
	}
	if atStake <= p.movePrice() {
		return nil
	}
	for _, spare := range p.spares(maxSpareKinds, anyConstrained(from.Tasks), takesOne) {
		moves := 0
		changes := p.try(func() {
			p.open(spare)
			moves = p.drawFrom(slices.Clone(crowded), p.searchAmong([]*node{spare}))
		})
		if moves > 0 {
			summary := "take " + spare.Name + " into use for " + tasks(moves)
			candidates = append(candidates, simbridge.Candidate{Summary: summary, Changes: changes})
		}
	}
	return candidates
}

// crowded returns a host, and others that are past their margin.
func (p *packer) crowded(first *node) []*node {
	crowded := []*node{first}
	for range min(len(p.used), 4*maxTargets) {
		n := p.nextHost()
		if n != first && n.On && len(crowded) < maxTargets && p.slack(n, n.Demand) < 0 {
			crowded = append(crowded, n)
		}
	}
	return crowded
}

// nextHost takes the hosts in use in turn, from round to round.
func (p *packer) nextHost() *node {
	p.Turn++
	return p.used[p.Turn%len(p.used)]
}

// drawFrom keeps moving a task off whichever source is most at risk, for as long as that pays.
// It stops short of overloading the new host, since another can be taken into use.
func (p *packer) drawFrom(sources []*node, to *search) (moves int) {
	fits := func(task *simbridge.Task, n *node) bool {
		return moves == 0 || n.Demand.Plus(task.Demand).Mean <= n.capacity
	}
	for moves < maxMoves && len(sources) > 0 {
		hottest := slices.MaxFunc(sources, func(a, b *node) int { return cmp.Compare(p.risk(a), p.risk(b)) })
		task, index, _ := to.bestMove(hottest, p.movePrice())
		if task != nil && fits(task, to.hosts[index]) {
			to.assign(task, index)
			moves++
		} else {
			sources = slices.DeleteFunc(sources, func(n *node) bool { return n == hottest })
		}
	}
	return moves
}
