package executor

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// ErrNotAwaiting says that there is nothing to approve or reject.
var ErrNotAwaiting = errors.New("is not waiting for approval")

// Check returns why a command would do nothing, so that whoever gives it can be told.
func Check(view *knowledge.View, command knowledge.Command) error {
	switch command.Order {
	case knowledge.OrderApprove, knowledge.OrderReject:
		if !view.Awaits(command.Plan) {
			return fmt.Errorf("plan %.40q %w", command.Plan, ErrNotAwaiting)
		}
	case knowledge.OrderPause, knowledge.OrderResume, knowledge.OrderWakeAll:
	default:
		return fmt.Errorf("there is no order %.40q", command.Order)
	}
	return nil
}

func (e *Executor) obey(command *knowledge.Command) {
	if Check(e.view, *command) != nil {
		return
	}
	switch r := e.runs[command.Plan]; command.Order {
	case knowledge.OrderApprove:
		r.Approved = true
		e.approvals.Cancel(&r.approval)
		e.progress(r, knowledge.Approved, "approved"+signature(command))
		e.release(r)
	case knowledge.OrderReject:
		e.abandon(r, knowledge.Rejected, "rejected"+signature(command))
	case knowledge.OrderWakeAll:
		e.wakeAll(command)
	case knowledge.OrderPause, knowledge.OrderResume:
		e.stirred = true
	}
}

// signature says who gave an order and why, as far as that is known.
func signature(command *knowledge.Command) (text string) {
	if command.By != "" {
		text = " by " + command.By
	}
	if command.Reason != "" {
		text += ": " + command.Reason
	}
	return text
}

// ask makes a plan wait for a person.
func (e *Executor) ask(r *run) {
	if expiry := e.view.Safety().Expiry; expiry > 0 {
		e.approvals.Set(&r.approval, e.now.Add(expiry.Duration()), r)
	}
	e.noteIdle(r)
	e.progress(r, knowledge.Awaiting, "")
}

func (e *Executor) progress(r *run, state knowledge.State, reason string) {
	record := &knowledge.Progress{Header: r.plan.Header}
	record.State, record.Reason = state, reason
	e.out.Emit(e.now, record)
}

// wakeAll drops what would still switch a host off, and plans to wake all that the loop put to sleep.
func (e *Executor) wakeAll(command *knowledge.Command) {
	const name = string(knowledge.OrderWakeAll)
	switching := map[string][]knowledge.ID{}
	for _, id := range slices.Sorted(maps.Keys(e.unfinished)) {
		switch s := e.unfinished[id]; {
		case s == nil || s.Do != knowledge.DoPowerOff && s.Do != knowledge.DoPowerOn:
		case s.underWay():
			switching[s.Subject] = append(switching[s.Subject], id)
		case s.Do == knowledge.DoPowerOff && !s.run.Begun:
			e.abandon(s.run, knowledge.Dropped, "all hosts are to be woken")
		case s.Do == knowledge.DoPowerOff:
			e.finish(s, knowledge.Dropped, "all hosts are to be woken")
		}
	}
	e.Sequence++
	plan := &knowledge.Plan{Strategy: name, Ordered: true, Header: knowledge.Header{
		Name: name, State: knowledge.Planned, Reason: "ordered" + signature(command),
		ID: knowledge.DeriveID(knowledge.KindPlan, "", name, "", e.now, int(e.Sequence)),
	}}
	for host := range e.view.Asleep() {
		id := knowledge.DeriveID(knowledge.KindAction, plan.ID, name, host.Name, e.now, 0)
		wake := knowledge.Step{ID: id, Do: knowledge.DoPowerOn, Subject: host.Name, After: switching[host.Name]}
		if host.Hardware != nil {
			wake.Timeout = defaultTimeout + 2*host.Hardware.Boot.Duration
		}
		plan.Steps = append(plan.Steps, wake)
	}
	if len(plan.Steps) == 0 {
		plan.State, plan.Reason = knowledge.Declined, "the loop has put no host to sleep"
	}
	e.out.Emit(e.now, plan)
}

// outwaitsShutdown reports whether an ordered wake has come too early. No rule would plan it again.
func (e *Executor) outwaitsShutdown(s *step) bool {
	if s.Do != knowledge.DoPowerOn || !s.run.plan.Ordered {
		return false
	}
	host := e.hostOf(s.Subject)
	return host != nil && host.State == knowledge.HostStopping
}
