package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/tool/estimate"
)

type estimateCommand struct {
	limitsFlags
	settings simulation.Settings
	report   string
	json     bool
}

func newEstimateCommand() *cobra.Command {
	var c estimateCommand
	cmd := &cobra.Command{
		Use:   "estimate HISTORY...",
		Short: "Say what the loop would have saved on your cluster's own history",
		Long: `Say what the loop would have saved on your cluster's own history. It only reads, and needs no config.

Give the files of one history, in any order, or have it fetched:` + simulation.HistoryKinds + `
  a loop        the file that "mapek record" writes

It works out the hosts and their power, and simulates the default strategy under the default safety
limits, against the cluster as it ran and against a simple alternative. It lists what it had to assume.`,
		Example: `  mapek estimate sacct.txt nodes.txt --price 0.25 --report estimate.html
  mapek estimate --slurm --since 90d --save history
  mapek estimate --kubernetes --prometheus http://prometheus:9090
  mapek estimate jobs.swf --cluster cluster.yaml --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("estimate needs files of history, or --slurm, --kubernetes or --prometheus URL")
			}
			return nil
		},
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.settings.Cluster, "cluster", "",
		"a cluster `file`, a file of hosts, or a name from \"mapek clusters\" (default: worked out from the history)")
	addEnergyFlags(cmd, &c.settings)
	c.settings.Tariff.Repeat = true
	flags.StringVar(&c.settings.Unit, "unit", "",
		"the `unit` of demand, where the file gives none: percent, fraction, cores, millicores or mips")
	flags.StringArrayVar(&c.settings.Columns, "column", nil,
		"say which column of a CSV has a role such as time, task, cpu, price or carbon, as `ROLE=HEADER` (repeatable)")
	c.limitsFlags.add(cmd)
	flags.StringVar(&c.report, "report", "", "write the estimate as a page to this HTML `file`")
	addJSONFlag(cmd, &c.json)
	return cmd
}

func (c *estimateCommand) run(cmd *cobra.Command, paths []string) (err error) {
	if err := refuseOverwrite(cmd, slices.Concat(paths, energyInputs(c.settings), []string{c.settings.Cluster, c.config})); err != nil {
		return err
	}
	c.settings.Limits, err = c.limitsFlags.load()
	if err != nil {
		return err
	}
	stages, stop := reportStages(cmd.ErrOrStderr())
	defer stop()
	stages.begin("reading the history")
	parts, err := estimate.Load(cmd.Context(), paths, c.settings)
	if err != nil {
		return err
	}
	if err := checkReport(c.report); err != nil {
		return err
	}
	result, err := estimate.Make(cmd.Context(), parts, stages.reach)
	stop()
	for _, part := range parts {
		warn(cmd, part.Warnings...)
	}
	if err != nil {
		return err
	}
	return errors.Join(printAnswer(cmd, c.json, result), c.writeReport(cmd, result))
}

func (c *estimateCommand) writeReport(cmd *cobra.Command, result *estimate.Estimate) error {
	if c.report == "" {
		return nil
	}
	page, err := result.Page()
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.report, page, 0o666); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "wrote", c.report)
	return nil
}
