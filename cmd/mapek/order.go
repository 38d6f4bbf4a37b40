package main

import (
	"cmp"
	"context"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

// orderCommand gives a running loop one order.
type orderCommand struct {
	loopFlags
	request console.OrderRequest
	json    bool
}

func newApproveCommand() *cobra.Command {
	return newOrderCommand(knowledge.OrderApprove, &cobra.Command{
		Use:     "approve PLAN --data DIR",
		Short:   "Let a plan that awaits approval run",
		Long:    "Let a plan that awaits approval run.\n\n" + planHelp,
		Example: "  mapek approve 4k7q --data /var/lib/mapek",
		Args:    onePlan,
	})
}

func newRejectCommand() *cobra.Command {
	return newOrderCommand(knowledge.OrderReject, &cobra.Command{
		Use:     "reject PLAN --data DIR",
		Short:   "Turn down a plan that awaits approval",
		Long:    "Turn down a plan that awaits approval.\n\n" + planHelp,
		Example: `  mapek reject 4k7q --reason "release tonight" --data /var/lib/mapek`,
		Args:    onePlan,
	})
}

func newPauseCommand() *cobra.Command {
	var c orderCommand
	var shrinking bool
	cmd := &cobra.Command{
		Use:   "pause [--shrinking] --data DIR",
		Short: "Stop a running loop from starting any step, or only from shrinking, until resume",
		Long: `Stop a running loop from starting any step, until resume. It then wakes no host for waiting work.

With --shrinking, it only starts no step that takes capacity away. It still wakes hosts and relieves overload.

Orders for hosts, such as wake and drain, are carried out in either pause.`,
		Example: `  mapek pause --reason "work on rack 2" --data /var/lib/mapek
  mapek pause --shrinking --reason "exam week" --data /var/lib/mapek`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.request.Order = knowledge.OrderPause
			if shrinking {
				c.request.Order = knowledge.OrderPauseShrinking
			}
			return c.give(cmd)
		},
	}
	cmd.Flags().BoolVar(&shrinking, "shrinking", false, "go on waking hosts and relieving overload")
	c.add(cmd)
	return cmd
}

func newResumeCommand() *cobra.Command {
	return newOrderCommand(knowledge.OrderResume, &cobra.Command{
		Use:     "resume --data DIR",
		Short:   "End a pause, and give tripped actions and hosts set aside another chance",
		Example: "  mapek resume --data /var/lib/mapek",
		Args:    noArgs,
	})
}

const planHelp = "PLAN is its id in `mapek status`; any unique start of one will do."

var onePlan = oneArg("give the id of one plan, from `mapek status`")

func newOrderCommand(order knowledge.Order, cmd *cobra.Command) *cobra.Command {
	var c orderCommand
	c.request.Order = order
	c.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			c.request.Plan = knowledge.ID(args[0])
		}
		return c.give(cmd)
	}
	return cmd
}

func (c *orderCommand) add(cmd *cobra.Command) {
	c.loopFlags.add(cmd)
	cmd.Flags().StringVar(&c.request.Reason, "reason", "", "why, as `text` for the log")
	cmd.Flags().StringVar(&c.request.By, "by", "", "the `name` to log as who gave the order (default: your user name)")
	addJSONFlag(cmd, &c.json)
}

// signed returns the order, in the user's name unless --by gives another.
func (c *orderCommand) signed() console.OrderRequest {
	request := c.request
	request.By = cmp.Or(request.By, userName())
	return request
}

// userName looks behind sudo, which is how most people reach the loop's data folder.
func userName() string {
	if name := os.Getenv("SUDO_USER"); name != "" {
		return name
	}
	me, err := user.Current()
	if err != nil {
		return ""
	}
	return me.Username
}

func (c *orderCommand) give(cmd *cobra.Command) error {
	running, err := c.connect()
	if err != nil {
		return err
	}
	receipt, err := c.post(cmd.Context(), running)
	if err != nil {
		return err
	}
	return printAnswer(cmd, c.json, receipt)
}

func (c *orderCommand) post(ctx context.Context, running *client.Client) (*console.Receipt, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	var receipt console.Receipt
	err := running.Post(ctx, "/v1/commands", c.signed(), &receipt)
	return &receipt, err
}
