package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/server/orderwait"
	"github.com/mapek-project/mapek/knowledge"
)

const hostsHelp = `

HOST is a name, a pattern with * and ?, or a Slurm hostlist such as node[01-08]. Quote a pattern, or the shell may
expand it. --label narrows the hosts, or picks them by itself. If the order is refused for one host, it is given
for none.`

// hostOrderCommand gives a running loop an order for some hosts.
type hostOrderCommand struct {
	orderCommand
	labels  []string
	length  time.Duration
	wait    bool
	timeout time.Duration
}

func newWakeCommand() *cobra.Command {
	return newHostOrderCommand(knowledge.OrderWake, &cobra.Command{
		Use:   "wake HOST... --data DIR",
		Short: "Switch hosts on, and leave them to the loop",
		Long: "Switch hosts on, however short their sleep has been. The loop may switch them off again once they\n" +
			"have been on for least_on. To keep them on, use `mapek hold`.",
		Example: "  mapek wake node07 --wait --data /var/lib/mapek",
	})
}

func newSleepCommand() *cobra.Command {
	return newHostOrderCommand(knowledge.OrderSleep, &cobra.Command{
		Use:   "sleep HOST... --data DIR",
		Short: "Empty hosts onto the running ones, and switch them off",
		Long: "Empty hosts onto the running ones, and switch them off. It is refused for a protected host, or if the\n" +
			"reserve would break. The loop may wake them again, unless they are drained too.",
		Example: "  mapek sleep 'node[05-08]' --reason 'heat wave' --data /var/lib/mapek",
	})
}

func newHoldCommand() *cobra.Command {
	return newHostOrderCommand(knowledge.OrderHold, &cobra.Command{
		Use:     "hold HOST... [--for DURATION] --data DIR",
		Short:   "Wake hosts and keep them on",
		Long:    "Wake hosts and keep them on, until --for has passed or they are released.",
		Example: "  mapek hold --label rack=r2 --for 4h --reason course --data /var/lib/mapek",
	})
}

func newDrainCommand() *cobra.Command {
	return newHostOrderCommand(knowledge.OrderDrain, &cobra.Command{
		Use:   "drain HOST... --data DIR",
		Short: "Empty hosts for maintenance, and keep them out of service",
		Long: "Close hosts to new work and empty them, waking others if need be. They stay closed until they are\n" +
			"released. Work that cannot move is named and waited for, and never killed.\n\n" +
			"Without --wait, the command ends before the hosts are empty. To switch them off too, use `mapek sleep`.",
		Example: "  mapek drain node07 --reason 'new disks' --wait --data /var/lib/mapek",
	})
}

func newReleaseCommand() *cobra.Command {
	return newHostOrderCommand(knowledge.OrderRelease, &cobra.Command{
		Use:     "release HOST... --data DIR",
		Short:   "End the orders for hosts, and give them back to the loop",
		Long:    "End the holds and drains of hosts, call off their switching off, and give them back to the loop.",
		Example: "  mapek release node07 --data /var/lib/mapek",
	})
}

func newPowerTestCommand() *cobra.Command {
	return newHostOrderCommand(knowledge.OrderPowerTest, &cobra.Command{
		Use:   "power-test HOST... --data DIR",
		Short: "Switch a host off and on again, to prove that it can be woken",
		Long: "Empty a host, switch it off and on again, and print how long each took. The exit status is 1,\n" +
			"with the cause, if it does not come back. The loop carries the test out, so it goes on if this\n" +
			"command is interrupted.",
		Example: "  mapek power-test node07 --data /var/lib/mapek",
	})
}

func newHostOrderCommand(order knowledge.Order, cmd *cobra.Command) *cobra.Command {
	var c hostOrderCommand
	c.request.Order = order
	cmd.Long += hostsHelp
	cmd.Args = c.check
	cmd.RunE = c.run

	flags := cmd.Flags()
	flags.StringArrayVarP(&c.labels, "label", "l", nil, "only hosts with this label, as `name=value`; may be repeated")
	if order == knowledge.OrderHold {
		flags.Var(newDurationFlag(&c.length, 0), "for", "how long the hold lasts, a `duration` (default: until release)")
	}
	if order == knowledge.OrderPowerTest {
		c.wait = true
	} else {
		flags.BoolVar(&c.wait, "wait", false, "wait until it has had its effect, and exit with 1 if it has not")
	}
	flags.Var(newDurationFlag(&c.timeout, 0), "timeout", "stop waiting after this `duration`; the order goes on")
	flags.BoolVar(&c.request.DryRun, "dry-run", false, "check the order and list its hosts, but do not give it")
	c.add(cmd)
	return cmd
}

// check reads the arguments and flags into the request.
func (c *hostOrderCommand) check(cmd *cobra.Command, hosts []string) (err error) {
	switch {
	case len(hosts)+len(c.labels) == 0:
		return errors.New("name the hosts, or give --label")
	case cmd.Flags().Changed("for") && c.length == 0:
		return errors.New("--for must be above 0; leave it out to hold until release")
	case c.timeout > 0 && !c.wait:
		return errors.New("--timeout goes with --wait")
	}
	c.request.Hosts = hosts
	c.request.For = knowledge.SecondsOf(c.length)
	c.request.Labels, err = parseLabels(c.labels)
	return err
}

func parseLabels(pairs []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, pair := range pairs {
		name, value, isPair := strings.Cut(pair, "=")
		if !isPair || name == "" {
			return nil, fmt.Errorf("--label takes name=value, not %s", humantext.Quote(pair))
		}
		if earlier, repeated := labels[name]; repeated && earlier != value {
			return nil, fmt.Errorf("--label gives %s two values, and a host must have all labels", humantext.Quote(name))
		}
		labels[name] = value
	}
	return labels, nil
}

func (c *hostOrderCommand) run(cmd *cobra.Command, _ []string) error {
	running, err := c.connect()
	if err != nil {
		return err
	}
	receipt, err := c.post(cmd.Context(), running)
	if err != nil {
		return err
	}
	if c.wait && !receipt.DryRun {
		return c.seeThrough(cmd, receipt)
	}
	if err := printAnswer(cmd, c.json, receipt); err != nil {
		return err
	}
	if receipt.HasFailure() {
		return errFound
	}
	return nil
}

// seeThrough shows an order's progress, and then how it has ended.
func (c *hostOrderCommand) seeThrough(cmd *cobra.Command, receipt *console.Receipt) error {
	ctx := cmd.Context()
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	tell := func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), humantext.Printable(line)) }
	path := "/v1/orders?" + url.Values{"since": {receipt.Time.Format(time.RFC3339Nano)}}.Encode()
	waiter := orderwait.Waiter{Tell: tell, Look: func(ctx context.Context) ([]console.OrderProgress, error) {
		var answer console.HostOrders
		err := c.getPromptly(ctx, path, &answer) // it connects anew, as a restart may change the loop's address
		return answer.Orders, err
	}}
	err := waiter.Wait(ctx, receipt)
	timedOut := err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if err != nil {
		tell("the order goes on; `mapek status` shows how it stands")
	}
	if err != nil && !timedOut {
		return err
	}
	// With no order left to show, the text would say that one has just been given.
	if c.json || len(receipt.Orders) > 0 || receipt.Order == knowledge.OrderRelease {
		if err := printAnswer(cmd, c.json, receipt); err != nil {
			return err
		}
	}
	shortfalls := orderwait.Shortfalls(receipt)
	switch {
	case timedOut:
		tell("mapek: gave up waiting after " + duration.Format(c.timeout))
	case len(shortfalls) > 0:
		tell(fmt.Sprintf("mapek: not carried out for %d of %s: %s",
			len(shortfalls), humantext.Count(len(receipt.Hosts), "host"), shortfalls[0]))
	default:
		return nil
	}
	return errFound
}
