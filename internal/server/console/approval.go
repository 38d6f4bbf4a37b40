package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// notAwaitingError says that no plan whose id starts with a prefix awaits approval.
type notAwaitingError struct {
	prefix string
	// running says that such a plan is under way.
	running bool
	// fate says what ended its wait, if that is known.
	fate string
}

func (e *notAwaitingError) Error() string {
	switch {
	case e.running:
		fate := cmp.Or(e.fate, "it is not waiting for approval")
		return fmt.Sprintf("plan %q is already under way: %s", e.prefix, fate)
	case e.fate != "":
		return fmt.Sprintf("plan %q no longer awaits approval: %s", e.prefix, e.fate)
	default:
		const advice = "`mapek explain` says what became of one that did"
		return fmt.Sprintf("no plan that starts with %.40q awaits approval; %s", e.prefix, advice)
	}
}

func (e *notAwaitingError) Is(target error) bool {
	if e.running {
		return target == ErrConflict
	}
	return target == ErrNotFound
}

// awaitingPlan returns the one plan that awaits approval, and whose id starts with a prefix.
func awaitingPlan(view *knowledge.View, prefix string) (knowledge.ID, error) {
	var awaiting []knowledge.ID
	running := false
	for plan := range view.Plans() {
		switch {
		case !timeline.StartsWith(plan.ID, prefix):
		case view.Awaits(plan.ID):
			awaiting = append(awaiting, plan.ID)
		default:
			running = true
		}
	}
	switch {
	case len(awaiting) == 1:
		return awaiting[0], nil
	case len(awaiting) > 1:
		const several = "%d plans that start with %q await approval, such as %s and %s: give more of the id"
		return "", refusal{fmt.Errorf(several, len(awaiting), prefix, awaiting[0], awaiting[1]), ErrConflict}
	default:
		return "", &notAwaitingError{prefix: prefix, running: running}
	}
}

// claim is an answer to a plan that the executor has yet to follow. Until it has, the knowledge base
// shows the plan as awaiting, and would let a second answer pass for the one that counts.
type claim struct {
	command knowledge.Command
	time    time.Time
}

// claim reserves a plan for the answer in a receipt, unless another has come first. The caller holds the view,
// so the executor's reply cannot be heard before the claim is made.
func (c *Console) claim(receipt *Receipt) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if first, taken := c.claims[receipt.Plan]; taken {
		return refusal{fmt.Errorf("plan %s no longer awaits approval: %s",
			timeline.ShortID(receipt.Plan), answerText(&first.command, first.time)), ErrConflict}
	}
	if !receipt.DryRun {
		c.claims[receipt.Plan] = claim{receipt.Command, receipt.Time}
	}
	return nil
}

// dropClaim follows an answer that could not be logged.
func (c *Console) dropClaim(plan knowledge.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.claims, plan)
}

// endClaim follows a plan's change of state. The caller holds the console's lock.
func (c *Console) endClaim(plan knowledge.Decision) {
	if plan.State != knowledge.Planned && plan.State != knowledge.Awaiting {
		delete(c.claims, plan.ID)
	}
}

func answerText(answer *knowledge.Command, at time.Time) string {
	text := "it was rejected"
	if answer.Order == knowledge.OrderApprove {
		text = "it was approved"
	}
	if answer.By != "" {
		text += " by " + answer.By
	}
	return text + " at " + clock(at) + because(answer.Reason)
}

// fateOf says what ended the wait of the one plan whose id starts with a prefix. It is empty if that is not known.
func (j *journal) fateOf(prefix string) string {
	var waited []*entry
	for id, plan := range j.shelves[Plans].byID {
		if timeline.StartsWith(id, prefix) && slices.ContainsFunc(plan.changes, isAwaiting) {
			waited = append(waited, plan)
		}
	}
	if len(waited) != 1 {
		return ""
	}
	plan := waited[0]
	if plan.answer != nil {
		return answerText(plan.answer.Command, plan.answer.Time)
	}
	last := plan.latest()
	return fmt.Sprintf("nobody answered it, and it is %s since %s%s", last.State, clock(last.Time), because(last.Reason))
}

func isAwaiting(plan knowledge.Decision) bool { return plan.State == knowledge.Awaiting }

// noteApproval keeps, with a plan, the order that first answered its latest wait for approval.
func (j *journal) noteApproval(change knowledge.Decision) {
	if plan, known := j.shelves[Plans].get(change.ID); known && isAwaiting(change) {
		plan.answer = nil
	}
	if change.Kind != knowledge.KindOrder {
		return
	}
	plan, known := j.shelves[Plans].get(change.Command.Plan)
	if known && plan.answer == nil && isAwaiting(plan.latest()) {
		answer := change
		plan.answer = &answer
	}
}
