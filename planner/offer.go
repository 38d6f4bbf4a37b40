package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Offer is the ways to answer a goal, for a kind of work that [simbridge.Model] does not describe.
// All are priced over the same horizon, by that work's own model.
type Offer struct {
	Horizon knowledge.Seconds
	// Unit names what the prices count, such as "EUR", if that is not joules. Make them with
	// [knowledge.PriceOf]. The lowest wins, and none counts toward the energy that was saved.
	Unit string
	// Nothing is the price of leaving things as they are. It wins a tie.
	Nothing knowledge.Price
	// Candidates are the prices of the other ways. Of two that cost the same, the first wins.
	Candidates []knowledge.Price
	// Summary, if set, words a candidate. It is called only if a plan is to show the prices.
	Summary func(candidate int) string
	// ImposedBy names a published method that has chosen the first candidate, which then wins at any price.
	ImposedBy string
	// Steps returns the steps of a candidate. It is called for the one that wins, and for any
	// cheaper one that a limit then rules out.
	Steps func(candidate int) []knowledge.Step
	// StopOnFailure is for a strategy that will plan again if a step fails: see [knowledge.Plan].
	StopOnFailure bool
	// Quiet leaves the goal unanswered if doing nothing wins, for one that is looked at often.
	Quiet bool
	// WithinLimits says that the strategy has fitted the steps to the limits itself, so they need no check.
	WithinLimits bool
}

// NoCandidate is what [Round.Offer] returns when doing nothing wins.
const NoCandidate = -1

// Offer commits the cheapest candidate that the limits allow, and returns its index. The plan records
// the runners-up. If doing nothing is as cheap, it declines the goal, and if only limits stand in the
// way, it postpones it.
func (r *Round) Offer(goal *Goal, offer Offer) (int, error) {
	if len(offer.Candidates) == 0 {
		return NoCandidate, nil
	}
	if err := offer.checkAmounts(); err != nil {
		return NoCandidate, err
	}
	var steps []knowledge.Step
	best, prediction := r.settle(goal, offer, func(candidate int) knowledge.Obstacle {
		steps = offer.Steps(candidate)
		if offer.WithinLimits {
			return knowledge.Obstacle{}
		}
		return r.limitOnSteps(steps)
	})
	if best == NoCandidate {
		return NoCandidate, nil
	}
	return best, r.commitSteps(goal, steps, prediction, offer.StopOnFailure)
}

// settle returns the cheapest candidate that beats doing nothing and meets no limit, which is the
// last that it has asked about. If there is none, it answers the goal.
func (r *Round) settle(goal *Goal, offer Offer, limitOn func(int) knowledge.Obstacle) (int, *knowledge.Prediction) {
	if !offer.acts() && offer.Quiet {
		return NoCandidate, nil
	}
	offer.fillSummaries()
	if !offer.acts() {
		_, prediction := offer.predict()
		r.doNothing(goal, prediction)
		return NoCandidate, nil
	}
	var first knowledge.Obstacle
	left := make([]int, len(offer.Candidates))
	for i := range left {
		left[i] = i
	}
	for offer.acts() {
		best, prediction := offer.predict()
		limit := limitOn(left[best])
		if !limit.Blocks() {
			return left[best], prediction
		}
		first = cmp.Or(first, limit)
		if offer.ImposedBy != "" {
			break // no other choice would be the published method's
		}
		left = slices.Delete(left, best, best+1)
		offer.Candidates = slices.Delete(slices.Clone(offer.Candidates), best, best+1)
	}
	r.Postpone(goal, first)
	return NoCandidate, nil
}

// checkAmounts refuses a price in a program's own unit that the log could not hold.
func (o *Offer) checkAmounts() error {
	if o.Unit == "" {
		return nil
	}
	for _, price := range append([]knowledge.Price{o.Nothing}, o.Candidates...) {
		if !knowledge.Number(price.Amount()).Known() {
			return fmt.Errorf("the price of %q is %v %s, which is not finite", price.Summary, price.Amount(), o.Unit)
		}
	}
	return nil
}

// acts reports whether a candidate wins against doing nothing.
func (o *Offer) acts() bool {
	beatsNothing := func(price knowledge.Price) bool { return price.Cost < o.Nothing.Cost }
	return o.ImposedBy != "" || slices.ContainsFunc(o.Candidates, beatsNothing)
}

func (o *Offer) fillSummaries() {
	if o.Summary == nil {
		return
	}
	for i := range o.Candidates {
		o.Candidates[i].Summary = o.Summary(i)
	}
}

// predict returns the best candidate, and the prediction in which it is chosen.
func (o *Offer) predict() (int, *knowledge.Prediction) {
	if o.ImposedBy == "" {
		best, prediction := rank(o.Horizon, o.Nothing, o.Candidates)
		prediction.Unit = o.Unit
		return best, prediction
	}
	others := slices.SortedStableFunc(slices.Values(o.Candidates[1:]), byCost)
	return 0, &knowledge.Prediction{
		Horizon: o.Horizon, Chosen: o.Candidates[0], Nothing: o.Nothing, ImposedBy: o.ImposedBy, Unit: o.Unit,
		RunnersUp: others[:min(len(others), maxRunnersUp)],
	}
}

func byCost(a, b knowledge.Price) int { return cmp.Compare(a.Cost, b.Cost) }

// maxRunnersUp bounds the losing candidates that a plan records.
const maxRunnersUp = 3

// rank returns the index of the cheapest of some prices, and the prediction in which it is chosen.
func rank(horizon knowledge.Seconds, nothing knowledge.Price, prices []knowledge.Price) (int, *knowledge.Prediction) {
	sorted := slices.Clone(prices)
	slices.SortStableFunc(sorted, byCost)
	best := slices.IndexFunc(prices, func(price knowledge.Price) bool {
		return cmp.Compare(price.Cost, sorted[0].Cost) == 0
	})
	runnersUp := sorted[1:min(len(sorted), 1+maxRunnersUp)]
	return best, &knowledge.Prediction{Horizon: horizon, Chosen: sorted[0], Nothing: nothing, RunnersUp: runnersUp}
}

// doNothing declines a goal whose best candidate has lost to doing nothing, and shows the prices.
func (r *Round) doNothing(goal *Goal, prediction *knowledge.Prediction) {
	plan := goal.declined(r.Now, "doing nothing is cheaper than to "+prediction.Chosen.Summary)
	prediction.RunnersUp = slices.Insert(prediction.RunnersUp, 0, prediction.Chosen)
	prediction.Chosen = prediction.Nothing
	plan.Prediction = prediction
	r.out.Emit(r.Now, plan)
}

// StepID returns the id of a step in the goal's next plan, for the After of later steps.
func (r *Round) StepID(goal *Goal, index int) knowledge.ID { return stepID(goal.nextID(r.Now), index) }

// Commit answers a goal with steps, whatever they cost. The prediction may be nil.
// It writes each step's id into the given list. If a limit would hold one back, it postpones the goal instead.
func (r *Round) Commit(goal *Goal, steps []knowledge.Step, prediction *knowledge.Prediction) error {
	if limit := r.limitOnSteps(steps); limit.Blocks() {
		r.Postpone(goal, limit)
		return nil
	}
	return r.commitSteps(goal, steps, prediction, false)
}

func (r *Round) commitSteps(goal *Goal, steps []knowledge.Step, prediction *knowledge.Prediction, stop bool) error {
	if len(steps) == 0 {
		return fmt.Errorf("the plan for %s has no steps", goal.Subject)
	}
	plan := goal.planned(r.Now, steps, prediction)
	plan.StopOnFailure = stop
	for i := range steps {
		steps[i].ID = stepID(plan.ID, i)
	}
	plan.Steps = withCordons(r.View, steps)
	r.shared.model = nil // the next model must count these steps
	r.emit(plan)
	return nil
}
