package executor

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// servesOrderFor reports whether a step's plan carries out an operator's order for a host.
func (s *step) servesOrderFor(host string) bool {
	return s.run.plan.HostOrder() != "" && s.run.plan.Subject == host
}

// checkOrders returns the operator's order that overrules a step. The planner keeps to the orders
// too, but its plan may be older than they are, and a rule's own steps never met them.
func (e *Executor) checkOrders(s *step) error {
	plan := s.run.plan
	nothingOrdered := len(e.trackers) == 0 && e.view.Paused() == nil && plan.HostOrder() == ""
	putsTaskBack := s.Undoes && s.row.Subject == knowledge.SubjectTask
	if nothingOrdered || putsTaskBack {
		return nil
	}
	shrinks := e.takesCapacity(s)
	if plan.HostOrder() != "" && e.trackerOf(plan) == nil && (shrinks || s.interruptsTask() || s.addsHost()) {
		return errors.New("its order has ended")
	}
	// A strategy would count a held step as done, and do without the host. It plans again after the pause.
	if pause := e.view.ShrinkingPause(); pause.Blocks() && shrinks && plan.Strategy != "" && !plan.Ordered {
		return errors.New(pause.Reason)
	}
	if err := e.checkNotHeld(s); err != nil {
		return err
	}
	for _, name := range e.hostsUsedBy(s) {
		host := e.host(name)
		if host == nil || s.servesOrderFor(name) {
			continue
		}
		if withdrawal := e.standing(host).Withdrawal(); withdrawal.Blocks() {
			return fmt.Errorf("%s is left alone: %s", name, withdrawal.Reason)
		}
	}
	return nil
}

// checkNotHeld returns an error if a step works towards switching off a host that an operator wants on.
func (e *Executor) checkNotHeld(s *step) error {
	name := s.Shrinks
	if s.removesHost() {
		name = s.Subject // an undo shrinks no host, as the budgets see it
	}
	host := e.host(name)
	if host == nil || !e.takesCapacity(s) {
		return nil
	}
	if hold := host.OrderInForce(knowledge.OrderHold); hold != nil {
		return fmt.Errorf("%s is held on%s", name, hold.Signature())
	}
	if wake := host.OrderInForce(knowledge.OrderWake); wake != nil {
		return fmt.Errorf("%s is to be woken, as ordered%s", name, wake.Signature())
	}
	return nil
}

// hostsUsedBy lists the hosts that a step may not touch while they are withdrawn. Some names may be "".
func (e *Executor) hostsUsedBy(s *step) []string {
	hosts := []string{s.Arrives()}
	if len(s.Needs) > 0 { // it starts a workflow's or an FPGA's task there, or brings the input for one
		hosts = append(hosts, s.With.Host())
	}
	if e.takesCapacity(s) {
		hosts = append(hosts, s.Shrinks)
	}
	harmless := s.cordons() || s.steers() || s.row.Effect == knowledge.EffectSpeedSet
	if s.row.Subject == knowledge.SubjectHost && !harmless {
		hosts = append(hosts, s.Subject)
	}
	// The order would have to wait for this move, which may itself be waiting for a person.
	if s.run.plan.Strategy != "" && !s.run.plan.Ordered && !s.run.Begun {
		hosts = append(hosts, s.Leaves())
	}
	return hosts
}

// stepsByID lists the unfinished steps, leaving out those that end meanwhile.
func (e *Executor) stepsByID() iter.Seq[*step] {
	return func(yield func(*step) bool) {
		for _, id := range slices.Sorted(maps.Keys(e.unfinished)) {
			if s := e.unfinished[id]; s != nil && !yield(s) {
				return
			}
		}
	}
}

// dropOverruled drops those of some steps that an order overrules, without waiting for their turns. One
// that has been attempted is left to its next attempt, which first looks whether it has worked.
func (e *Executor) dropOverruled(steps iter.Seq[*step]) {
	for s := range steps {
		if s.Attempts > 0 || s.Unfilled() {
			continue
		}
		err := e.checkOrders(s)
		switch r := s.run; {
		case err == nil:
		case !r.Begun && e.isIndivisible(r):
			e.abandon(r, knowledge.Dropped, err.Error())
		default:
			if s.Shrinks != "" && e.takesCapacity(s) {
				r.keepOn(s.Shrinks)
			}
			e.finish(e.startOfMove(s), knowledge.Dropped, err.Error())
		}
	}
}

// startOfMove returns the stop that begins a step's cold move, if that has yet to start, or else the step.
// No task is then stopped only to be put back.
func (e *Executor) startOfMove(s *step) *step {
	if s.Arrives() == "" || s.run.plan.Strategy == "" {
		return s
	}
	for other := range e.steps(s.run) {
		if other.Subject == s.Subject && other.interruptsTask() && other.Attempts == 0 {
			return other
		}
	}
	return s
}
