package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/starter"
)

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Write a starter rule set, with tests and a recording",
		Long: `Write a commented rule file, its tests, a recording to replay, and the schemas that give an editor
completion. The folder is created if need be. Nothing is overwritten.`,
		Example: "  mapek init rules",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("name one folder for the starter, as in `mapek init rules`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := starter.Write(args[0]); err != nil {
				return err
			}
			return starter.Introduce(cmd.OutOrStdout(), args[0])
		},
	}
}
