package main

import (
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/tool/testfile"
	"github.com/mapek-project/mapek/internal/tool/testrun"
)

type testCommand struct {
	runner        testrun.Runner
	show          testrun.TextOptions
	filter, junit string
	json          bool
}

func newTestCommand() *cobra.Command {
	var c testCommand
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run unit tests of rules",
		Long: `Run unit tests of rules, on virtual time. No action is carried out.

A PATH is a test file, or a folder to search for files named *_test.yaml. The exit status is 1 if
a test fails, and 2 if a file cannot be run or there is no test to run.`,
		Example: `  mapek test rules/
  mapek test --run 'quiet host' cpu_test.yaml
  mapek test --strict --coverage --junit report.xml .`,
		Args: atLeast(1, `name the test files or folders to run, such as "."`),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.filter, "run", "", "run only the tests whose names match this `regexp`")
	flags.BoolVarP(&c.show.Passes, "verbose", "v", false, "list the tests that pass too")
	flags.BoolVar(&c.show.Coverage, "coverage", false, "list the rules that no test covers")
	flags.BoolVar(&c.runner.Strict, "strict", false, "fail a test that has a warning")
	flags.StringVar(&c.junit, "junit", "", "also write JUnit XML to this `file`")
	addJSONFlag(cmd, &c.json)
	addWatchFlag(cmd, authoredFiles)
	return cmd
}

func (c *testCommand) run(cmd *cobra.Command, paths []string) error {
	filter, err := regexp.Compile(c.filter)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	files, err := testfile.Find(paths...)
	if err != nil {
		return err
	}
	if c.junit != "" {
		if err := refuseOverwrite(cmd, testInputs(paths, files)); err != nil {
			return err
		}
	}
	report, err := c.runner.RunFiles(cmd.Context(), files, filter)
	if err != nil {
		return err
	}
	for _, file := range report.Unusable {
		fmt.Fprintln(&escaper{out: cmd.ErrOrStderr()}, file.Error)
	}
	switch err := c.write(cmd, report); {
	case err != nil:
		return err
	case len(report.Unusable) > 0:
		return fmt.Errorf("%s could not be run", humantext.Count(len(report.Unusable), "test file"))
	case len(report.Tests) == 0:
		return fmt.Errorf("--run: no test's name matches %q", c.filter)
	case report.Failed > 0:
		return errFound
	default:
		return nil
	}
}

// testInputs returns the test files, the files that they name, and the YAML files of the folders
// that were searched, since a test file that is broken may not show its rules.
func testInputs(paths, files []string) []string {
	inputs := ruleInputs(paths...)
	for _, file := range files {
		inputs = append(inputs, file)
		inputs = append(inputs, ruleInputs(testfile.Inputs(file)...)...)
	}
	return inputs
}

func (c *testCommand) write(cmd *cobra.Command, report *testrun.Report) error {
	err := printResult(cmd, c.json, report, func(w io.Writer) error { return report.WriteText(w, c.show) })
	if err != nil || c.junit == "" {
		return err
	}
	text, err := report.JUnit()
	if err != nil {
		return err
	}
	return os.WriteFile(c.junit, text, 0o666)
}
