package planner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// Round is the goals that have gathered for one strategy, and the means to answer them.
type Round struct {
	Now   time.Time
	Goals []*Goal
	View  *knowledge.View

	planner *Planner
	shared  *projection
	out     *knowledge.Outbox
	// ordered says that the goals are an operator's. The executor alone holds their plans to the limits.
	ordered bool
}

// projection is the cluster as it will be. The rounds of one tick share it, and the first to ask builds it.
type projection struct {
	model  *simbridge.Model
	booked *bookings
	limits *knowledge.Limits
}

// Model returns the cluster with every plan carried out that is running, or that this round commits.
func (r *Round) Model() *simbridge.Model {
	if r.shared.model == nil {
		r.shared.model, r.shared.booked = r.planner.survey(r.Now, r.ordered)
	}
	return r.shared.model
}

// IsLarge reports whether a search for each host's tasks among the other hosts is too dear to be made in vain.
func (r *Round) IsLarge() bool { return isLarge(r.View) }

func isLarge(view *knowledge.View) bool {
	const mostPairs = 300_000 // of a host and a task
	return view.HostCount()*view.TaskCount() > mostPairs
}

// GoalsOf lists the goals of one kind, in the order in which they came.
func (r *Round) GoalsOf(kind string) []*Goal {
	return slices.DeleteFunc(slices.Clone(r.Goals), func(goal *Goal) bool { return goal.Kind != kind })
}

// ReasonHostOff is why [Round.RunningHost] declines a goal about a host that is off, or soon will be.
const ReasonHostOff = "it is off, or a plan is switching it off"

// RunningHost returns the usable, running host that a goal is about, or declines it and returns nil.
func (r *Round) RunningHost(goal *Goal) *simbridge.Host {
	host := r.Model().Host(goal.Subject)
	switch {
	case host == nil:
		r.Decline(goal, "no sensor has reported such a host")
	case host.Unusable != "":
		r.Decline(goal, "it is left alone, as "+host.Unusable)
	case !host.On:
		r.Decline(goal, ReasonHostOff)
	default:
		return host
	}
	return nil
}

// WaitingTask returns the task to be placed that a goal is about, or declines it and returns nil.
func (r *Round) WaitingTask(goal *Goal) *simbridge.Task {
	task := r.Model().Task(goal.Subject)
	switch {
	case task == nil:
		r.Decline(goal, "no sensor has reported such a task")
	case task.Pinned != "":
		r.Decline(goal, task.Pinned)
	case task.Host != nil:
		r.Decline(goal, "it is on "+task.Host.Name+" already")
	default:
		return task
	}
	return nil
}

// Choose has the simulator price the candidates and "do nothing", and commits the cheapest that the
// limits allow. It reports whether that was a change. If only limits stand in the way of one, it
// postpones the goal.
func (r *Round) Choose(goal *Goal, terms simbridge.Terms, candidates ...simbridge.Candidate) (bool, error) {
	candidates, offer, err := r.price(terms, candidates)
	if err != nil {
		return false, err
	}
	best, prediction := r.settle(goal, offer, func(i int) knowledge.Obstacle { return r.LimitOn(candidates[i].Changes) })
	if best == NoCandidate {
		return false, nil
	}
	return true, r.commit(goal, candidates[best], prediction)
}

// Impose commits a candidate whatever it costs. The plan still carries its price. If a limit would
// hold it back, the goal is postponed instead, and the model stays as it was.
func (r *Round) Impose(goal *Goal, terms simbridge.Terms, candidate simbridge.Candidate) error {
	candidates, offer, err := r.price(terms, []simbridge.Candidate{candidate})
	if err != nil {
		return err
	}
	if limit := r.LimitOn(candidates[0].Changes); limit.Blocks() {
		r.Postpone(goal, limit)
		return nil
	}
	_, prediction := offer.predict()
	return r.commit(goal, candidates[0], prediction)
}

// Decline answers a goal with the reason why there is no plan.
func (r *Round) Decline(goal *Goal, reason string) { r.out.Emit(r.Now, goal.declined(r.Now, reason)) }

// price returns the candidates with their changes in a possible order, and their prices.
func (r *Round) price(terms simbridge.Terms, given []simbridge.Candidate) ([]simbridge.Candidate, Offer, error) {
	if len(given) == 0 {
		return nil, Offer{}, errors.New("there is no candidate to choose from")
	}
	candidates := slices.Clone(given)
	for i, candidate := range candidates {
		ordered, err := r.Model().Order(preparationsFirst(candidate.Changes))
		if err != nil {
			return nil, Offer{}, err
		}
		if len(ordered) == 0 {
			return nil, Offer{}, fmt.Errorf("the candidate %q changes nothing", candidate.Summary)
		}
		candidates[i].Changes = ordered
	}
	nothing, prices, err := r.Model().Compare(terms, candidates)
	return candidates, Offer{Horizon: terms.Horizon, Nothing: nothing, Candidates: prices}, err
}

// preparationsFirst lets every other change wait for the wakes and the soft cordons, if it needs to.
func preparationsFirst(changes []simbridge.Change) []simbridge.Change {
	turn := func(change simbridge.Change) int {
		switch change.Verb {
		case simbridge.PowerOn:
			return 0
		case simbridge.SoftCordon, simbridge.SoftUncordon:
			return 1
		default:
			return 2
		}
	}
	byTurn := func(a, b simbridge.Change) int { return turn(a) - turn(b) }
	if slices.IsSortedFunc(changes, byTurn) {
		return changes
	}
	return slices.SortedStableFunc(slices.Values(changes), byTurn)
}

// commit emits the plan for a candidate, and counts it in the model.
func (r *Round) commit(goal *Goal, candidate simbridge.Candidate, prediction *knowledge.Prediction) error {
	plan := goal.planned(r.Now, make([]knowledge.Step, 0, len(candidate.Changes)), prediction)
	booked := r.shared.booked
	writer := stepWriter{view: r.View, plan: plan, booked: booked, placement: r.View.Placement()}
	for _, change := range candidate.Changes {
		writer.write(change)
		if err := r.Model().Apply(change); err != nil {
			return err
		}
	}
	if len(r.View.Safety().Budgets) > 0 {
		writer.shrinkAfterWakes()
	}
	plan.Steps = withCordons(r.View, plan.Steps)
	// A later step that needs a woken host must wait for its uncordon too.
	for _, step := range plan.Steps {
		if step.Do == knowledge.DoUncordon && booked.power[step.Subject] == step.After[0] {
			booked.power[step.Subject] = step.ID
		}
	}
	r.emit(plan)
	return nil
}
