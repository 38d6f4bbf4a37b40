package console

import (
	"context"
	"errors"
	"fmt"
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

// OrderRequest is an order as an operator words it. Its plan may be any unique start of an id, and its
// hosts may be patterns.
type OrderRequest struct {
	knowledge.Command
	// Labels must all be on a host for the order to apply to it.
	Labels map[string]string `json:"labels,omitempty"`
	// DryRun has the order checked, and not logged.
	DryRun bool `json:"dry_run,omitempty"`
}

// Order finds the exact plan or hosts of an order, checks it, and logs it. An order that is refused
// for one host is logged for none.
func (c *Console) Order(ctx context.Context, request OrderRequest) (*Receipt, error) {
	if err := request.validate(); err != nil {
		return nil, refusal{err, loop.ErrInvalid}
	}
	receipt, err := c.prepare(request)
	if late, isLate := errors.AsType[*notAwaitingError](err); isLate {
		c.journal.whenWhole(ctx, c.live, func() { late.fate = c.journal.fateOf(late.prefix) })
	}
	if err != nil {
		return nil, err
	}
	if receipt.DryRun {
		return receipt, nil
	}
	if err := c.live.Command(ctx, receipt.Command); err != nil {
		c.dropClaim(receipt.Plan)
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, obeyWait)
	defer cancel()
	_ = c.live.Settle(patience) // a busy loop is never at rest, and obeys all the same
	c.glances.forget()
	if receipt.Order.IsForHosts() {
		receipt.Orders = receipt.Select(c.HostOrders(receipt.Time).Orders)
	}
	return receipt, nil
}

// validate finds what is wrong with a request's wording. [executor.Check] sees only the exact command.
func (r OrderRequest) validate() error {
	takesPlan := r.Order == knowledge.OrderApprove || r.Order == knowledge.OrderReject
	picksHosts := len(r.Hosts)+len(r.Labels) > 0
	switch {
	case len(r.By) > maxRemark || len(r.Reason) > maxRemark:
		return fmt.Errorf("by and reason may each have at most %d bytes", maxRemark)
	case takesPlan != (r.Plan != ""):
		return errors.New("approve and reject need a plan, and no other order takes one")
	case r.Host != "":
		return errors.New(`name hosts in the list "hosts"`)
	case r.Order.IsForHosts() && !picksHosts:
		return fmt.Errorf("%s needs hosts or labels", r.Order)
	case !r.Order.IsForHosts() && picksHosts:
		return errors.New("only wake, sleep, hold, drain, release and power_test take hosts or labels")
	default:
		return nil
	}
}

// prepare makes the exact command of a request, and checks it against the present.
func (c *Console) prepare(request OrderRequest) (*Receipt, error) {
	receipt := &Receipt{Command: request.Command, DryRun: request.DryRun, Time: c.now()}
	receipt.Soft = request.Order == knowledge.OrderWakeAll && !errors.Is(c.live.LogTrouble(), loop.ErrDamaged)
	var err error
	if request.Order.IsForHosts() {
		receipt.Hosts, err = pickHosts(c.knownHosts(), request.Hosts, request.Labels)
		if err != nil {
			return nil, err
		}
	}
	c.live.Inspect(func(view *knowledge.View) { err = c.complete(receipt, view) })
	return receipt, err
}

func (c *Console) complete(receipt *Receipt, view *knowledge.View) (err error) {
	receipt.Mode = modeOf(view)
	if receipt.Plan != "" {
		receipt.Plan, err = awaitingPlan(view, string(receipt.Plan))
		if err != nil {
			return err
		}
	}
	if receipt.Order == knowledge.OrderWakeAll {
		receipt.addSleepers(view)
	}
	err = executor.Check(view, receipt.Command, receipt.Time)
	switch {
	case err == nil && receipt.Plan != "":
		return c.claim(receipt)
	case err == nil:
		return nil
	case errors.Is(err, executor.ErrNoHost):
		return refusal{err, ErrNotFound}
	case errors.Is(err, executor.ErrImpossible):
		return refusal{err, ErrConflict}
	default:
		return refusal{err, loop.ErrInvalid}
	}
}
