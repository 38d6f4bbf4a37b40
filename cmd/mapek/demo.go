package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/demo"
)

// demoLength is slow enough to read along.
const demoLength = 12 * time.Second

func newDemoCommand() *cobra.Command {
	var config string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the loop manage a simulated cluster for a day",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			safety, err := simulatedSafety(config)
			if err != nil {
				return err
			}
			var length time.Duration
			if isTerminal(cmd.OutOrStdout()) {
				length = demoLength
			}
			return demo.Run(cmd.Context(), cmd.OutOrStdout(), length, safety)
		},
	}
	cmd.Flags().StringVar(&config, "config", "", safetyUsage)
	return cmd
}
