package inventory

import (
	"context"
	"errors"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// SleepList is the record by which wake-all finds the sleeping hosts, and its order to the loop.
type SleepList interface {
	// Add lists the host of a power_off, on disk. Call markSent once the power_off has succeeded,
	// and say whether the host was seen to go off.
	Add(powerOff *knowledge.Action) (markSent func(seenOff bool), err error)
	// OrderWaiting reports whether wake-all has left an order that the log does not have yet.
	OrderWaiting() bool
	// OrderLogged reports whether wake-all has paused the loop.
	OrderLogged() bool
}

// noSleepList serves doctor and wake-all, which switch nothing off.
type noSleepList struct{}

func (noSleepList) Add(*knowledge.Action) (func(bool), error) { return func(bool) {}, nil }
func (noSleepList) OrderWaiting() bool                        { return false }
func (noSleepList) OrderLogged() bool                         { return false }

var errWakeAll = errors.New("not sent, since all hosts are to be woken")

// dispatcher is what the loop hands each action to.
type dispatcher struct {
	inventory *Inventory
	// effector is nil for the actions of connectors.
	effector loop.Dispatcher
}

func (d dispatcher) toConnectors() bool { return d.effector == nil }

// Dispatch guards an action, sends it, and looks at the result without waiting for the next round.
func (d dispatcher) Dispatch(ctx context.Context, action *knowledge.Action) error {
	defer d.inventory.lookAgain(action.Subject)
	recorder, records := d.inventory.surveyor.(connector.Recorder)
	if !records {
		return d.send(ctx, action)
	}
	ended := recorder.Record(action, d.inventory.occasionOf(ctx, action))
	err := d.send(ctx, action)
	ended(err)
	return err
}

// occasionOf looks up an action's plan. Without a loop, the only one that acts is wake-all.
func (inv *Inventory) occasionOf(ctx context.Context, action *knowledge.Action) (why connector.Occasion) {
	if inv.inspect == nil {
		why.Plan.Name = string(knowledge.OrderWakeAll)
		return why
	}
	// If the loop is stopping, the action goes without its reason.
	_ = inv.inspect(ctx, func(view *knowledge.View) {
		plan := view.Plan(action.Cause)
		if plan == nil {
			return
		}
		why.Plan = plan.Header
		for i := range plan.Steps {
			switch step := &plan.Steps[i]; {
			case step.Arrives() == action.Subject:
				why.Tasks = append(why.Tasks, step.Subject)
			case step.Do == knowledge.DoPowerOff && step.Subject == action.With.From():
				why.Empties = true
			}
		}
	})
	return why
}

func (d dispatcher) send(ctx context.Context, action *knowledge.Action) error {
	if action.Name == knowledge.DoPowerOff {
		return d.powerOff(ctx, action)
	}
	if err := d.inventory.admit(ctx, action); err != nil {
		return err
	}
	target, err := d.target(action)
	if err != nil {
		return err
	}
	err = target.Dispatch(ctx, action)
	if err == nil && action.Name == knowledge.DoPowerOn {
		d.inventory.markWoken(action.Subject)
	}
	return err
}

// markWoken has a node reported as booting until its scheduler sees it. A scheduler that wakes
// its own nodes says so itself.
func (inv *Inventory) markWoken(host string) {
	if inv.performer(knowledge.DoPowerOn, host) == inv.surveyorMember {
		return
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if record := inv.picture.hosts[host]; record != nil {
		record.woken = time.Now()
	}
}

// target returns the effector, or else the connector that serves the action's subject.
func (d dispatcher) target(action *knowledge.Action) (loop.Dispatcher, error) {
	if !d.toConnectors() {
		return d.effector, nil
	}
	m := d.inventory.performer(action.Name, action.Subject)
	if m == nil {
		return nil, connector.Refuse("no connector that lists %s serves the host %.200q", action.Name, action.Subject)
	}
	return m.link, nil
}

// admit returns why an action other than a power_off must wait, and notes whose state it makes certain.
func (inv *Inventory) admit(ctx context.Context, action *knowledge.Action) error {
	host := action.Subject
	switch {
	case action.Name == knowledge.DoPowerOn:
		inv.markCertain(host)
	case action.Name == knowledge.DoUncordon:
		return inv.checkNotStopping(ctx, host)
	case action.Name == knowledge.DoSoftUncordon:
	case inv.sleepList.OrderWaiting():
		return errWakeAll // its next attempt meets the pause
	case action.Name == knowledge.DoCordon && inv.checkNotStopping(ctx, host) == nil:
		inv.markCertain(host) // from here on this process sees each power_off of the host
	}
	return nil
}

func (inv *Inventory) lookAgain(subject string) {
	if inv.surveyorMember != nil {
		inv.surveyorMember.wakeUp()
	}
	inv.readAgain(subject)
}

func (inv *Inventory) readAgain(host string) {
	for _, m := range inv.members {
		if _, reads := m.link.(connector.Meter); reads && m.serves(host) {
			m.urgent.Store(host, true)
			m.wakeUp()
		}
	}
}
