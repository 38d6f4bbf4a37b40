package main

import (
	"regexp"
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
)

// The shell offers no files unless it is told to, so a new command or flag needs its line in the tables.
func TestWhateverTakesAPathHasACompletion(t *testing.T) {
	takesPath := regexp.MustCompile("`(file|folder|path)`|^(file|folder) ")
	namesPath := regexp.MustCompile(`^\S+ [^-]*(FILE|PATH|EVENTS|DIR)`)
	for _, cmd := range newRootCommand().Commands() {
		if namesPath.MatchString(cmd.Use) {
			assert.Contains(t, argumentCompletions, cmd.Name())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, ok := cmd.GetFlagCompletionFunc(flag.Name); takesPath.MatchString(flag.Usage) {
				assert.True(t, ok, "%s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}

func TestEveryCompletionIsUsed(t *testing.T) {
	commands := newRootCommand().Commands()
	var flags []string
	for _, cmd := range commands {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag.Name, cmd.Name()+" --"+flag.Name) })
	}
	for name := range flagCompletions {
		assert.True(t, slices.Contains(flags, name), "no flag %q", name)
	}
	for name := range argumentCompletions {
		assert.True(t, slices.ContainsFunc(commands, func(c *cobra.Command) bool { return c.Name() == name }), "no command %s", name)
	}
}
