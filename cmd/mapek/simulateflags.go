package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/report"
	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// paramFlag is a short way to write --param for a built-in rule set.
type paramFlag struct{ flag, param, usage string }

var deadlineFactor = paramFlag{"deadline-factor", "deadline_factor", "let a workflow take this `multiple` of HEFT's makespan, to save energy (default 1)"}

var paramFlags = []paramFlag{
	deadlineFactor,
	{"unserved", "unserved_percent", "the `percent` of demand that headroom may leave unserved"},
	{"power-cap", "power_cap_watts", "the most `watts` that headroom may plan for the cluster"},
	{"minimize", "minimize", "`what` headroom saves: energy, or with --prices, cost or carbon"},
	{"idle", "idle", "the `duration` after which idle-timeout switches a node off, such as 15m"},
}

// simulationFlags are what simulate and compare have in common.
type simulationFlags struct {
	limitsFlags
	settings simulation.Settings
	params   []string
	report   string
	json     bool
}

func (f *simulationFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.settings.Cluster, "cluster", "", "a cluster `file`, a file of hosts, or a name from \"mapek clusters\" (default: the hosts that the workload describes, or else classic; taurus for a batch log, e1 for a workflow, fpga-128 for FPGA tasks)")
	flags.StringVar(&f.settings.Governor, "governor", "", "give every host the frequency governor of this `name`, such as ondemand")
	addEnergyFlags(cmd, &f.settings)
	flags.StringVar(&f.settings.Unit, "unit", "",
		"the `unit` of demand, where neither header nor cells give one: percent, fraction, cores, millicores or mips")
	flags.StringArrayVar(&f.settings.Columns, "column", nil,
		"say which column of a CSV has a role such as time, task, cpu, price or carbon, as `ROLE=HEADER` (repeatable)")
	flags.IntVar(&f.settings.Jobs, "jobs", 0, "run only this `number` of jobs from the top of a batch log")
	flags.IntVar(&f.settings.Tasks, "tasks", 1000, "the `number` of tasks to generate")
	flags.Uint64Var(&f.settings.Seed, "seed", 1, "the `number` that seeds a generated workload")
	flags.StringVar(&f.settings.Arrivals, "arrivals", "", "the `distribution` of synthetic-fpga's gaps: uniform (the default), poisson, gamma or gamma:SHAPE")
	flags.Float64Var(&f.settings.Gap, "arrival-gap", 0, "the mean `seconds` between synthetic-fpga's arrivals (default 25.5)")
	flags.StringArrayVar(&f.params, "param", nil, "give a param of the rules another value, as `NAME=VALUE` (repeatable)")
	for _, short := range paramFlags {
		flags.String(short.flag, "", short.usage)
	}
	f.limitsFlags.add(cmd)
	flags.StringVar(&f.report, "report", "", "write a page with charts to this HTML `file`")
	addJSONFlag(cmd, &f.json)
}

// load reads a workload, and prints its warnings and what had to be assumed.
func (f *simulationFlags) load(cmd *cobra.Command, workload string) (*simulation.Scenario, error) {
	var err error
	f.settings.Limits, err = f.limitsFlags.load()
	if err != nil {
		return nil, err
	}
	scenario, err := simulation.Load(workload, f.settings)
	if err != nil {
		return nil, err
	}
	warn(cmd, scenario.Warnings...)
	for _, assumption := range scenario.Assumptions {
		fmt.Fprintln(cmd.ErrOrStderr(), "assumed:", humantext.Printable(string(assumption)))
	}
	return scenario, nil
}

// tune gives the strategies the params that the flags ask for.
func (f *simulationFlags) tune(cmd *cobra.Command, strategies []simulation.Strategy) error {
	var params []simulation.Param
	for _, short := range paramFlags {
		if flag := cmd.Flag(short.flag); flag != nil && flag.Changed {
			params = append(params, simulation.Param{Name: short.param, Value: flag.Value.String(), Flag: "--" + short.flag})
		}
	}
	for _, text := range f.params {
		param, err := simulation.ParseParam("--param", text)
		if err != nil {
			return err
		}
		params = append(params, param)
	}
	return simulation.Tune(strategies, params)
}

// checkReport fails before a long run if its report could not be written after it. It leaves an
// earlier report as it is.
func checkReport(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

func (f *simulationFlags) writeReport(comparison *simulation.Comparison) error {
	if f.report == "" {
		return nil
	}
	page, err := report.Page(comparison)
	if err != nil {
		return err
	}
	return os.WriteFile(f.report, page, 0o666)
}
