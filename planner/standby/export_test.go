package standby

import "github.com/mapek-project/mapek/planner"

// recounting is the strategy as if it kept no census from one round to the next.
type recounting struct{ *strategy }

// NewRecounting returns a strategy that counts all nodes in each round.
func NewRecounting() planner.Strategy { return recounting{New().(*strategy)} }

func (r recounting) Plan(round *planner.Round) error {
	for _, p := range r.pools {
		p.recount()
	}
	return r.strategy.Plan(round)
}
