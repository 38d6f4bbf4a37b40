package headroom

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// maxReliefMoves bounds the moves of one candidate.
const maxReliefMoves = 32

func (p *packer) hottestHostFirst(goal *planner.Goal) float64 {
	if host := p.Model.Host(goal.Subject); host != nil {
		return -float64(host.Rate(host.Outlook).Unserved)
	}
	return 0
}

// relieve weighs spreading a host's work over running hosts against taking another into use.
func (p *packer) relieve(goal *planner.Goal) error {
	host := p.runningHost(goal)
	if host == nil {
		return nil
	}
	var candidates []simbridge.Candidate
	targets := p.targets()
	if moves := p.Model.Try(func() { p.shift([]*simbridge.Host{host}, targets) }); len(moves) > 0 {
		candidates = append(candidates, simbridge.Candidate{Summary: "move " + tasks(len(moves)) + " off " + host.Name, Changes: moves})
	}
	if p.slack(host, host.Outlook) < 0 {
		// A fresh host rarely pays for one neighbour, so it takes from all that are short of room.
		crowded := slices.DeleteFunc(slices.Clone(p.occupied), func(h *simbridge.Host) bool { return p.slack(h, h.Outlook) >= 0 })
		crowded = append(crowded[:min(len(crowded), maxTargets)], host)
		for _, spare := range p.spares(func(*simbridge.Host) bool { return true }) {
			moved := 0
			changes := p.Model.Try(func() {
				p.open(spare)
				moved = p.shift(crowded, []*simbridge.Host{spare})
			})
			if moved > 0 {
				summary := fmt.Sprintf("take %s into use for %s", spare.Name, tasks(moved))
				candidates = append(candidates, simbridge.Candidate{Summary: summary, Changes: changes})
			}
		}
	}
	if len(candidates) == 0 {
		p.Decline(goal, "no move would gain more than it costs")
		return nil
	}
	return p.choose(goal, candidates)
}

// shift makes the best move from the sources to the targets, for as long as one pays.
func (p *packer) shift(sources, targets []*simbridge.Host) (moves int) {
	for ; moves < maxReliefMoves; moves++ {
		var best simbridge.Change
		most := knowledge.Watts(p.terms.Move) / knowledge.Watts(p.terms.Horizon)
		for _, source := range sources {
			for _, task := range source.Tasks {
				// No target takes a task for less than nothing, so most tasks need no search.
				if relief := -p.added(source, source.Without(task)); relief > most {
					if target, cost := p.cheapest(task, targets); relief-cost > most {
						best, most = simbridge.Change{Task: task, Host: target}, relief-cost
					}
				}
			}
		}
		if best.Task == nil {
			break
		}
		p.apply(simbridge.Put, best.Host, best.Task)
	}
	return moves
}

func tasks(n int) string {
	if n == 1 {
		return "1 task"
	}
	return fmt.Sprintf("%d tasks", n)
}
