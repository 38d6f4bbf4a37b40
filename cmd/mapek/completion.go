package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mapek-project/mapek/internal/energy/clusters"
	"github.com/mapek-project/mapek/internal/energy/governors"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/tool/scaffold"
)

var (
	anyFile   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	anyFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	yamlFile  = fileEndingIn("yaml", "yml")
)

// flagCompletions go by a flag's name, after its command's if it means something else in another. Events,
// workloads and certificates are known by their content, so any file may be one.
var flagCompletions = map[string]cobra.CompletionFunc{
	"rules": yamlFile, "config": yamlFile,
	"data": anyFolder, "sysfs": anyFolder, "procfs": anyFolder,
	"prices": fileEndingIn("csv"), "power": anyFile, "actions": fileEndingIn("csv"),
	"report": fileEndingIn("html"), "junit": fileEndingIn("xml"),
	"record": anyFile, "decisions": anyFile, "state": anyFile,
	"tls-ca": anyFile, "tls-cert": anyFile, "tls-key": anyFile, "token-file": anyFile,
	"save": anyFolder, "kubeconfig": anyFile, "prometheus-token-file": anyFile,
	"prometheus-ca": anyFile, "prometheus-cert": anyFile, "prometheus-key": anyFile,

	"cluster":   nameOr(yamlFile, clusters.Names()),
	"workload":  nameOr(anyFile, simulation.InventedWorkloads()),
	"strategy":  completeStrategy,
	"governor":  oneOf(governors.Names()...),
	"only":      oneOf("monitor", "analyzer", "planner", "executor"),
	"log-level": oneOf("debug", "info", "warn", "error"),
	"minimize":  oneOf("energy", "cost", "carbon"),
	"arrivals":  oneOf("uniform", "poisson", "gamma"),
	"limits":    oneOf(simulation.DefaultLimits.String(), simulation.NoLimits.String()),

	"init --for":   oneOf(scaffold.Clusters()...),
	"savings --by": oneOf("day", "month", "group"),
}

// argumentCompletions go by a command's name. One that has ValidArgs needs none.
var argumentCompletions = map[string]cobra.CompletionFunc{
	"init": anyFolder, "check": yamlFile, "test": yamlFile,
	"replay": anyFile, "diff": anyFile, "explain": anyFile, "record": anyFile, "verify": anyFile,
	"backup": anyFile, "restore": anyFile, "calibrate": anyFile, "compare": anyFile, "estimate": anyFile,
	"schedule": fileEndingIn("json", "xml", "dax", "yaml", "yml"),
}

// addCompletions tells the shell what the arguments and flags of root's commands can be.
// For whatever is not in the tables above, it offers nothing rather than files.
func addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	for _, cmd := range root.Commands() {
		cmd.ValidArgsFunction = argumentCompletions[cmd.Name()]
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			complete, ok := flagCompletions[cmd.Name()+" --"+flag.Name]
			if !ok {
				complete, ok = flagCompletions[flag.Name]
			}
			if !ok {
				return
			}
			if flag.Value.Type() == "stringSlice" {
				complete = afterComma(complete)
			}
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, complete))
		})
	}
}

func oneOf(names ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}

func fileEndingIn(endings ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(endings, cobra.ShellCompDirectiveFilterFileExt)
}

// nameOr offers built-in names, and files once what has been typed starts none of them.
func nameOr(files cobra.CompletionFunc, names []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, typed) }) {
			return names, cobra.ShellCompDirectiveNoFileComp
		}
		return files(cmd, args, typed)
	}
}

// afterComma completes the last name of a list, with those that are not in it yet.
func afterComma(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
		given := typed[:strings.LastIndex(typed, ",")+1]
		names, directive := complete(cmd, args, typed[len(given):])
		for _, name := range names {
			if !slices.Contains(strings.Split(given, ","), name) {
				lists = append(lists, given+name)
			}
		}
		return lists, directive
	}
}

// completeStrategy offers those that suit the workload, if one is on the line already.
//
//nolint:unparam // the signature is cobra's
func completeStrategy(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	flag := cmd.Flag("workload")
	if flag == nil {
		return simulation.Workflows.Strategies(), cobra.ShellCompDirectiveNoFileComp
	}
	workload := flag.Value.String()
	if several, ok := flag.Value.(pflag.SliceValue); ok {
		workload = cmp.Or(several.GetSlice()...)
	}
	return simulation.StrategiesFor(workload), cobra.ShellCompDirectiveNoFileComp
}
