package main

import (
	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/tool/scaffold"
)

func newInitCommand() *cobra.Command {
	var kind string
	cmd := &cobra.Command{
		Use:   "init {DIR | --for KIND [DIR]}",
		Short: "Write a starter rule set or, with --for, a config that observes a cluster",
		Long: `Write a commented rule file, its tests, a recording to replay, and the schemas that give an editor
completion. With --for, write a config that observes that kind of cluster, and rules and tests for it;
DIR is then mapek by default. The folder is created if need be. Nothing is overwritten.`,
		Example: "  mapek init rules\n  mapek init --for slurm",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && cmd.Flags().Changed("for") {
				return nil
			}
			return oneArg("name one folder for the starter, as in `mapek init rules`")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			files, folder := scaffold.ForRules(), "mapek"
			if len(args) > 0 {
				folder = args[0]
			}
			if cmd.Flags().Changed("for") {
				files, err = scaffold.ForCluster(kind)
				if err != nil {
					return err
				}
			}
			if err := files.Write(folder); err != nil {
				return err
			}
			return files.Introduce(cmd.OutOrStdout(), folder)
		},
	}
	cmd.Flags().StringVar(&kind, "for", "", "the `kind` of cluster: kubernetes, slurm, oar or libvirt")
	return cmd
}
