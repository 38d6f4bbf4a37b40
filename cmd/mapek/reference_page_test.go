package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	referenceIntroduction = `# Commands

<!-- Generated from the commands' help by: %s -->

%s

This page lists every command and flag. For a longer description and more examples, give a command %s.

`
	flagTableHeader = "\n| Flag | Meaning | Default |\n|---|---|---|\n"
)

// reference writes the manual's page of commands. A flag that is the same in several commands is described once,
// at the end.
func reference(root *cobra.Command) string {
	flags := indexFlags(root)
	var index, sections strings.Builder
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Other commands"}) {
		title := strings.TrimSuffix(group.Title, ":")
		fmt.Fprintf(&sections, "\n## %s\n", title)
		var links []string
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				links = append(links, fmt.Sprintf("[`%s`](#%[1]s)", cmd.Name()))
				sections.WriteString(section(cmd, flags))
			}
		}
		fmt.Fprintf(&index, "- %s: %s\n", title, strings.Join(links, ", "))
	}
	introduction := fmt.Sprintf(referenceIntroduction, howToUpdate, markdown(root.Long), "`--help`")
	return introduction + index.String() + sections.String() + sharedSection(flags)
}

// flagIndex says which commands have each flag. Two flags are the same if they give the same table row,
// that is, the same name, meaning and default.
type flagIndex struct {
	// rows has each row once, in the order of the commands.
	rows          []string
	commandsByRow map[string][]string
}

func indexFlags(root *cobra.Command) flagIndex {
	index := flagIndex{commandsByRow: map[string][]string{}}
	for _, cmd := range root.Commands() {
		if cmd.Hidden {
			continue
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			row := flagRow(flag)
			if index.commandsByRow[row] == nil {
				index.rows = append(index.rows, row)
			}
			index.commandsByRow[row] = append(index.commandsByRow[row], cmd.Name())
		})
	}
	return index
}

func (index flagIndex) isShared(row string) bool { return len(index.commandsByRow[row]) > 1 }

// section gives a command's usage, summary, first example and own flags, and the names of its shared flags.
func section(cmd *cobra.Command, flags flagIndex) string {
	var page strings.Builder
	fmt.Fprintf(&page, "\n### %s\n\n%s.\n\n    mapek %s\n", cmd.Name(), markdown(cmd.Short), usageLine(cmd))
	if cmd.HasExample() {
		example, _, _ := strings.Cut(cmd.Example, "\n")
		fmt.Fprintf(&page, "\nExample: `%s`\n", strings.TrimSpace(example))
	}

	var ownRows, sharedNames []string
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		row := flagRow(flag)
		if flags.isShared(row) {
			sharedNames = append(sharedNames, "--"+flag.Name)
		} else {
			ownRows = append(ownRows, row)
		}
	})
	if len(ownRows) > 0 {
		page.WriteString(flagTableHeader + strings.Join(ownRows, ""))
	}
	if len(sharedNames) > 0 {
		fmt.Fprintf(&page, "\n[Shared flags](#shared-flags): %s\n", codeList(sharedNames))
	}
	return page.String()
}

func usageLine(cmd *cobra.Command) string {
	if !cmd.HasSubCommands() {
		return cmd.Use
	}
	var names []string
	for _, below := range cmd.Commands() {
		names = append(names, below.Name())
	}
	return cmd.Use + " {" + strings.Join(names, " | ") + "}"
}

// sharedSection has a table for each set of commands that have flags in common.
func sharedSection(flags flagIndex) string {
	var sets []string
	rowsBySet := map[string]string{}
	for _, row := range flags.rows {
		if !flags.isShared(row) {
			continue
		}
		set := codeList(flags.commandsByRow[row])
		if rowsBySet[set] == "" {
			sets = append(sets, set)
		}
		rowsBySet[set] += row
	}

	var page strings.Builder
	page.WriteString("\n## Shared flags\n")
	for _, set := range sets {
		fmt.Fprintf(&page, "\nFor %s:\n%s%s", set, flagTableHeader, rowsBySet[set])
	}
	return page.String()
}

func codeList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

var defaultInUsage = regexp.MustCompile(` \(default:? (.*)\)$`)

func flagRow(flag *pflag.Flag) string {
	takes, usage := pflag.UnquoteUsage(flag)
	name, byDefault := strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(takes)), ""
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	if said := defaultInUsage.FindStringSubmatch(usage); said != nil {
		usage, byDefault = strings.TrimSuffix(usage, said[0]), markdown(said[1])
	} else if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		byDefault = "`" + flag.DefValue + "`"
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", name, strings.ReplaceAll(markdown(usage), "|", `\|`), byDefault)
}

// codeInHelp matches what is code already, and then flags and names that Markdown would mangle.
var codeInHelp = regexp.MustCompile("`[^`]*`|" + `(?m)^  .*|--[a-z][a-z-]*|[\w*]*[_*][\w*]*(\.\w+)?`)

func markdown(help string) string {
	return codeInHelp.ReplaceAllStringFunc(help, func(code string) string {
		switch code[0] {
		case '`':
			return code
		case ' ':
			return "  " + code
		default:
			return "`" + code + "`"
		}
	})
}
