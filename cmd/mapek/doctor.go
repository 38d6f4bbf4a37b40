package main

import (
	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/tool/doctor"
)

type doctorFlags struct {
	config, rules, data string
	json                bool
}

func newDoctorCommand() *cobra.Command {
	var flags doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor --config FILE",
		Short: "Test each connection and right of a config, and say what to fix",
		Long: `Test a config's connectors, sensors and effectors, and look for gaps between them. No action is sent.
Run it as the loop's user, with the loop's environment. The exit status is 1 if something must be fixed.`,
		Example: "  mapek doctor --config mapek/config/mapek.yaml --rules mapek --data state",
		Args:    cobra.MatchAll(noArgs, needsFlag("config", "such as `mapek init --for kubernetes|slurm|oar|libvirt` writes")),
		RunE:    flags.run,
	}
	cmd.Flags().StringVar(&flags.config, "config", "", "the config `file` to test (required)")
	addRulesFlag(cmd, &flags.rules, "also test that the config lists the actions of the rules at this `path`")
	cmd.Flags().StringVar(&flags.data, "data", "", "also test that this data `folder` can be written")
	addJSONFlag(cmd, &flags.json)
	return cmd
}

func (f *doctorFlags) run(cmd *cobra.Command, _ []string) (err error) {
	setup := doctor.Setup{DataDir: f.data}
	setup.Config, err = config.Load(f.config)
	if err != nil {
		return err
	}
	if f.rules != "" {
		setup.Rules, err = loadRules(f.rules)
		if err != nil {
			return err
		}
	}
	report, err := doctor.Examine(cmd.Context(), setup)
	if err != nil {
		return err
	}
	err = printResult(cmd, f.json, report, report.Print)
	if err == nil && report.Failed > 0 {
		return errFound
	}
	return err
}
