package console

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

const (
	// maxRemark bounds who and why, which are repeated in the reason of every step that they hold.
	maxRemark = 1000
	// obeyWait lets whoever gave an order see its effect in the next status.
	obeyWait = time.Second
)

// Receipt says that a command is in the log.
type Receipt struct {
	knowledge.Command
	Mode knowledge.Mode `json:"mode"`
	// Waking are the hosts that wake_all found asleep.
	Waking []string `json:"waking,omitempty"`
}

// Command logs an order. Its plan may be any unique start of an id.
func (c *Console) Command(ctx context.Context, command knowledge.Command) (*Receipt, error) {
	receipt := &Receipt{Command: command}
	var err error
	c.live.Inspect(func(view *knowledge.View) { err = receipt.complete(view) })
	if err != nil {
		return nil, err
	}
	if err := c.live.Command(ctx, receipt.Command); err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, obeyWait)
	defer cancel()
	_ = c.live.Settle(patience) // a busy loop is never at rest, and obeys all the same
	c.glances.forget()
	return receipt, nil
}

func (r *Receipt) complete(view *knowledge.View) (err error) {
	r.Mode = modeOf(view)
	switch takesPlan := r.Order == knowledge.OrderApprove || r.Order == knowledge.OrderReject; {
	case len(r.By) > maxRemark || len(r.Reason) > maxRemark:
		return refusal{fmt.Errorf("by and reason may each have at most %d bytes", maxRemark), loop.ErrInvalid}
	case takesPlan != (r.Plan != ""):
		return refusal{errors.New("approve and reject need a plan, and no other order takes one"), loop.ErrInvalid}
	case takesPlan:
		r.Plan, err = awaitingPlan(view, string(r.Plan))
		return err
	case r.Order == knowledge.OrderWakeAll:
		r.Waking = asleep(view)
	}
	if err := executor.Check(view, r.Command, time.Now()); err != nil {
		return refusal{err, loop.ErrInvalid}
	}
	return nil
}

func awaitingPlan(view *knowledge.View, prefix string) (knowledge.ID, error) {
	var awaiting []string
	running := false
	for plan := range view.Plans() {
		if fits := strings.HasPrefix(string(plan.ID), strings.ToLower(prefix)); fits && view.Awaits(plan.ID) {
			awaiting = append(awaiting, string(plan.ID))
		} else if fits {
			running = true
		}
	}
	switch {
	case len(awaiting) == 1:
		return knowledge.ID(awaiting[0]), nil
	case len(awaiting) > 1:
		return "", refusal{fmt.Errorf("%d plans that start with %q await approval, such as %s and %s: give more of the id",
			len(awaiting), prefix, awaiting[0], awaiting[1]), ErrConflict}
	case running:
		return "", refusal{fmt.Errorf("plan %q is already under way, and %w", prefix, executor.ErrNotAwaiting), ErrConflict}
	default:
		return "", refusal{fmt.Errorf("no plan that starts with %.40q awaits approval; `mapek explain` says what became of one that did", prefix), ErrNotFound}
	}
}
