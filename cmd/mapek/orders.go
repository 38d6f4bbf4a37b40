package main

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

// ordersCommand lists the orders that a loop has been given.
type ordersCommand struct {
	loopFlags
	since, until string
	json         bool
}

func newOrdersCommand() *cobra.Command {
	var c ordersCommand
	cmd := &cobra.Command{
		Use:   "orders [HOST] --data DIR",
		Short: "List who gave which order, when and why",
		Long: `List who gave which order, when and why, oldest first. With HOST, list only the orders that named it.

Orders are kept for as long as decisions are. For the ones that stand now, see ` + "`mapek status`.",
		Example: "  mapek orders --since 2d --data /var/lib/mapek\n  mapek orders node07 --data /var/lib/mapek",
		Args:    optionalArg,
		RunE:    c.run,
	}
	c.add(cmd)
	cmd.Flags().StringVar(&c.since, "since", "", "only from this `time` on, or from so long ago, such as 2d")
	cmd.Flags().StringVar(&c.until, "until", "", "only up to this `time`, or up to so long ago")
	addJSONFlag(cmd, &c.json)
	return cmd
}

func (c *ordersCommand) run(cmd *cobra.Command, args []string) error {
	now := time.Now()
	since, err := timeOrAgo("--since", c.since, now)
	if err != nil {
		return err
	}
	until, err := timeOrAgo("--until", c.until, now)
	if err != nil {
		return err
	}
	running, err := c.connect()
	if err != nil {
		return err
	}
	orders, err := running.Timeline(cmd.Context(), knowledge.KindOrder)
	if err != nil {
		return err
	}
	orders = slices.DeleteFunc(orders, func(order knowledge.Decision) bool {
		tooEarly := c.since != "" && order.Time.Before(since)
		tooLate := c.until != "" && order.Time.After(until)
		otherHosts := len(args) > 0 && !order.Concerns(args[0])
		return tooEarly || tooLate || otherHosts
	})
	return printAnswer(cmd, c.json, &console.OrderList{Orders: append([]knowledge.Decision{}, orders...)})
}
