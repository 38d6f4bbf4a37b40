package inventory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// powerOff is the whole way from the executor's power_off to the cut, with each guard in its order.
func (d dispatcher) powerOff(ctx context.Context, action *knowledge.Action) error {
	inv, host := d.inventory, action.Subject
	if inv.surveyor != nil && !inv.surveyorMember.Schedules() && action.Attempt == 1 {
		inv.markCertain(host) // it has had no cordon, and the executor holds back a host that is in doubt
	}

	// 1. The host is on wake-all's list, so that it can be woken even if the loop and its log are lost.
	markSent, err := inv.sleepList.Add(action)
	if err != nil {
		return fmt.Errorf("not sent, since the list of sleeping hosts cannot be written: %w", err)
	}

	// 2. Nobody has ordered wake-all. That leaves its order and then reads the list, so one side
	// always sees the other. The order's file comes first here, since it goes once the log has the order.
	// An operator may still have a host switched off in the pause that follows.
	if inv.sleepList.OrderWaiting() || inv.sleepList.OrderLogged() && !inv.isOrderedOff(ctx, host) {
		return connector.Permanent(errWakeAll)
	}

	// 3. Something can wake the host again, and something can switch it off.
	if inv.unserved(knowledge.DoPowerOn, host) {
		return connector.Refuse("no connector that lists power_on serves the host %.200q, "+
			"so it could not be woken", host)
	}
	device, err := d.target(action)
	if err != nil {
		return err
	}

	// 4. The scheduler, or the host itself, says that the node has no work and can get none.
	clearance, err := inv.preparePowerOff(ctx, host)
	if err != nil {
		return err
	}

	// 5. The host is asked to shut down. It is in doubt from before the call, since the executor may
	// give up before the answer.
	_, wasCertain := inv.certain.LoadAndDelete(host)
	err = device.Dispatch(ctx, action)

	// 6. If it ignores that, and the config allows it, its power is cut.
	if stillOn, ok := errors.AsType[connector.StillOnError](err); ok {
		err = inv.hardOff(ctx, device, host, stillOn)
	}

	// 7. The doubt, the scheduler's marks and the list are brought up to date.
	if err == nil || wasCertain && errors.Is(err, connector.ErrUnsent) {
		inv.markCertain(host)
	}
	inv.finishPowerOff(ctx, clearance, err)
	if err == nil {
		markSent(d.toConnectors()) // a connector answers once it has seen the effect
	}
	return err
}

// isOrderedOff reports whether an operator's order has yet to switch a host off. A wake-all ends such orders.
func (inv *Inventory) isOrderedOff(ctx context.Context, name string) (ordered bool) {
	if inv.inspect == nil {
		return false
	}
	// If the loop is stopping, nothing is switched off.
	_ = inv.inspect(ctx, func(view *knowledge.View) {
		host := view.Host(name)
		ordered = host != nil && slices.ContainsFunc(host.Orders, (*knowledge.HostOrder).SwitchesOff)
	})
	return ordered
}

// hardOff asks the scheduler again first, since a host that ignored its shutdown may be back in service.
func (inv *Inventory) hardOff(ctx context.Context, device loop.Dispatcher, host string, cause error) error {
	clearance, err := inv.preparePowerOff(ctx, host)
	if err == nil {
		err = device.(connector.Forceful).HardOff(ctx, host)
		inv.finishPowerOff(ctx, clearance, err)
	}
	if err != nil {
		return connector.Refuse("%w, and the hard off failed: %w", cause, err)
	}
	return nil
}

func (inv *Inventory) preparePowerOff(ctx context.Context, host string) (connector.Clearance, error) {
	guard, guards := inv.surveyor.(connector.PowerGuard)
	if !guards {
		return connector.Clearance{}, nil
	}
	return guard.PreparePowerOff(ctx, host)
}

func (inv *Inventory) finishPowerOff(ctx context.Context, clearance connector.Clearance, outcome error) {
	if guard, guards := inv.surveyor.(connector.PowerGuard); guards {
		guard.FinishPowerOff(ctx, clearance, outcome)
	}
}

// markCertain notes that no failed power_off is pending for a node. Only a surveyed one is held back for that.
func (inv *Inventory) markCertain(host string) {
	if inv.surveyor != nil {
		inv.certain.Store(host, true)
	}
}

// checkNotStopping returns why a node must keep its cordon for now. A power_off that failed may have
// worked, as when a shutdown ends the connection that asked for it, and the node could go down with
// new work on it. The knowledge base keeps that doubt, so the wait outlasts a restart.
func (inv *Inventory) checkNotStopping(ctx context.Context, name string) error {
	_, certain := inv.certain.Load(name)
	// A scheduler that switches a node off itself knows of the shutdown.
	schedulerKnows := inv.performer(knowledge.DoPowerOff, name) == inv.surveyorMember
	if certain || inv.inspect == nil || inv.surveyor == nil || schedulerKnows {
		return nil
	}
	var inDoubt bool
	var period time.Duration
	err := inv.inspect(ctx, func(view *knowledge.View) {
		period = view.PowerOffDoubt()
		host := view.Host(name)
		if host != nil {
			// The news that it has gone off ends the doubt, and may overtake an uncordon that is on its way.
			wentOff := host.Sleep == knowledge.SleepInDoubt && host.State == knowledge.HostOff
			inDoubt = wentOff || view.MayBeStopping(host, time.Now())
		}
	})
	if err == nil && inDoubt {
		return fmt.Errorf("%s may be shutting down though its power_off failed, so it stays cordoned for %s after that",
			name, duration.Format(period))
	}
	return err
}
