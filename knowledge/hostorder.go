package knowledge

import (
	"iter"
	"slices"
	"time"
)

// The states that only a [HostOrder] has. Before them it is [Started], or [Waiting] if something is in
// its way. It can also end [Done], [Failed], [Refused], [Observed], [Expired] or, for a later order, [Dropped].
const (
	Stands   State = "standing" // a hold or a drain has had its effect, and lasts
	Released State = "released"
)

// HostOrder is what has become of an operator's order for one host. The executor logs each change.
type HostOrder struct {
	// ID is that of the command, and the cause of the plans that carry it out.
	ID     ID     `json:"id"`
	Host   string `json:"host"`
	Order  Order  `json:"order"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Since is when it was given, and Until when a hold expires. A hold with no Until lasts until it is released.
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"`

	State State `json:"state"`
	// Detail says what it is doing, what it waits for, or why it ended.
	Detail string `json:"detail,omitempty"`
	// Ended is zero while the order is in force.
	Ended time.Time `json:"ended,omitzero"`
	// Stop and Boot are the times from the call to the host being off, and on. They are 0 if it did not switch.
	Stop Seconds `json:"stop_s,omitempty"`
	Boot Seconds `json:"boot_s,omitempty"`

	// NeedsPlan asks the planner to empty the host or switch it off. It answers with one plan, or declines.
	NeedsPlan bool `json:"needs_plan,omitempty"`
	// Waking says that a power test has got as far as switching the host on.
	Waking bool `json:"waking,omitempty"`
}

// Kind implements [Body].
func (*HostOrder) Kind() Kind { return KindHostOrder }

// InForce reports whether the order stands or is under way.
func (o *HostOrder) InForce() bool { return o.Ended.IsZero() }

// UnderWay reports whether the order has yet to have its effect.
func (o *HostOrder) UnderWay() bool { return o.State == Started || o.State == Waiting }

// SwitchesOff reports whether the order has yet to switch its host off.
func (o *HostOrder) SwitchesOff() bool {
	return o.InForce() && (o.Order == OrderSleep || o.Order == OrderPowerTest && !o.Waking)
}

// Signature says who gave the order and why, as [Command.Signature] does.
func (o *HostOrder) Signature() string { return signature(o.By, o.Reason) }

// OrderInForce returns the host's order of one kind, if it stands or is under way, or else nil.
func (h *Host) OrderInForce(kind Order) *HostOrder {
	for _, order := range h.Orders {
		if order.Order == kind && order.InForce() {
			return order
		}
	}
	return nil
}

// Held reports whether an operator's hold keeps the host on.
func (h *Host) Held() bool { return h.OrderInForce(OrderHold) != nil }

// Drained reports whether an operator's drain keeps the host out of service, whether it is on or off.
// A host that was drained outside the loop has [LabelDrained] instead.
func (h *Host) Drained() bool { return h.OrderInForce(OrderDrain) != nil }

// HostOrders lists the [Host.Orders] of all hosts, by host.
func (v *View) HostOrders() iter.Seq[*HostOrder] {
	return func(yield func(*HostOrder) bool) {
		for host := range v.Hosts() {
			for _, order := range host.Orders {
				if !yield(order) {
					return
				}
			}
		}
	}
}

// HostOrder returns the order for a host that a plan carries out, or "". That host is the plan's subject.
func (p *Plan) HostOrder() Order {
	if p == nil || !p.Ordered || !Order(p.Name).IsForHosts() {
		return ""
	}
	return Order(p.Name)
}

func (v *View) applyHostOrder(order *HostOrder) {
	v.editHost(order.Host, func(h *Host) {
		place := slices.IndexFunc(h.Orders, func(known *HostOrder) bool { return known.Order == order.Order })
		orders := slices.Clone(h.Orders)
		switch {
		case place < 0:
			orders = append(orders, order)
		case orders[place].ID == order.ID:
			orders[place] = order
		case orders[place].InForce() && !order.InForce():
			// The order was repeated in vain, and the earlier one goes on.
		default:
			orders = append(slices.Delete(orders, place, place+1), order)
		}
		h.Orders = orders
	})
}
