package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

type compareCommand struct {
	simulationFlags
	workloads, strategies, rules []string
}

func newCompareCommand() *cobra.Command {
	var c compareCommand
	cmd := &cobra.Command{
		Use:   "compare --workload PATH...",
		Short: "Simulate several strategies, and show them side by side",
		Long: `Simulate several strategies, and show them side by side. With several workloads, show their means.

A strategy's name may go on with params, as in idle-timeout:idle=5m. A flag that sets a param
applies to the strategies that have it.

The default strategy and your own rules keep to the safety limits that "mapek run" would have.
Rivals run as they were published, without them, unless they are given --config.`,
		Example: `  mapek compare --workload generated --report compare.html
  mapek compare --cluster slow-boot --workload traces/* --strategy headroom,lr-mmt --rules mine.yaml
  mapek compare --workload jobs.swf --strategy batch,idle-timeout:idle=5m,idle-timeout:idle=1h --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(c.workloads)+len(args) == 0 {
				return errors.New("compare needs --workload, a path or \"generated\"")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, append(c.workloads, args...)) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.workloads, "workload", nil, "a workload's `path` or name, as for simulate; more may follow (required)")
	flags.StringSliceVar(&c.strategies, "strategy", nil, "the `names` of built-in strategies (default: all that suit the workload)")
	flags.StringArrayVar(&c.rules, "rules", nil, "also run the rule file or folder at this `path` (repeatable)")
	c.add(cmd)
	return cmd
}

func (c *compareCommand) run(cmd *cobra.Command, workloads []string) error {
	if err := refuseOverwrite(cmd, c.inputs(workloads, c.rules...)); err != nil {
		return err
	}
	c.settings.Strategies = c.strategies
	scenarios, err := c.loadAll(cmd, workloads)
	if err != nil {
		return err
	}
	strategies, err := scenarios[0].Kind.Field(c.strategies, c.rules)
	if err != nil {
		return err
	}
	if err := errors.Join(c.tune(cmd, strategies), checkReport(c.report)); err != nil {
		return err
	}
	done := 0
	comparison, err := simulation.Compare(cmd.Context(), scenarios, strategies, func(strategy, workload string) {
		done++
		fmt.Fprintf(cmd.ErrOrStderr(), "%d/%d simulated %s on %s\n", done, len(scenarios)*len(strategies), strategy, workload)
	})
	if err != nil {
		return err
	}
	warn(cmd, comparison.Warnings()...)
	write := comparison.WriteTable
	if c.json {
		write = comparison.WriteJSON
	}
	return errors.Join(write(cmd.OutOrStdout()), c.writeReport(comparison))
}

func (c *compareCommand) loadAll(cmd *cobra.Command, workloads []string) (scenarios []*simulation.Scenario, err error) {
	for _, workload := range workloads {
		scenario, err := c.load(cmd, workload)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, scenario)
		if scenario.Kind != scenarios[0].Kind {
			return nil, fmt.Errorf("%s and %s have no mean: compare %s and %s apart", workloads[0], workload, scenarios[0].Kind.Name, scenario.Kind.Name)
		}
	}
	return scenarios, nil
}
