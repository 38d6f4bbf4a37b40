package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestAuthoringExamples writes the page's files, which start with their names, and runs its commands.
func TestAuthoringExamples(t *testing.T) {
	text, err := os.ReadFile("../../docs/authoring.md")
	require.NoError(t, err)
	page := strings.ReplaceAll(string(text), "\r\n", "\n")
	t.Chdir(t.TempDir())
	for _, file := range regexp.MustCompile("(?s)```yaml\n(# (\\w+\\.yaml)\n.*?)```").FindAllStringSubmatch(page, -1) {
		require.NoError(t, os.WriteFile(file[2], []byte(file[1]), 0o600))
	}
	sessions := regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, sessions)
	for _, session := range sessions {
		for _, example := range strings.Split(session[1], "\n$ mapek ")[1:] {
			arguments, want, _ := strings.Cut(example, "\n")
			var got strings.Builder
			command := newRootCommand()
			command.SetArgs(strings.Fields(arguments))
			command.SetOut(&got)
			if err := command.ExecuteContext(t.Context()); err != nil {
				require.ErrorIs(t, err, errFound)
			}
			assert.Equal(t, want+"\n", got.String(), arguments)
		}
	}
}
