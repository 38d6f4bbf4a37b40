package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/connect/connector/kubernetes"
	"github.com/mapek-project/mapek/internal/server/handback"
)

type handBackCommand struct {
	config string
	loop   kubernetes.Installation
}

func newHandBackCommand() *cobra.Command {
	var c handBackCommand
	cmd := &cobra.Command{
		Use:   "hand-back --config FILE --stop WORKLOAD --pods SELECTOR",
		Short: "Remove a loop from Kubernetes, and leave no node asleep or marked",
		Long: `Remove a loop from Kubernetes, and leave no node asleep or marked. The Helm chart runs this
before an uninstall, and before a return to observe.

It deletes the loop's workloads, but not their volumes, and waits for their pods to end. Then it wakes
each node that has the loop's cordon, and lifts the loop's marks. It names every node that keeps one,
and the exit status is then 1. If the config's mode is observe, it does nothing.`,
		Example: "  mapek hand-back --config mapek.yaml --stop statefulset/mapek --pods app.kubernetes.io/name=mapek",
		Args: cobra.MatchAll(
			noArgs,
			needsFlag("config", "the config with which the loop runs"),
			needsFlag("stop", "the loop's workload"),
			needsFlag("pods", "a label selector for the loop's pods"),
		),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.config, "config", "", "the config `file` with which the loop runs (required)")
	flags.StringVar(&c.loop.Namespace, "namespace", "mapek", "the `name` of the loop's namespace")
	flags.StringArrayVar(&c.loop.Workloads, "stop", nil,
		"a `workload` to delete, as statefulset/NAME or deployment/NAME; may be repeated (required)")
	flags.StringVar(&c.loop.Pods, "pods", "", "a label `selector` for the pods to wait for (required)")
	return cmd
}

func (c *handBackCommand) run(cmd *cobra.Command, _ []string) error {
	if err := c.loop.Check(); err != nil {
		return err
	}
	logger, err := newLogger(cmd.ErrOrStderr(), "warn")
	if err != nil {
		return err
	}
	stop := func(ctx context.Context) error { return c.loop.Stop(ctx, logger) }
	err = handback.HandBack{Config: c.config, StopLoop: stop, Out: cmd.OutOrStdout(), Logger: logger}.Run(cmd.Context())
	if errors.Is(err, handback.ErrIncomplete) {
		return errFound
	}
	return err
}
