package timeline

import (
	"fmt"
	"strings"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/knowledge"
)

// namedHosts is how many of an order's hosts one line names.
const namedHosts = 3

// SubjectOf says what a decision or an order is about. It is empty for an order to the whole loop.
func SubjectOf(entry *knowledge.Decision) string {
	command := entry.Command
	switch {
	case command == nil:
		return entry.Series.Of(entry.Subject)
	case command.Plan != "":
		return "plan " + ShortID(command.Plan)
	case len(command.Hosts) > namedHosts:
		first := strings.Join(command.Hosts[:namedHosts], ", ")
		return fmt.Sprintf("%s and %d more", first, len(command.Hosts)-namedHosts)
	default:
		return strings.Join(command.Hosts, ", ")
	}
}

// OrderName spells an order as the command that gives it.
func OrderName(order knowledge.Order) string {
	if order == knowledge.OrderPauseShrinking {
		return "pause --shrinking"
	}
	return strings.ReplaceAll(string(order), "_", "-")
}

// OrderText says what was ordered, such as "hold n1, n2 for 2h by ana: a course".
func OrderText(order *knowledge.Decision) string {
	text := OrderName(order.Command.Order)
	if subject := SubjectOf(order); subject != "" {
		text += " " + subject
	}
	if order.Command.For > 0 {
		text += " for " + duration.Format(order.Command.For.Duration())
	}
	return text + order.Command.Signature()
}
