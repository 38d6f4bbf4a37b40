package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/rules"
)

func newRulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rules",
		Short:   "Print the built-in energy rules",
		Long:    "Print the built-in energy rules. They are an ordinary rule file: edit a copy and pass it as --rules.",
		Example: "  mapek rules > energy.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), rules.Energy().Record().Files[0].Text)
			return err
		},
	}
}
