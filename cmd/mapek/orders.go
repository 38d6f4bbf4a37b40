package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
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
	if _, _, err := c.period(time.Now()); err != nil { // a bad flag is reported even if the loop is down
		return err
	}
	now, err := c.loopTime(cmd.Context())
	if err != nil {
		return err
	}
	since, until, err := c.period(now)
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
	isWanted := func(*knowledge.Decision) bool { return true }
	if len(args) > 0 {
		isWanted = namesHostOf(args[0])
	}
	orders = slices.DeleteFunc(orders, func(order knowledge.Decision) bool {
		tooEarly := c.since != "" && order.Time.Before(since)
		tooLate := c.until != "" && order.Time.After(until)
		return tooEarly || tooLate || !isWanted(&order)
	})
	return printAnswer(cmd, c.json, &console.OrderList{Orders: append([]knowledge.Decision{}, orders...)})
}

func (c *ordersCommand) period(now time.Time) (since, until time.Time, err error) {
	since, err = timeOrAgo("--since", c.since, now)
	if err == nil {
		until, err = timeOrAgo("--until", c.until, now)
	}
	return since, until, err
}

// loopTime returns the time that "so long ago" counts from. It is the loop's, whose clock dates the orders.
func (c *ordersCommand) loopTime(ctx context.Context) (time.Time, error) {
	if c.since == "" && c.until == "" {
		return time.Time{}, nil
	}
	var status console.Status
	err := c.get(ctx, "/v1/status", &status)
	return status.Time, err
}

// namesHostOf returns a test of whether an order named a host that fits a name, a pattern or a hostlist.
// It does not ask which hosts there are, since those of an old order may have been removed.
func namesHostOf(pattern string) func(*knowledge.Decision) bool {
	items, _ := slurmtext.ExpandHosts(pattern) // what is no hostlist may still be a name
	exact := map[string]bool{pattern: true}
	var wildcards knowledge.Selector
	for _, item := range items {
		exact[item] = true
		if strings.ContainsAny(item, "*?") {
			wildcards.Names = append(wildcards.Names, item)
		}
	}
	fits := func(host string) bool {
		return host != "" && (exact[host] || len(wildcards.Names) > 0 && wildcards.Picks(host, nil))
	}
	return func(order *knowledge.Decision) bool {
		return fits(order.Subject) || order.Command != nil && slices.ContainsFunc(order.Command.Hosts, fits)
	}
}
