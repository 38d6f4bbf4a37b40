package console

import (
	"bufio"
	"fmt"
	"io"

	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// OrderList is some of the timeline's orders, oldest first.
type OrderList struct {
	Orders []knowledge.Decision `json:"orders"`
}

// WriteText writes a line for each order.
func (l *OrderList) WriteText(w io.Writer) error {
	p := page{bufio.NewWriter(w)}
	if len(l.Orders) == 0 {
		p.line("no order was found")
	}
	for _, order := range l.Orders {
		p.line("%s", orderLine(&order))
	}
	return p.Flush()
}

func orderLine(order *knowledge.Decision) string {
	return fmt.Sprintf("%s  %s  %s", clock(order.Time), timeline.ShortID(order.ID), timeline.OrderText(order))
}
