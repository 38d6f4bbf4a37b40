package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/server/wakeall"
	"github.com/mapek-project/mapek/knowledge"
)

type wakeAllCommand struct {
	orderCommand
	direct bool
	config string
	gap    time.Duration
}

func newWakeAllCommand() *cobra.Command {
	var c wakeAllCommand
	c.request.Order = knowledge.OrderWakeAll
	cmd := &cobra.Command{
		Use:   "wake-all --data DIR",
		Short: "Wake every host that the loop put to sleep, and stop it from shrinking",
		Long: `Wake every host that the loop put to sleep, in batches, and pause the loop's shrinking.
The loop still wakes hosts and relieves overload. A drained host is left as it is.

It waits until each host has woken or its effector has accepted the power_on, and until the loop's
cordons are lifted. It names every other host, and the exit status is then 1.

If the loop does not answer, this command calls the effector itself for the hosts listed in the data
folder, and the loop comes back paused.`,
		Example: "  mapek wake-all --data /var/lib/mapek\n  mapek wake-all --data /var/lib/mapek --direct --gap 10s",
		Args:    noArgs,
		RunE:    c.run,
	}
	c.add(cmd)
	cmd.Flags().BoolVar(&c.direct, "direct", false, "call the effector without asking the loop first")
	cmd.Flags().StringVar(&c.config, "config", "", "without the loop: the config `file` (default: the one that it last ran with)")
	cmd.Flags().Var(newDurationFlag(&c.gap, 0), "gap", "without the loop: the `duration` between batches (default: the hosts' boot time)")
	return cmd
}

func (c *wakeAllCommand) run(cmd *cobra.Command, _ []string) error {
	switch {
	case c.target.DataDir == "" && c.direct:
		return errors.New("--direct needs --data, the folder that lists the sleeping hosts")
	case c.target.DataDir == "":
		err := c.throughLoop(cmd)
		if errors.Is(err, client.ErrDown) {
			return fmt.Errorf("%w; on its machine, `mapek wake-all --data DIR` works without it", err)
		}
		return err
	case !c.direct:
		err := c.throughLoop(cmd)
		if !errors.Is(err, client.ErrDown) || cmd.Context().Err() != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "%v\ngoing on without it\n", err)
	}
	return c.withoutLoop(cmd)
}

// wakeReceipt is the loop's answer to wake-all, and what came of it.
type wakeReceipt struct {
	*console.Receipt
	Failed []wakeall.Wake `json:"failed,omitempty"`
	// Marked are the other hosts that still have a cordon of the loop's.
	Marked []string `json:"marked,omitempty"`
	// Drained says, by host, who ordered the drain that keeps it out of service.
	Drained map[string]string `json:"drained,omitempty"`
}

// throughLoop gives the order to a running loop, and sees it through.
func (c *wakeAllCommand) throughLoop(cmd *cobra.Command) error {
	running, err := c.connect()
	if err != nil {
		return err
	}
	receipt, err := c.post(cmd.Context(), running)
	if err != nil {
		return err
	}
	if !c.json {
		if err := receipt.WriteText(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	var drained map[string]string
	look := func(ctx context.Context) (wakeall.Progress, error) {
		progress, err := progressOf(ctx, running)
		drained = progress.Drained
		return progress, err
	}
	failed, err := wakeall.Follow(cmd.Context(), receipt.Waking, look)
	var marked []string
	if err == nil {
		marked, err = wakeall.FollowMarks(cmd.Context(), failed, look)
	}
	if err != nil && cmd.Context().Err() == nil {
		return err
	}
	if c.json {
		if err := printAnswer(cmd, true, wakeReceipt{receipt, failed, marked, drained}); err != nil {
			return err
		}
	} else {
		for _, wake := range failed {
			fmt.Fprintln(cmd.OutOrStdout(), humantext.Printable(wake.Host+": not woken: "+wake.Error))
		}
		for _, host := range marked {
			fmt.Fprintln(cmd.OutOrStdout(), humantext.Printable(host+": still cordoned; `mapek explain` says why"))
		}
		wakeall.WriteDrained(cmd.OutOrStdout(), drained)
	}
	if len(failed)+len(marked) > 0 {
		return errFound
	}
	return nil
}

func progressOf(ctx context.Context, running *client.Client) (wakeall.Progress, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	var status console.Status
	err := running.Get(ctx, "/v1/status", &status)
	progress := wakeall.Progress{
		Paused: status.Paused, Asleep: status.Asleep, Waiting: status.Waiting, SetAside: map[string]string{},
		Marked: status.Marked, Drained: map[string]string{},
	}
	for _, order := range status.Orders {
		if order.Order == knowledge.OrderDrain && order.InForce() {
			progress.Drained[order.Host] = wakeall.DrainedBy(&order)
		}
	}
	for _, host := range status.SetAside {
		progress.SetAside[host.Host] = host.Reason
		if !slices.Contains(status.Asleep, host.Host) { // its scheduler gave up waking it, so it is still off
			progress.Asleep = append(progress.Asleep, host.Host)
		}
	}
	return progress, err
}

func (c *wakeAllCommand) withoutLoop(cmd *cobra.Command) error {
	if _, err := os.Stat(c.target.DataDir); err != nil {
		return err
	}
	if c.config == "" {
		address, err := client.AddressIn(c.target.DataDir)
		if err != nil {
			return err
		}
		c.config = address.Config
	}
	logger, err := newLogger(cmd.ErrOrStderr(), "warn")
	if err != nil {
		return err
	}
	waker := wakeall.Waker{DataDir: c.target.DataDir, Config: c.config, Logger: logger, Progress: func(hosts []string) {
		fmt.Fprintln(cmd.ErrOrStderr(), "waking", humantext.Printable(strings.Join(hosts, ", ")))
	}}
	if cmd.Flags().Changed("gap") {
		waker.Gap = &c.gap
	}
	report, err := waker.WakeAll(cmd.Context(), c.signed().Command)
	if err != nil {
		return err
	}
	if err := printAnswer(cmd, c.json, report); err != nil || report.Complete() {
		return err
	}
	return errFound
}
