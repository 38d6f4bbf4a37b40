package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpWidth is the column at which help is wrapped.
const helpWidth = 110

// addGroup lists some commands under a title in the root's help, and has them treat bad usage alike.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		cmd.Flags().SortFlags = false // the ones that matter most are declared first
		checkArgs := cmd.Args
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := checkFlags(cmd)
			if err == nil && checkArgs != nil {
				err = checkArgs(cmd, args)
			}
			return badUsage(cmd, err)
		}
	}
	root.AddCommand(commands...)
}

// badUsage points to a command's help, unless there is no error.
func badUsage(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())
}

// checkFlags refuses an empty path or URL, as an unset shell variable gives. It would pass for a flag
// that was left out, and so bring in the built-in rules, no safety limits, or a second log.
func checkFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch takes, _ := pflag.UnquoteUsage(flag); takes {
		case "file", "folder", "path", "URLs":
			if flag.Value.String() == "" {
				err = fmt.Errorf("--%s is empty: give the %s, or leave the flag out", flag.Name, takes)
			}
		}
	})
	return err
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, not %q", cmd.Name(), args[0])
	}
	return nil
}

// optionalArg accepts one argument or none.
func optionalArg(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("%s takes one argument, not also %q", cmd.Name(), args[1])
	}
	return nil
}

// oneArg accepts one argument, and gives some advice if there is none.
func oneArg(advice string) cobra.PositionalArgs {
	return cobra.MatchAll(atLeast(1, advice), optionalArg)
}

// atLeast gives some advice if there are fewer arguments.
func atLeast(count int, advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < count || args[0] == "" {
			return errors.New(advice)
		}
		return nil
	}
}

// needsFlag says what a flag is for if it is left out.
func needsFlag(name, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed(name) {
			return fmt.Errorf("%s needs --%s, %s", cmd.Name(), name, what)
		}
		return nil
	}
}

// setUpHelp wraps long lines. It also has cobra's own commands refuse an unknown command or shell,
// which they would answer with help and the status 0.
func setUpHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", fmt.Sprintf(".FlagUsagesWrapped %d ", helpWidth)))
	root.SetFlagErrorFunc(badUsage)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"}) // it has just been added
	help.Short, help.Long, help.Example = "Show the help of a command", "", "  mapek help replay"
	help.Args = func(_ *cobra.Command, args []string) error {
		_, _, err := root.Find(args)
		return err
	}

	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  mapek completion zsh > _mapek"
	completion.Args = nil
	completion.RunE = func(cmd *cobra.Command, _ []string) error {
		return badUsage(cmd, errors.New("name a shell: bash, zsh, fish or powershell"))
	}
}
