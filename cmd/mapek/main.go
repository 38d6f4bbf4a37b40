// Command mapek keeps a cluster at its goals, energy first.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/heaplimit"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

// Exit statuses, beside 0 for done.
const (
	exitFound       = 1
	exitUnusable    = 2
	exitInterrupted = 130
)

// errFound ends a command that has done its job, and has already reported what it found.
var errFound = errors.New("found something")

// Help lists the commands in the order in which a newcomer needs them.
func init() { cobra.EnableCommandSorting = false }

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
		printError(os.Stderr, err)
		return exitUnusable
	}
}

func printError(stderr io.Writer, err error) {
	fmt.Fprintln(&escaper{out: stderr}, "mapek:", plainly(err))
}

// plainly drops the system call from an error about a file, unless more has been said around it.
func plainly(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Error() == err.Error() {
		return textfile.Plainly(err)
	}
	return err
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mapek",
		Short: "Keep a cluster at its goals, energy first",
		Long: `mapek keeps a cluster at its goals, energy first. It turns sensor events into symptoms, requests and
plans, by rules that you can test, replay and simulate before they may switch anything.

Results go to standard output, progress and logs to standard error. The exit status is 0 when done,
1 when a check, test or comparison has found something, and 2 for bad usage or unusable input.`,
		Example: `  mapek demo               # watch it manage a simulated cluster
  mapek estimate --slurm   # what it would save on yours; or --kubernetes, --prometheus URL, or files
  mapek init rules         # write your first rules
  mapek init --for slurm   # observe a real cluster: kubernetes, slurm, oar or libvirt`,
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: escapeOutput,
	}
	addGroup(root, "Start here", newDemoCommand(), withLargerHeap(newEstimateCommand()), newInitCommand())
	addGroup(root, "Write rules",
		newCheckCommand(), newTestCommand(), withLargerHeap(newReplayCommand()), newDiffCommand(),
		newExplainCommand(), newRulesCommand(), newSchemaCommand())
	addGroup(root, "Simulate",
		withLargerHeap(newSimulateCommand()), withLargerHeap(newCompareCommand()),
		newScheduleCommand(), newClustersCommand(), newCalibrateCommand())
	addGroup(root, "Run on a cluster", newDoctorCommand(), newRunCommand(), newAgentCommand(), newHandBackCommand())
	addGroup(root, "Operate a running loop",
		newStatusCommand(), newSavingsCommand(),
		newApproveCommand(), newRejectCommand(), newPauseCommand(), newResumeCommand(), newWakeAllCommand(),
		newOrdersCommand())
	addGroup(root, "Give orders for hosts",
		newWakeCommand(), newSleepCommand(), newHoldCommand(), newDrainCommand(), newReleaseCommand(),
		newPowerTestCommand())
	addGroup(root, "Keep and check its log",
		newRecordCommand(), newVerifyCommand(), newBackupCommand(), newRestoreCommand(), newRecoverCommand())
	addVersion(root)
	addCompletions(root)
	setUpHelp(root)
	return root
}

// withLargerHeap has a command trade a little memory for time.
func withLargerHeap(cmd *cobra.Command) *cobra.Command {
	cmd.PreRun = func(*cobra.Command, []string) { heaplimit.CollectLessOften() }
	return cmd
}
