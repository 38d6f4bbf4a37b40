package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/workflowsim"
	"github.com/mapek-project/mapek/knowledge"
)

type simulateCommand struct {
	simulationFlags
	workload, strategy, rules string
	paths                     simulation.Paths
}

func newSimulateCommand() *cobra.Command {
	var c simulateCommand
	cmd := &cobra.Command{
		Use:   "simulate --workload PATH",
		Short: "Run the loop on a simulated cluster, and report energy and service",
		Long: `Run the loop on a simulated cluster, and report energy and service.

Strategies for usage traces: headroom (the default), first-fit, wpm, thr-mmt, lr-mmt.
Strategies for pods: kubernetes (the default), empty-only, autoscaler, repack.
Strategies for batch logs: batch (the default), always-on, idle-timeout.
Strategies for FPGA tasks: partial (the default), ocm, emp, sap.
Workflows have the strategies of "mapek schedule".

The loop keeps to the safety limits that "mapek run" would have. A rival, which is any strategy but
the default, runs as it was published, without them, unless it is given --config.`,
		Example: `  mapek simulate --workload generated
  mapek simulate --cluster cluster.yaml --workload traces/20110303 --unserved 0.1 --report day.html
  mapek simulate --cluster cluster.yaml --workload pods.csv --actions actions.csv
  mapek simulate --workload jobs.swf --strategy idle-timeout --idle 15m --json
  mapek simulate --cluster fpga-64 --workload synthetic-fpga --tasks 10000 --strategy sap`,
		Args: cobra.MatchAll(noArgs, needsFlag("workload", `a path or "generated"`)),
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.workload, "workload", "", "the `path` of usage traces, pods, a batch log, a workflow or FPGA tasks; or \"generated\" or \"synthetic-fpga\" for invented ones (required)")
	flags.StringVar(&c.strategy, "strategy", "", "the `name` of a built-in strategy (default: the best for the workload)")
	addRulesFlag(cmd, &c.rules, "run the rule file or folder at this `path` instead, or beside --strategy")
	c.add(cmd)
	flags.StringVar(&c.paths.Actions, "actions", "", "write the actions to this CSV `file`")
	flags.StringVar(&c.paths.Events, "record", "", "write the events to this `file`, for replay")
	flags.StringVar(&c.paths.Decisions, "decisions", "", "write every decision to this JSON Lines `file`")
	return cmd
}

func (c *simulateCommand) run(cmd *cobra.Command) error {
	if err := refuseOverwrite(cmd, c.inputs([]string{c.workload}, c.rules)); err != nil {
		return err
	}
	c.settings.Strategies = []string{c.strategy}
	scenario, err := c.load(cmd, c.workload)
	if err != nil {
		return err
	}
	strategy, err := scenario.Kind.Choose(c.strategy, c.rules)
	if err != nil {
		return err
	}
	tuned := []simulation.Strategy{strategy}
	if err := errors.Join(c.tune(cmd, tuned), checkReport(c.report)); err != nil {
		return err
	}
	result, err := c.simulate(cmd, scenario, tuned[0])
	if err != nil {
		return err
	}
	warn(cmd, result.Warnings...)
	if err := c.print(cmd.OutOrStdout(), scenario.Kind, result); err != nil {
		return err
	}
	return c.writeReport(&simulation.Comparison{
		Scenarios: []*simulation.Scenario{scenario},
		Entries:   []simulation.Entry{tuned[0].Entry(result)},
	})
}

// inputs returns the paths that a simulation reads.
func (f *simulationFlags) inputs(workloads []string, rules ...string) []string {
	return slices.Concat(workloads, ruleInputs(rules...), energyInputs(f.settings), []string{f.settings.Cluster, f.config})
}

func (c *simulateCommand) simulate(cmd *cobra.Command, scenario *simulation.Scenario, strategy simulation.Strategy) (_ *simulation.Result, err error) {
	var files simulation.Files
	defer func() { err = errors.Join(err, files.Close()) }()
	if err := files.Create(c.paths); err != nil {
		return nil, err
	}
	run, err := scenario.Prepare(strategy, files.Actions)
	if err != nil {
		return nil, err
	}
	if c.report != "" {
		run.KeepHistory()
	}
	reach, done := showProgress(cmd.ErrOrStderr(), "simulating", run.Start, run.End)
	defer done()
	return run.Finish(cmd.Context(), func(record knowledge.Record) error {
		reach(record.Time)
		return files.Write(record)
	})
}

func (c *simulateCommand) print(w io.Writer, kind *simulation.Kind, result *simulation.Result) error {
	if c.json {
		return writeJSON(w, result)
	}
	if placed, ok := result.Totals.(*workflowsim.Totals); ok && c.settings.Kind == simulation.Workflows {
		if err := placed.WriteTable(w); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	summary, err := kind.Summary(result)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, summary)
	return err
}
