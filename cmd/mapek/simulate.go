package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/simulation"
	"github.com/mapek-project/mapek/internal/timeline"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// generatedWorkload is the name that asks for invented load instead of a path.
const generatedWorkload = "generated"

type simulateCommand struct {
	cluster, workload, rules   string
	actions, record, decisions string
	params                     []string
	seed                       uint64
	tasks                      int
	json                       bool
}

func newSimulateCommand() *cobra.Command {
	var c simulateCommand
	cmd := &cobra.Command{
		Use:   "simulate --cluster C --workload PATH",
		Short: "Run the loop on a simulated cluster, and report energy and service",
		Example: `  mapek simulate --cluster classic --workload generated
  mapek simulate --cluster cluster.yaml --workload traces/20110303 --rules energy.yaml --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.cluster, "cluster", "classic", "a cluster `file`, or a name from \"mapek clusters\"")
	flags.StringVar(&c.workload, "workload", "", "a `folder` of PlanetLab traces, or \"generated\" for an invented day")
	flags.StringVar(&c.rules, "rules", "", "a rule `file` or folder (default: the built-in energy rules)")
	flags.StringVar(&c.actions, "actions", "", "write the actions to this CSV `file`")
	flags.StringVar(&c.record, "record", "", "write the events to this `file`, for replay")
	flags.StringVar(&c.decisions, "decisions", "", "write every decision to this JSON Lines `file`")
	flags.StringArrayVar(&c.params, "param", nil, "give a param of the rules another value, as `NAME=VALUE` (repeatable)")
	flags.IntVar(&c.tasks, "tasks", 1000, "how many tasks to generate")
	flags.Uint64Var(&c.seed, "seed", 1, "the seed of a generated workload")
	flags.BoolVar(&c.json, "json", false, "print the result as JSON")
	cobra.CheckErr(cmd.MarkFlagRequired("workload"))
	return cmd
}

func (c *simulateCommand) run(cmd *cobra.Command) (err error) {
	set, err := loadRules(c.rules)
	if err != nil {
		return err
	}
	params := make([]simulation.Param, len(c.params))
	for i, text := range c.params {
		if params[i], err = simulation.ParseParam(text); err != nil {
			return err
		}
	}
	if set, err = simulation.Tune(set, params); err != nil {
		return err
	}
	spec, err := cluster.Load(c.cluster)
	if err != nil {
		return err
	}
	load, err := c.loadWorkload()
	if err != nil {
		return err
	}
	for _, warning := range load.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
	var files outputs
	defer func() { err = errors.Join(err, files.close()) }()
	if err := files.create(c); err != nil {
		return err
	}
	world, err := plant.New(spec, load, plant.Options{Actions: files.actions})
	if err != nil {
		return err
	}

	bar := newProgress(cmd.ErrOrStderr(), "simulating", plant.Start(), world.End())
	err = loop.Simulate(cmd.Context(), loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
		bar.reach(record.Time)
		return files.write(record)
	}}, world)
	bar.clear()
	if err := errors.Join(err, world.Flush()); err != nil {
		return err
	}
	return c.report(cmd.OutOrStdout(), world)
}

// maxGeneratedTasks keeps a slip of the keyboard from filling memory.
const maxGeneratedTasks = 1_000_000

func (c *simulateCommand) loadWorkload() (*workload.Workload, error) {
	switch {
	case c.workload != generatedWorkload:
		return workload.Load(c.workload)
	case c.tasks < 1 || c.tasks > maxGeneratedTasks:
		return nil, fmt.Errorf("--tasks %d: give a number from 1 to %d", c.tasks, maxGeneratedTasks)
	default:
		return workload.Generate(c.tasks, 24*time.Hour, c.seed), nil
	}
}

func (c *simulateCommand) report(w io.Writer, world *plant.Plant) error {
	totals := world.Totals()
	if c.json {
		return json.NewEncoder(w).Encode(totals)
	}
	baseline := world.Baseline()
	_, err := fmt.Fprintf(w, `energy       %.1f kWh (modelled)
saved        %.1f kWh against %q, which takes %.1f
unserved     %.3f %% of demand
overloaded   %.3f %% of the time that hosts were on
migrations   %d
boots        %d
`, totals.EnergyKWh, baseline.EnergyKWh-totals.EnergyKWh, plant.BaselineName, baseline.EnergyKWh,
		totals.UnservedPercent, totals.OverloadedPercent, totals.Migrations, totals.Boots)
	return err
}

// outputs are the files that a run writes. Each is nil unless it was asked for.
type outputs struct {
	actions   io.Writer
	events    *events.Writer
	decisions *timeline.JSON
	closers   []func() error
}

func (o *outputs) create(c *simulateCommand) error {
	if c.actions != "" {
		file, err := os.Create(c.actions)
		if err != nil {
			return err
		}
		o.actions, o.closers = file, append(o.closers, file.Close)
	}
	if c.decisions != "" {
		file, err := os.Create(c.decisions)
		if err != nil {
			return err
		}
		o.decisions = timeline.NewJSON(file)
		o.closers = append(o.closers, o.decisions.Flush, file.Close)
	}
	if c.record != "" {
		recording, err := events.Create(c.record)
		if err != nil {
			return err
		}
		o.events, o.closers = recording, append(o.closers, recording.Close)
	}
	return nil
}

func (o *outputs) write(record knowledge.Record) error {
	if batch, ok := record.Body.(*knowledge.Events); ok && o.events != nil {
		for _, event := range batch.Batch {
			if err := o.events.Write(event); err != nil {
				return err
			}
		}
	}
	if o.decisions != nil {
		if decision, ok := record.Decision(); ok {
			return o.decisions.Write(decision)
		}
	}
	return nil
}

func (o *outputs) close() (err error) {
	for _, closeOne := range o.closers {
		err = errors.Join(err, closeOne())
	}
	return err
}
