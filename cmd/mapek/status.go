package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/operate"
)

func newStatusCommand() *cobra.Command {
	var where loopFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status --data DIR",
		Short:   "Show what a running loop is doing, waiting for and saving",
		Example: "  mapek status --data /var/lib/mapek\n  mapek status --server https://mapek.example.org:8470 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), answerWait)
			defer cancel()
			var status operate.Status
			if err := where.get(ctx, "/v1/status", &status); err != nil {
				return err
			}
			return printAnswer(cmd, asJSON, &status)
		},
	}
	where.add(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the status as one JSON object")
	return cmd
}
