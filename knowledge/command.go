package knowledge

import "time"

// Order is something that an operator can tell a running loop.
type Order string

// The orders for a plan, and for the loop as a whole.
const (
	OrderApprove Order = "approve"
	OrderReject  Order = "reject"
	// OrderPause starts no further step.
	OrderPause Order = "pause"
	// OrderPauseShrinking starts no step that takes capacity away. The loop still wakes hosts and relieves overload.
	OrderPauseShrinking Order = "pause_shrinking"
	OrderResume         Order = "resume"
	OrderWakeAll        Order = "wake_all"
	// OrderRecall says that the loop has switched off a host, though the log has lost the record of it.
	OrderRecall Order = "recall"
	// OrderRenumber says that actions may have been sent which the log knows nothing of. See [Renumber].
	OrderRenumber Order = "renumber"
)

// The orders for single hosts.
const (
	// OrderWake switches a host on, and leaves it to the loop from then on.
	OrderWake Order = "wake"
	// OrderSleep empties a host and switches it off. The loop may wake it again, unless it is drained too.
	OrderSleep Order = "sleep"
	// OrderHold wakes a host and keeps it on.
	OrderHold Order = "hold"
	// OrderDrain empties a host whatever that costs, and keeps it out of service.
	OrderDrain Order = "drain"
	// OrderRelease ends the orders that stand for a host.
	OrderRelease Order = "release"
	// OrderPowerTest switches a host off and on again, to prove that it can be woken.
	OrderPowerTest Order = "power_test"
)

// IsForHosts reports whether the order needs [Command.Hosts].
func (o Order) IsForHosts() bool {
	switch o {
	case OrderWake, OrderSleep, OrderHold, OrderDrain, OrderRelease, OrderPowerTest:
		return true
	default:
		return false
	}
}

// Command is an operator's order.
type Command struct {
	Order Order `json:"order"`
	// Plan is the one to approve or reject.
	Plan ID `json:"plan,omitempty"`
	// Host is the one to recall.
	Host string `json:"host,omitempty"`
	// Hosts are the exact names of those that the order is for. Patterns and labels are resolved before it is logged.
	Hosts []string `json:"hosts,omitempty"`
	// For is how long a hold lasts. Zero is until it is released.
	For Seconds `json:"for_s,omitzero"`
	// By says who gave it.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Soft says that a wake-all pauses only shrinking, and restores full speed. The loop sets it as it logs the
	// order, unless its log is damaged.
	Soft bool `json:"soft,omitempty"`
	// Outdated marks the pause that follows a restore or a recovery. The log may then have orders for hosts
	// that were released long ago, so this pause holds those back too.
	Outdated bool `json:"outdated,omitempty"`
	// Sequence is the number above which a renumbering puts every later [Action.Sequence].
	Sequence uint64 `json:"sequence,omitempty"`
}

// Renumber returns the order that follows a restore or a recovery at some time. It takes the numbers of
// actions to that time in microseconds, which passes all that the lost records can have used, even those
// after an earlier restore of the same backup. A float64 holds such a number exactly until the year 2255.
func Renumber(now time.Time) *Command {
	return &Command{Order: OrderRenumber, Sequence: uint64(max(now.UnixMicro(), 0))}
}

// Signature says who gave the order and why, as far as that is known. It is empty, or follows a verb.
func (c *Command) Signature() string { return signature(c.By, c.Reason) }

func signature(by, reason string) string {
	text := ""
	if by != "" {
		text = " by " + by
	}
	if reason != "" {
		text += ": " + reason
	}
	return text
}

// Kind implements [Body].
func (*Command) Kind() Kind { return KindCommand }
