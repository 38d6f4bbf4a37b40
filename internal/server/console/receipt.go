package console

import (
	"bufio"
	"io"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// Receipt says that a command is in the log or, after a dry run, that it would have been accepted.
type Receipt struct {
	knowledge.Command
	Mode   knowledge.Mode `json:"mode"`
	DryRun bool           `json:"dry_run,omitempty"`
	// Time is the loop's, from just before the command was logged.
	Time time.Time `json:"time"`
	// Waking are the hosts that wake_all found asleep, other than the drained ones in LeftAsleep.
	Waking     []string `json:"waking,omitempty"`
	LeftAsleep []string `json:"left_asleep,omitempty"`
	// Orders are what the command has begun for its hosts, or what a release has ended. A loop that is
	// behind its log may not have got to them yet.
	Orders []OrderProgress `json:"orders,omitempty"`
}

func (r *Receipt) addSleepers(view *knowledge.View) {
	for _, name := range asleep(view) {
		if view.Host(name).Drained() {
			r.LeftAsleep = append(r.LeftAsleep, name)
		} else {
			r.Waking = append(r.Waking, name)
		}
	}
}

// Select returns those of some orders that follow from the command.
func (r *Receipt) Select(orders []OrderProgress) (own []OrderProgress) {
	for _, order := range orders {
		_, named := slices.BinarySearch(r.Hosts, order.Host)
		begun := order.Order == r.Order && !order.Since.Before(r.Time)
		released := r.Order == knowledge.OrderRelease && order.State == knowledge.Released && !order.Ended.Before(r.Time)
		if named && (begun || released) {
			own = append(own, order)
		}
	}
	return own
}

// HasFailure reports whether the order has already failed for a host.
func (r *Receipt) HasFailure() bool {
	return slices.ContainsFunc(r.Orders, func(order OrderProgress) bool { return hasFailed(&order.HostOrder) })
}

// WriteText says what will follow from the command.
func (r *Receipt) WriteText(w io.Writer) error {
	p := page{bufio.NewWriter(w)}
	switch r.Order {
	case knowledge.OrderApprove:
		p.line("approved plan %s: each step is checked again when its turn comes", r.Plan)
	case knowledge.OrderReject:
		p.line("rejected plan %s", r.Plan)
	case knowledge.OrderPause, knowledge.OrderPauseShrinking:
		r.writePause(p)
	case knowledge.OrderResume:
		p.line("resumed")
	case knowledge.OrderWakeAll:
		r.writeWaking(p)
		r.writePause(p)
	default:
		r.writeHosts(p)
	}
	if !r.Mode.Acts() {
		p.line("the mode is observe, %s", observing)
	}
	return p.Flush()
}

func (r *Receipt) writePause(p page) {
	if r.Soft || r.Order == knowledge.OrderPauseShrinking {
		p.line("paused: no host is emptied, slowed or switched off until `mapek resume`; wakes and relief go on")
	} else {
		p.line("paused: no new step starts until `mapek resume`")
	}
}

func (r *Receipt) writeWaking(p page) {
	hosts := humantext.Count(len(r.Waking), "host")
	switch {
	case len(r.Waking) == 0 && len(r.LeftAsleep) > 0:
		p.line("only drained hosts are asleep")
	case len(r.Waking) == 0:
		p.line("the loop has put no host to sleep")
	case r.Mode.Acts():
		p.line("waking %s, in batches: %s", hosts, names(r.Waking))
	default:
		p.line("would wake %s: %s", hosts, names(r.Waking))
	}
}

func (r *Receipt) writeHosts(p page) {
	name := timeline.OrderName(r.Order)
	switch {
	case r.DryRun:
		p.line("%s would be accepted for %s, and was not ordered:", name, humantext.Count(len(r.Hosts), "host"))
		for _, host := range r.Hosts {
			p.line("  %s", host)
		}
	case len(r.Orders) == 0 && r.Order == knowledge.OrderRelease:
		p.line("released %s, where no hold, drain or sleep is known to have stood", names(r.Hosts))
	case len(r.Orders) == 0:
		p.line("%s is ordered for %s; `mapek status` shows how it stands", name, names(r.Hosts))
	}
	// Of many hosts, only the first are shown, and every one for which something has gone wrong.
	leftOut := 0
	for i, order := range r.Orders {
		if i < maxListed || hasFailed(&order.HostOrder) {
			p.line("%s", OrderState(&order.HostOrder))
		} else {
			leftOut++
		}
	}
	if leftOut > 0 {
		p.line("and %d more, which --json lists", leftOut)
	}
}
