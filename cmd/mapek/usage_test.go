package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	shellWord   = regexp.MustCompile(`"[^"]*"|'[^']*'|<\([^)]*\)|\S+`)
	redirection = regexp.MustCompile(` ([<>] \S+|  +#.*)$`)
)

func TestEveryCommandHasExamplesThatItAccepts(t *testing.T) {
	root := newRootCommand()
	for _, owner := range append(root.Commands(), root) {
		require.NotEmpty(t, owner.Example, owner.Name())
		for example := range strings.SplitSeq(strings.ReplaceAll(owner.Example, " | ", "\n"), "\n") {
			example = strings.Replace(example, "runuser -u mapek -- ", "", 1)
			words := shellWord.FindAllString(redirection.ReplaceAllString(example, ""), -1)
			for i := range words {
				words[i] = strings.Trim(words[i], `"'`)
			}
			require.Equal(t, "mapek", words[0], example)
			cmd, args, err := newRootCommand().Find(words[1:])
			require.NoError(t, err, example)
			require.NoError(t, cmd.ParseFlags(args), example)
			assert.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), example)
		}
	}
}

func TestAFlagSaysWhatItTakes(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() != "bool" {
				assert.Contains(t, flag.Usage, "`", "%s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}
