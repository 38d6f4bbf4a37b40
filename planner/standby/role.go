package standby

import "time"

// role says which of the census's lists and sums a node is in.
type role int

const (
	unusable  role = iota
	busy           // jobs hold cores on it
	held           // it is busy, and has to be woken
	resting        // it is spare, and may not be woken yet or is overdue
	awake          // it is spare, and on or booting
	stoppable      // it is awake, and may be switched off
	lingering      // it is spare, and its switching off is held back
	asleep         // it is spare, and may be woken
)

// roleAt returns a node's role and, if it is a spare one that boots, when it will be overdue.
func (n *node) roleAt(now time.Time) (role, time.Time) {
	if n.host == nil {
		return unusable, time.Time{}
	}
	if n.taken > 0 || !n.willBeUp() {
		return n.roleIfBusyOrDown(), time.Time{}
	}
	due, booting := n.host.BootDue()
	switch {
	case booting && now.Before(due):
		return awake, due
	case booting: // it has taken too long to count on it
		return resting, time.Time{}
	case n.canSleep():
		return stoppable, time.Time{}
	default:
		return awake, time.Time{}
	}
}

func (n *node) roleIfBusyOrDown() role {
	switch {
	case n.taken > 0 && !n.willBeUp() && n.canWake():
		return held
	case n.taken > 0:
		return busy
	case !n.canWake():
		return unusable
	case !n.UnwakeableUntil.IsZero():
		// It may not be woken yet. Its cores count as free, so that a job which needs it keeps its other nodes on.
		return resting
	case n.lingers():
		return lingering
	default:
		return asleep
	}
}
