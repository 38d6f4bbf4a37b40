package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/tool/estimate"
)

type estimateCommand struct {
	limitsFlags
	source   fetchFlags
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
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !c.source.given() {
				return errors.New("estimate needs files of history, or --slurm, --kubernetes or --prometheus URL")
			}
			return c.source.check(cmd)
		},
		RunE: c.run,
	}
	c.source.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.settings.Cluster, "cluster", "",
		"a cluster `file`, a file of hosts, or a name from \"mapek clusters\" (default: worked out from the history)")
	addEnergyFlags(cmd, &c.settings)
	flags.StringVar(&c.settings.Unit, "unit", "",
		"the `unit` of demand, where the file gives none: percent, fraction, cores, millicores or mips")
	flags.StringArrayVar(&c.settings.Columns, "column", nil,
		"say which column of a CSV has a role such as time, task, cpu, price or carbon, as `ROLE=HEADER` (repeatable)")
	c.add(cmd)
	flags.StringVar(&c.report, "report", "", "write the estimate as a page to this HTML `file`")
	addJSONFlag(cmd, &c.json)
	return cmd
}

func (c *estimateCommand) run(cmd *cobra.Command, paths []string) (err error) {
	inputs := slices.Concat(paths, energyInputs(c.settings), c.source.inputs(), []string{c.settings.Cluster, c.config})
	if err := refuseOverwrite(cmd, inputs); err != nil {
		return err
	}
	c.settings.Limits, err = c.limitsFlags.load()
	if err != nil {
		return err
	}
	result, err := c.estimate(cmd, paths)
	if err != nil {
		return err
	}
	return errors.Join(printAnswer(cmd, c.json, result), c.writeReport(cmd, result))
}

func (c *estimateCommand) estimate(cmd *cobra.Command, paths []string) (*estimate.Estimate, error) {
	stages, stop := reportStages(cmd.ErrOrStderr())
	defer stop()
	parts, err := c.load(cmd.Context(), paths, stages)
	if err != nil {
		return nil, err
	}
	if err := checkReport(c.report); err != nil {
		return nil, err
	}
	return estimate.Make(cmd.Context(), parts, stages.reach)
}

func (c *estimateCommand) load(
	ctx context.Context,
	paths []string,
	stages *stageReporter,
) ([]*simulation.Scenario, error) {
	if !c.source.given() {
		stages.begin("reading the history")
		return estimate.Load(ctx, paths, c.settings)
	}
	folder, remove, err := c.source.folder()
	if err != nil {
		return nil, err
	}
	defer remove()
	fetched, err := c.source.fetch(ctx, folder, stages)
	if err != nil {
		return nil, err
	}
	stages.begin("reading the history")
	parts, err := estimate.Load(ctx, slices.Concat(paths, fetched), c.settings)
	if c.source.save != "" {
		return parts, err
	}
	return withoutFolder(folder, parts, err)
}

func (c *estimateCommand) writeReport(cmd *cobra.Command, result *estimate.Estimate) error {
	if c.report == "" {
		return nil
	}
	page, err := result.Page()
	if err != nil {
		return err
	}
	return savePage(cmd, c.report, page)
}
