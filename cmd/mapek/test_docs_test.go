package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each YAML block of the page is a file, named on its first line, and each console block is run.
func TestTestingPageIsTrue(t *testing.T) {
	page, err := os.ReadFile("../../docs/testing.md")
	require.NoError(t, err)
	examples, err := os.ReadFile("../../examples/examples_test.go")
	require.NoError(t, err)
	t.Chdir(t.TempDir())

	blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		switch first, rest, _ := strings.Cut(block[2], "\n"); block[1] {
		case "yaml":
			require.NoError(t, os.WriteFile(strings.TrimPrefix(first, "# "), []byte(block[2]), 0o600))
		case "go":
			assert.Contains(t, string(examples), block[2])
		default:
			var out strings.Builder
			root := newRootCommand()
			root.SetArgs(strings.Fields(strings.TrimPrefix(first, "$ mapek ")))
			root.SetOut(&out)
			err := root.ExecuteContext(t.Context())
			assert.Equal(t, rest, out.String(), first)
			assert.Equal(t, strings.HasPrefix(rest, "FAIL"), err != nil, "%s: %v", first, err)
		}
	}
}
