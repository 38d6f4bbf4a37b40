// Package orderwait follows an operator's order for some hosts until it has had its effect, or has failed.
package orderwait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// lookPause lies between two looks at the loop.
	lookPause = 250 * time.Millisecond
	// patience is how long the loop may be away, as for a restart, and how long it may take to show the
	// order or to uncordon a released host.
	patience = 2 * time.Minute
)

// Waiter follows one order.
type Waiter struct {
	// Look asks the loop for the orders that are in force, or have ended since the receipt's time.
	Look func(context.Context) ([]console.OrderProgress, error)
	// Tell is given a line for each change on the way. The ends are left to the caller.
	Tell func(line string)

	// told holds, by host, the last line.
	told map[string]string
}

// Wait keeps the receipt's orders up to date until none is under way. If it returns an error, the
// orders are as they were last seen.
func (w *Waiter) Wait(ctx context.Context, receipt *console.Receipt) error {
	w.told = map[string]string{}
	began := time.Now()
	answered := began
	shown := map[string]bool{}
	noteShown(shown, receipt.Orders)
	for {
		all, err := w.Look(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			answered = time.Now()
			receipt.Orders = receipt.Select(all)
			w.tellChanges(receipt.Orders)
			noteShown(shown, receipt.Orders)
			if isOver(receipt, all, len(shown) == len(receipt.Hosts), time.Since(began) > patience) {
				return nil
			}
		case errors.Is(err, client.ErrDown) && time.Since(answered) < patience:
			w.tell("", "the loop does not answer; waiting for it to come back")
		default:
			return err
		}
		if err := sleep.For(ctx, lookPause); err != nil {
			return err
		}
	}
}

func noteShown(hosts map[string]bool, orders []console.OrderProgress) {
	for _, order := range orders {
		hosts[order.Host] = true
	}
}

func (w *Waiter) tellChanges(orders []console.OrderProgress) {
	delete(w.told, "")
	for _, order := range orders {
		if isUnderWay(order) {
			w.tell(order.Host, console.OrderState(&order.HostOrder))
		}
	}
}

func (w *Waiter) tell(host, line string) {
	if w.told[host] != line {
		w.told[host] = line
		w.Tell(line)
	}
}

// isOver reports whether there is no more to wait for. Once it is late, only an order that is under way counts.
// allShown says that the order has been seen for each host, so that one which is missing now has gone with its host.
func isOver(receipt *console.Receipt, all []console.OrderProgress, allShown, late bool) bool {
	if receipt.Order != knowledge.OrderRelease {
		return !slices.ContainsFunc(receipt.Orders, isUnderWay) && (late || allShown)
	}
	notYetReleased := slices.ContainsFunc(all, func(order console.OrderProgress) bool {
		_, named := slices.BinarySearch(receipt.Hosts, order.Host)
		bringsBack := order.Order == knowledge.OrderWake || order.Order == knowledge.OrderPowerTest // these may go on
		return named && order.InForce() && !bringsBack && order.Since.Before(receipt.Time)
	})
	return !notYetReleased && (late || !slices.ContainsFunc(receipt.Orders, isStillClosed))
}

// isUnderWay is false for a hold whose host has failed to wake, since only a person can get that any further.
func isUnderWay(order console.OrderProgress) bool {
	return order.UnderWay() && !strings.HasPrefix(order.Detail, executor.DidNotWake)
}

// isStillClosed reports whether a running host has yet to be given back to its scheduler after a drain.
func isStillClosed(released console.OrderProgress) bool {
	return released.Order == knowledge.OrderDrain && released.Cordoned && released.HostState == knowledge.HostOn
}

// Shortfalls says, a line for each host, where an order has not had its effect.
func Shortfalls(receipt *console.Receipt) (lines []string) {
	seen := map[string]bool{}
	for _, order := range receipt.Orders {
		seen[order.Host] = true
		switch {
		case order.State == knowledge.Done, order.State == knowledge.Stands:
		case order.State == knowledge.Expired && order.HostState == knowledge.HostOn: // a short hold
		case receipt.Order != knowledge.OrderRelease:
			lines = append(lines, console.OrderState(&order.HostOrder))
		case isStillClosed(order):
			lines = append(lines, fmt.Sprintf("%s is released, but still cordoned; `mapek status` says why", order.Host))
		}
	}
	for _, host := range receipt.Hosts {
		if !seen[host] && receipt.Order != knowledge.OrderRelease {
			lines = append(lines, "the loop shows no such order for "+host+", as when a host is removed")
		}
	}
	return lines
}
