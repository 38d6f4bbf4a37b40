package main

import (
	"context"
	"errors"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/operate"
	"github.com/mapek-project/mapek/knowledge"
)

// orderCommand gives a running loop one order.
type orderCommand struct {
	loopFlags
	command knowledge.Command
	json    bool
}

func newOrderCommands() []*cobra.Command {
	return []*cobra.Command{
		new(orderCommand).build(knowledge.OrderApprove, "approve PLAN", "Let a plan that awaits approval run"),
		new(orderCommand).build(knowledge.OrderReject, "reject PLAN", "Turn down a plan that awaits approval"),
		new(orderCommand).build(knowledge.OrderPause, "pause", "Stop a running loop from starting any step, until resume"),
		new(orderCommand).build(knowledge.OrderResume, "resume", "End a pause, and give tripped actions and hosts set aside another chance"),
	}
}

func (c *orderCommand) build(order knowledge.Order, use, short string) *cobra.Command {
	c.command.Order = order
	cmd := &cobra.Command{Use: use + " --data DIR", Short: short, Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.give(cmd) }
	if order == knowledge.OrderApprove || order == knowledge.OrderReject {
		cmd.Long = short + ".\n\nPLAN is its id in `mapek status`; any unique start of one will do."
		cmd.Args = func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("give the id of one plan, from `mapek status`")
			}
			c.command.Plan = knowledge.ID(args[0])
			return nil
		}
	}
	c.add(cmd)
	cmd.Flags().StringVar(&c.command.Reason, "reason", "", "why, as `text` for the log")
	cmd.Flags().StringVar(&c.command.By, "by", "", "the `name` to log as who gave the order (default: your user name)")
	cmd.Flags().BoolVar(&c.json, "json", false, "print the result as one JSON object")
	cmd.PreRun = func(*cobra.Command, []string) {
		if me, err := user.Current(); err == nil && c.command.By == "" {
			c.command.By = me.Username
		}
	}
	return cmd
}

func (c *orderCommand) give(cmd *cobra.Command) error {
	running, err := c.connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), answerWait)
	defer cancel()
	var receipt operate.Receipt
	if err := running.Post(ctx, "/v1/commands", c.command, &receipt); err != nil {
		return err
	}
	return printAnswer(cmd, c.json, &receipt)
}
