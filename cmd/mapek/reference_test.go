package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	referencePage = "../../docs/reference/commands.md"
	commandRecord = "testdata/commands.golden"
	howToUpdate   = "go test ./cmd/mapek -run TestReference -update"
)

var update = flag.Bool("update", false, "rewrite "+referencePage+", and add what is new to "+commandRecord)

func readLF(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

func TestReferencePageIsUpToDate(t *testing.T) {
	want := reference(newRootCommand())
	if *update {
		require.NoError(t, os.WriteFile(referencePage, []byte(want), 0o666))
	}
	got, err := readLF(referencePage)
	require.NoError(t, err)
	assert.Equal(t, want, got, "run: %s", howToUpdate)
}

// Scripts rely on every recorded line, so not even -update drops one.
func TestReferenceKeepsEveryRecordedFlag(t *testing.T) {
	text, err := readLF(commandRecord)
	if !*update || !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	recorded := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	present := surface(newRootCommand())
	slices.Sort(present)

	require.Empty(t, without(recorded, present), "these were released, and cannot be removed or changed")
	if *update {
		require.NoError(t, os.WriteFile(commandRecord, []byte(strings.Join(present, "\n")+"\n"), 0o666))
		return
	}
	assert.Empty(t, without(present, recorded), "to keep these for good, run: %s", howToUpdate)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// surface has a line for a command, for each of its flags, and likewise for the commands below it.
func surface(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := cmd.CommandPath() + " --" + flag.Name
		lines = append(lines, fmt.Sprintf("%s %s default=%q", name, flag.Value.Type(), flag.DefValue))
		if flag.Shorthand != "" {
			lines = append(lines, name+" shorthand=-"+flag.Shorthand)
		}
		if flag.NoOptDefVal != "" && flag.Value.Type() != "bool" {
			lines = append(lines, fmt.Sprintf("%s alone=%q", name, flag.NoOptDefVal))
		}
	})
	for _, below := range cmd.Commands() {
		lines = append(lines, surface(below)...)
	}
	return lines
}

func reference(root *cobra.Command) string {
	var index, sections strings.Builder
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Other commands"}) {
		title := strings.TrimSuffix(group.Title, ":")
		fmt.Fprintf(&index, "\n| %s | |\n|---|---|\n", title)
		fmt.Fprintf(&sections, "\n## %s\n", title)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), markdown(cmd.Short))
				sections.WriteString(section(cmd))
			}
		}
	}
	return fmt.Sprintf("# Commands\n\n<!-- Generated from the commands' help by: %s -->\n\n%s\n\nEvery command takes `--help`.\n%s%s",
		howToUpdate, markdown(root.Long), index.String(), sections.String())
}

func section(cmd *cobra.Command) string {
	var page strings.Builder
	use, about := cmd.Use, cmd.Short+"."
	if cmd.HasSubCommands() {
		var names []string
		for _, below := range cmd.Commands() {
			names = append(names, below.Name())
		}
		use += " {" + strings.Join(names, " | ") + "}"
	}
	if cmd.Long != "" {
		about = strings.TrimSpace(cmd.Long)
	}
	fmt.Fprintf(&page, "\n### %s\n\n    mapek %s\n\n%s\n", cmd.Name(), use, markdown(about))
	if cmd.HasAvailableLocalFlags() {
		page.WriteString("\n| Flag | Meaning | Default |\n|---|---|---|\n")
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { page.WriteString(flagRow(flag)) })
	}
	if cmd.HasExample() {
		fmt.Fprintf(&page, "\nFor example:\n\n  %s\n", strings.ReplaceAll(cmd.Example, "\n", "\n  "))
	}
	return page.String()
}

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
