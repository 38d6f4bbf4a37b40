package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/demo"
)

// demoLength is slow enough to read along.
const demoLength = 12 * time.Second

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch the loop manage a simulated cluster for a day",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var length time.Duration
			if isTerminal(cmd.OutOrStdout()) {
				length = demoLength
			}
			return demo.Run(cmd.Context(), cmd.OutOrStdout(), length)
		},
	}
}
