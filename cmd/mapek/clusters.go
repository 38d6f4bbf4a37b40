package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/simbridge/cluster"
)

func newClustersCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "clusters [NAME]",
		Short:     "List the built-in clusters, or print one",
		Long:      "List the built-in clusters, or print one. Each is an ordinary cluster file: edit a copy and pass it as --cluster.",
		Example:   "  mapek clusters slow-boot > cluster.yaml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: cluster.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(cluster.Names(), "\n"))
				return err
			}
			text, ok := cluster.Builtin(args[0])
			if !ok {
				return fmt.Errorf("no built-in cluster %q (there are %s)", args[0], strings.Join(cluster.Names(), ", "))
			}
			_, err := cmd.OutOrStdout().Write(text)
			return err
		},
	}
}
