package knowledge

import "slices"

// KindOrder is the kind that a [Command] has in the timeline, where Given is its only state.
const (
	KindOrder Kind  = "order"
	Given     State = "given"
)

// Entry returns what the timeline shows of the record: a decision, or an operator's order.
func (r Record) Entry() (Decision, bool) {
	command, isCommand := r.Body.(*Command)
	if !isCommand {
		return r.Decision()
	}
	if command.Order == OrderRecall || command.Order == OrderRenumber { // the loop mends its own log with these
		return Decision{}, false
	}
	header := Header{
		Name: string(command.Order), State: Given, ID: r.OrderID(), Cause: command.Plan, Reason: command.Reason,
	}
	if len(command.Hosts) == 1 {
		header.Subject = command.Hosts[0]
	}
	return Decision{Time: r.Time, Kind: KindOrder, Header: header, Command: command}, true
}

// OrderID names the order that the record holds. It is empty for any other record.
func (r Record) OrderID() ID {
	command, isCommand := r.Body.(*Command)
	if !isCommand {
		return ""
	}
	return DeriveID(KindCommand, "", string(command.Order), "", r.Time, int(r.Position))
}

// Concerns reports whether the decision is about a subject, or is an order that names it.
func (d *Decision) Concerns(subject string) bool {
	return d.Subject == subject || d.Command != nil && slices.Contains(d.Command.Hosts, subject)
}
