// Command mapek keeps a cluster at its goals, energy first.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit statuses, beside 0 for done.
const (
	exitFound       = 1
	exitUnusable    = 2
	exitInterrupted = 130
)

// errFound ends a command that has done its job, and has already reported what it found.
var errFound = errors.New("found something")

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	switch err := newRootCommand().ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return exitFound
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "mapek: interrupted")
		return exitInterrupted
	default:
		fmt.Fprintln(os.Stderr, "mapek:", err)
		return exitUnusable
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "mapek",
		Short:         "Keep a cluster at its goals, energy first",
		Long:          "mapek turns sensor events into symptoms, requests and plans, by rules that you can test.\nStart with `mapek demo`.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())
	})
	root.AddCommand(newRunCommand(), newAgentCommand())
	root.AddCommand(append(newOrderCommands(), newStatusCommand(), newWakeAllCommand(), newRecordCommand(), newVerifyCommand())...)
	root.AddCommand(newTestCommand())
	root.AddCommand(newReplayCommand(), newDiffCommand(), newExplainCommand())
	root.AddCommand(newDemoCommand(), newSimulateCommand(), newScheduleCommand(), newCompareCommand(), newRulesCommand(), newClustersCommand())
	root.AddCommand(newInitCommand(), newDoctorCommand(), newCheckCommand(), newSchemaCommand())
	root.AddCommand(newCalibrateCommand())
	root.AddCommand(newBackupCommand(), newRestoreCommand())
	return root
}
