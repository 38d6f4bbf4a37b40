package executor

import "github.com/mapek-project/mapek/knowledge"

// handleCommand follows an operator's order, which has an id.
func (e *Executor) handleCommand(command *knowledge.Command, id knowledge.ID) {
	if command.Order == knowledge.OrderRenumber {
		e.sequence = max(e.sequence, command.Sequence)
		return
	}
	if checkForm(command) != nil {
		return
	}
	awaited := e.view.Awaits(command.Plan)
	switch order := command.Order; {
	case order.IsForHosts():
		e.takeOrders(command, id)
	case order == knowledge.OrderApprove && awaited:
		e.approve(e.runs[command.Plan], "approved"+command.Signature())
	case order == knowledge.OrderReject && awaited:
		e.abandon(e.runs[command.Plan], knowledge.Rejected, "rejected"+command.Signature())
	case order == knowledge.OrderWakeAll:
		e.wakeAll(command)
	case order == knowledge.OrderPauseShrinking:
		e.dropOverruled(e.stepsByID())
		e.recheckHeld = true
	case order == knowledge.OrderPause, order == knowledge.OrderResume:
		if command.Outdated || order == knowledge.OrderResume {
			e.eachTracker(func(t *tracker) { t.Outdated = command.Outdated })
		}
		e.recheckHeld = true
	}
}
