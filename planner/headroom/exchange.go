package headroom

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

const (
	// lasting is how many horizons an exchange pays for: a task stays volatile longer than it stays busy.
	lasting = 4
	// maxReturns bounds the tasks that come back for one.
	maxReturns = 4
)

// exchange trades tasks between a host and a partner. Deviations add in squares, so volatile tasks
// need less room in all when they share a host, and steady ones can then fill theirs.
func (p *packer) exchange(host *node) []simbridge.Candidate {
	if len(host.Tasks) == 0 {
		return nil
	}
	var best []simbridge.Candidate
	var most knowledge.Watts
	for range maxPartners {
		partner := p.nextHost()
		// Where no demand is at risk there is no room to win, only the kinks of a power curve.
		if partner == host || !partner.On || p.risk(host)+p.risk(partner) < p.movePrice()/lasting {
			continue
		}
		calm, wild := host, partner
		if calm.Demand.Variance > wild.Demand.Variance {
			calm, wild = wild, calm
		}
		var gain knowledge.Watts
		changes := p.try(func() { gain = p.trade(calm, wild) })
		if gain > most {
			most, best = gain, []simbridge.Candidate{{Summary: "exchange tasks between " + host.Name + " and " + partner.Name, Changes: changes, Horizons: lasting}}
		}
	}
	return best
}

// trade sends the calm host's most misplaced task to the wild one, takes back what then pays, and
// returns the gain beyond the price of the moves.
func (p *packer) trade(calm, wild *node) (gain knowledge.Watts) {
	usual := min(volatility(calm.Demand), volatility(wild.Demand))
	var misplaced *simbridge.Task
	var most float64
	for _, task := range calm.Tasks {
		if excess := task.Demand.Variance - usual*float64(task.Demand.Mean); excess > most && wild.Admits(task) == nil {
			misplaced, most = task, excess
		}
	}
	if misplaced == nil {
		return 0
	}
	price := p.movePrice() / lasting
	gain = p.relief(calm, p.cost(calm, calm.Demand), misplaced) - p.burden(wild, p.cost(wild, wild.Demand), misplaced) - price
	p.put(misplaced, wild)
	back := p.searchAmong([]*node{calm})
	for range maxReturns {
		task, _, more := back.bestMove(wild, price)
		if task == nil {
			break
		}
		back.assign(task, 0)
		gain += more - price
	}
	return gain
}
