package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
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
