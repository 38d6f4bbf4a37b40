package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// failureShown is how long a status lists an order that has failed.
const failureShown = 24 * time.Hour

// OrderProgress is what has become of an order, with the state of its host.
type OrderProgress struct {
	knowledge.HostOrder
	HostState knowledge.HostState `json:"host_state"`
	// Cordoned says that the loop has closed the host to new work.
	Cordoned bool `json:"cordoned,omitempty"`
}

// HostOrders is the answer of [Console.HostOrders].
type HostOrders struct {
	Orders []OrderProgress `json:"orders"`
}

// HostOrders returns the orders that are in force, and each host's last of each kind if that ended at or after a time.
func (c *Console) HostOrders(endedSince time.Time) *HostOrders {
	found := &HostOrders{Orders: []OrderProgress{}}
	c.live.Inspect(func(view *knowledge.View) {
		for order := range view.HostOrders() {
			if order.InForce() || !order.Ended.Before(endedSince) {
				host := view.Host(order.Host)
				found.Orders = append(found.Orders, OrderProgress{shown(order), StateOf(host), host.Cordoned()})
			}
		}
	})
	return found
}

// shown returns an order without the notes that the components keep in it for each other.
func shown(order *knowledge.HostOrder) knowledge.HostOrder {
	public := *order
	public.NeedsPlan = false
	public.Waking = false
	return public
}

// ordersOf returns what stands or last ended for a host.
func ordersOf(host *knowledge.Host) (orders []knowledge.HostOrder) {
	for _, order := range host.Orders {
		orders = append(orders, shown(order))
	}
	return orders
}

// addOrders lists those in force, and those that have failed lately and have not been followed by another.
func (s *Status) addOrders(view *knowledge.View) {
	s.Orders = []knowledge.HostOrder{}
	for order := range view.HostOrders() {
		all := view.Host(order.Host).Orders
		failedLast := hasFailed(order) && order == all[len(all)-1] && s.Time.Sub(order.Ended) < failureShown
		if order.InForce() || failedLast {
			s.Orders = append(s.Orders, shown(order))
		}
	}
}

func hasFailed(order *knowledge.HostOrder) bool {
	return order.State == knowledge.Failed || order.State == knowledge.Refused
}

// DescribeOrder says in a line who gave an order, and how it stands.
func DescribeOrder(order *knowledge.HostOrder) string {
	return OrderState(order) + "; ordered " + clock(order.Since) + order.Signature()
}

// OrderState says in a line how an order stands, such as "drain n1: waiting: db-0 stays, as it has local storage".
func OrderState(order *knowledge.HostOrder) string {
	text := timeline.OrderName(order.Order) + " " + order.Host + ": " + string(order.State)
	if order.InForce() {
		text += until(order.Until)
	}
	if rest, repeats := strings.CutPrefix(order.Detail, string(order.State)); repeats { // as "released by ana" does
		text += rest
	} else {
		text += because(order.Detail)
	}
	if order.Stop > 0 {
		text += fmt.Sprintf("; off after %.1f s", order.Stop)
	}
	if order.Boot > 0 {
		text += fmt.Sprintf("; on after %.1f s", order.Boot)
	}
	return text
}

// ordersFirst puts the orders that may need a person before those that simply stand.
func ordersFirst(orders []knowledge.HostOrder) []knowledge.HostOrder {
	stands := func(order knowledge.HostOrder) bool { return order.State == knowledge.Stands }
	others := slices.DeleteFunc(slices.Clone(orders), stands)
	standing := slices.DeleteFunc(slices.Clone(orders), func(order knowledge.HostOrder) bool { return !stands(order) })
	return append(others, standing...)
}
