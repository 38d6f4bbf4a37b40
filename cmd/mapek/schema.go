package main

import (
	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/testfile"
	"github.com/mapek-project/mapek/rules"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [rules|tests]",
		Short: "Print the JSON Schema of rule files or rule tests, for editors",
		Long: `Print the JSON Schema of rule files (the default) or of rule tests. An editor with the YAML language
server uses it for a file that starts with:

  # yaml-language-server: $schema=PATH`,
		Example: `  mapek schema > .schemas/rules.json
  mapek schema tests > .schemas/tests.json`,
		ValidArgs: []string{"rules", "tests"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			schema := rules.Schema
			if len(args) == 1 && args[0] == "tests" {
				schema = testfile.Schema
			}
			_, err := cmd.OutOrStdout().Write(schema())
			return err
		},
	}
}
